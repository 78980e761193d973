import type { Command } from "commander";
import type { FilePages } from "../../contract/index.ts";
import { exact, percent } from "../../contract/wording.ts";
import { type DatasetFlags, withDatasetFlags } from "../flags.ts";
import type { Session } from "../session.ts";
import { oneLine, print, printJson, table } from "../terminal.ts";

export function pages(program: Command, session: Session): void {
  const command = program
    .command("pages")
    .description("measure how much of each shard is in the page cache")
    .argument("<path...>", "shards, or folders of them");

  withDatasetFlags(command, "shards/").action(async (paths: string[], flags: DatasetFlags) => {
    const dataset = await session.openAndWarn(paths, flags);
    const residency = await session.call("pages", { dataset: dataset.id });
    if (flags.json) printJson(residency);
    else print(...table("lrrrl", [["file", "pages", "cached", "share"], ...residency.files.map(row)]));
  });
}

function row({ file, pages, residentPages, unknownBecause }: FilePages): string[] {
  const known = pages !== null && residentPages !== null;
  const figures = known ? [exact(residentPages), percent(residentPages / Math.max(pages, 1))] : ["unknown", ""];
  return [oneLine(file), pages === null ? "" : exact(pages), ...figures, oneLine(unknownBecause ?? "")];
}
