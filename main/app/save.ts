import { rename, rm, writeFile } from "node:fs/promises";
import { basename, extname, join } from "node:path";
import { app, type BrowserWindow, dialog } from "electron";
import type { Failure } from "../contract/index.ts";

/** A file that is being replaced stays whole until the new one is. */
export async function saveAs(window: BrowserWindow, name: string, text: string): Promise<Failure | null> {
  const extension = extname(name).slice(1);
  const { canceled, filePath } = await dialog.showSaveDialog(window, {
    defaultPath: join(app.getPath("downloads"), basename(name)),
    filters: [{ name: extension.toUpperCase(), extensions: [extension] }],
    properties: ["createDirectory", "showOverwriteConfirmation"],
  });
  if (canceled) return null;
  const unfinished = `${filePath}.${process.pid}.part`;
  try {
    await writeFile(unfinished, text);
    await rename(unfinished, filePath);
    return null;
  } catch (error) {
    await rm(unfinished, { force: true }).catch(() => {});
    // Node's message goes on to name the unfinished file.
    const [cause] = (error instanceof Error ? error.message : String(error)).split(",");
    return {
      code: "unwritable",
      message: `${filePath} cannot be written (${cause}).`,
      hint: "Save it somewhere else.",
    };
  }
}
