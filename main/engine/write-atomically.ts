import { lstat, rename, rm, writeFile } from "node:fs/promises";
import type { Failure } from "../contract/index.ts";

/** Writes a temporary file and renames it, so that a failed write leaves the old file intact. */
export async function writeAtomically(path: string, text: string): Promise<Failure | null> {
  const unfinished = `${path}.${process.pid}.part`;
  try {
    // A rename would put a plain file in the place of a link, a pipe or a device.
    const isSpecial = (await lstat(path).catch(() => null))?.isFile() === false;
    await writeFile(isSpecial ? path : unfinished, text);
    if (!isSpecial) await rename(unfinished, path);
    return null;
  } catch (error) {
    await rm(unfinished, { force: true }).catch(() => {});
    // The rest of Node's message names the temporary file, which would confuse.
    const [cause] = (error instanceof Error ? error.message : String(error)).split(",");
    return { code: "unwritable", message: `${path} cannot be written (${cause}).`, hint: "Save it somewhere else." };
  }
}
