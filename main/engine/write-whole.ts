import { lstat, rename, rm, writeFile } from "node:fs/promises";
import type { Failure } from "../contract/index.ts";

/** A file that is being replaced stays whole until the new one is. */
export async function writeWhole(path: string, text: string): Promise<Failure | null> {
  const unfinished = `${path}.${process.pid}.part`;
  try {
    // A rename would put a plain file in the place of a link, a pipe or a device.
    const isSpecial = (await lstat(path).catch(() => null))?.isFile() === false;
    await writeFile(isSpecial ? path : unfinished, text);
    if (!isSpecial) await rename(unfinished, path);
    return null;
  } catch (error) {
    await rm(unfinished, { force: true }).catch(() => {});
    // Node's message goes on to name the unfinished file.
    const [cause] = (error instanceof Error ? error.message : String(error)).split(",");
    return { code: "unwritable", message: `${path} cannot be written (${cause}).`, hint: "Save it somewhere else." };
  }
}
