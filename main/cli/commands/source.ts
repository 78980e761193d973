import { type Command, Option } from "commander";
import { type DatasetFlags, wholeNumber, withDatasetFlags } from "../flags.ts";
import type { Session } from "../session.ts";
import { oneLine, print, printJson } from "../terminal.ts";

interface SourceFlags extends DatasetFlags {
  at?: number;
  document?: number;
}

export function source(program: Command, session: Session): void {
  const command = program
    .command("source")
    .description("name the input file and record that a document came from")
    .argument("<path...>", "shards that `tokenize` wrote, or their folder")
    .option("--at <n>", "any of its tokens, from 0 over the whole set (default: 0)", wholeNumber(0))
    .addOption(
      new Option("--document <n>", "its number, from 0 over the whole set").argParser(wholeNumber(0)).conflicts("at"),
    );

  withDatasetFlags(command, "shards/ --document 12").action(async (paths: string[], flags: SourceFlags) => {
    const [{ id: dataset }, { document }] = [await session.openAndWarn(paths, flags), flags];
    const at = document === undefined ? (flags.at ?? 0) : (await session.call("document", { dataset, document })).at;
    const found = await session.call("source", { dataset, at });
    if (flags.json) printJson(found);
    else print(oneLine(`${found.file}, ${found.unit} ${found.line}`));
  });
}
