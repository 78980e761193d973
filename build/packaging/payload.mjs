import { buildCommandLine, buildWindow } from "../compile.mjs";
import { writeNotices } from "./notices.mjs";

/** Fills `out/` with all that a package holds. The command line's has the window's page too, which `serve` shows. */
export async function buildPayload() {
  await buildCommandLine();
  await buildWindow();
  await writeNotices();
}
