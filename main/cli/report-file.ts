// `validate --html`.

import { closeSync, openSync, readSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { FailureError } from "../contract/host.ts";
import type { DatasetInfo, Validation } from "../contract/index.ts";
import { writeAtomically } from "../engine/write-atomically.ts";
import { htmlReport } from "../presentation/report.ts";
import type { Session } from "./session.ts";

function startOf(path: string): string {
  const [file, bytes] = [openSync(path, "r"), Buffer.alloc(32)];
  const length = readSync(file, bytes);
  closeSync(file);
  return bytes.toString("latin1", 0, length);
}

function whyUnwritable(path: string): string | null {
  try {
    if (!statSync(dirname(path), { throwIfNoEntry: false })?.isDirectory()) return "its folder does not exist";
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing?.isDirectory()) return "it is a folder";
    // In `validate --html *.bin` the shell hands the flag a shard.
    const mayReplace = !existing?.isFile() || existing.size === 0 || /\.html?$/i.test(path);
    return mayReplace || /^<!doctype html/i.test(startOf(path)) ? null : "it would replace a file that is not HTML";
  } catch (error) {
    return error instanceof Error ? error.message : String(error);
  }
}

/** Called before the scan, so that a bad path does not waste a long run. */
export function ensureReportWritable(path: string): void {
  const obstacle = whyUnwritable(path);
  if (obstacle === null) return;
  const hint = "Give --html the name of a file to write, such as report.html.";
  throw new FailureError({ code: "unwritable", message: `The report cannot go to ${path}: ${obstacle}.`, hint });
}

export async function writeReport(session: Session, path: string, info: DatasetInfo, validation: Validation) {
  const dataset = info.id;
  const distributions = await session.call("distributions", { dataset });
  const read = (at: number, count: number) => session.call("read", { dataset, at, count });
  const failure = await writeAtomically(path, await htmlReport({ info, validation, distributions, read }));
  if (failure) throw new FailureError(failure);
}
