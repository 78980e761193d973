import { basename, extname, join } from "node:path";
import { app, type BrowserWindow, dialog } from "electron";
import type { Failure } from "../contract/index.ts";
import { writeAtomically } from "../engine/write-atomically.ts";

export async function saveAs(window: BrowserWindow, name: string, text: string): Promise<Failure | null> {
  const extension = extname(name).slice(1);
  const { canceled, filePath } = await dialog.showSaveDialog(window, {
    defaultPath: join(app.getPath("downloads"), basename(name)),
    filters: [{ name: extension.toUpperCase(), extensions: [extension] }],
    properties: ["createDirectory", "showOverwriteConfirmation"],
  });
  return canceled ? null : writeAtomically(filePath, text);
}
