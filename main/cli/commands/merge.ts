import type { Command } from "commander";
import { withCommonFlags } from "../flags.ts";
import { printMerged } from "../job-report.ts";
import type { Session } from "../session.ts";

export function merge(program: Command, session: Session): void {
  const command = program
    .command("merge")
    .description("make one dataset of the tasks that `tokenize --task` finished")
    .argument("<dir>", "the folder that the tasks got as --out");

  withCommonFlags(command, "shards/").action(async (out: string, flags: { json?: boolean }) => {
    printMerged(await session.call("merge", { out }), flags);
  });
}
