import { join } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { mixDefaults } from "../../contract/defaults.ts";
import { FailureError } from "../../contract/host.ts";
import type { MixOptions, MixPreview, MixReport } from "../../contract/index.ts";
import { epochsText, parseWeight, trainerLine, trainTokens, validationShards } from "../../presentation/mixing.ts";
import { counted, exact, percent } from "../../presentation/wording.ts";
import { OUTPUT_FORMATS } from "../../presentation/writing.ts";
import { wholeNumber, withCommonFlags } from "../flags.ts";
import type { Session } from "../session.ts";
import { oneLine, print, printJson, style, table, tell } from "../terminal.ts";

type MixFlags = Partial<MixOptions> & { out: string; dryRun?: boolean; json?: boolean };

function weights(text: string): number[] {
  const parsed = text.split(/[,/:]/).map(parseWeight);
  if (parsed.every((weight) => weight !== null)) return parsed;
  throw new InvalidArgumentError("It takes a number above 0 for each set, such as 60,25,15.");
}

export function mix(program: Command, session: Session): void {
  const command = program
    .command("mix")
    .description("write one shuffled set from several, in chosen shares of tokens; of one, a sample or a shuffle")
    .argument("<set...>", "each is one source: a folder, a shard or a quoted pattern")
    .requiredOption("--out <dir>", "the folder for the new set")
    .option("--weights <list>", "each set's share of the tokens, such as 60,25,15 (default: by size)", weights)
    .option("--tokens <n>", "train's size, such as 10B (default: the most that repeats nothing)", wholeNumber(1))
    .option("--seed <n>", "chooses the documents and their order", wholeNumber(0), mixDefaults.seed)
    .addOption(new Option("--format <format>", "of the new set (default: the first source's)").choices(OUTPUT_FORMATS))
    .option("--name <name>", "how the shards' names begin", mixDefaults.name)
    .option("--shard-tokens <n>", "close a shard once it holds this many", wholeNumber(1), mixDefaults.shardTokens)
    .option("--tokenizer <source>", "that of all the sets, if their files name none")
    .option("--separator <token>", "the token or id between their documents (default: each one's own)")
    .option("--dry-run", "count what each source would give, and write nothing")
    .option("--resume", "finish the mix that was interrupted in this folder")
    .option("--overwrite", "replace earlier output, once the new output is whole");

  withCommonFlags(command, "web/ code/ books/ --weights 60,25,15 --tokens 10B --out mix/").action(
    async (sets: string[], flags: MixFlags) => {
      const options = { ...mixDefaults, ...flags, sets };
      const preview = await session.call("mix_preview", options);
      if (preview.problem) throw new FailureError(preview.problem);
      const isRefused = preview.outputExists && !options.overwrite && !options.resume;
      if (!flags.dryRun && !flags.json && !isRefused) process.stderr.write(`${planned(preview).join("\n")}\n`);
      tell("warning", preview.warnings);
      const report = await session.call(flags.dryRun ? "mix_plan" : "mix", options);
      tell(
        "note",
        report.notes.filter((note) => !preview.warnings.includes(note)),
      );
      const shards = report.shards.map((shard) => ({ ...shard, path: join(report.out, shard.file) }));
      const written = shards.length > 0 ? [{ format: report.format, share: 1, shards }] : [];
      const trainerLines = { sources: trainerLine(preview.sources), mix: trainerLine(written) };
      if (flags.json) return printJson({ ...report, trainerLines });
      print(...achieved(report));
      const { sources: blend, mix: own } = trainerLines;
      if (own) print("", `To train on it with ${own.trainer}:`, oneLine(own.line));
      if (blend) print("", `To have ${blend.trainer} blend the sources by itself instead:`, oneLine(blend.line));
      tell("note", blend?.caveat ? [blend.caveat] : []);
    },
  );
}

function planned({ sources }: MixPreview): string[] {
  const rows = sources.map(({ name, trainTokens, share, tokens, epochs }) => [
    oneLine(name),
    exact(trainTokens),
    percent(share),
    exact(tokens),
    epochsText(epochs),
  ]);
  return [...table("lrrrr", [["source", "has", "share", "to take", "epochs"], ...rows]), ""];
}

function achieved({ sources, shards, tokens, documents, out, seconds, format, dtype }: MixReport): string[] {
  const [train, validation] = [trainTokens(sources), validationShards(sources, shards)];
  const rows = sources.map((source, index) => [
    oneLine(source.name),
    percent(source.weight),
    percent(source.tokens / train),
    exact(source.tokens),
    exact(source.documents),
    epochsText(source.epochs),
    exact(source.valTokens),
    oneLine(validation[index]?.map(({ file }) => file).join(" ") ?? ""),
  ]);
  const heading = ["source", "asked", "share", "tokens", "documents", "epochs", "validation", ""];
  return [
    ...table("lrrrrrrl", [heading, ...rows]),
    style("bold", `${counted(tokens, "token")} from ${counted(documents, "document")}, validation included`),
    shards.length === 0
      ? style("dim", "Nothing was written.")
      : `${counted(shards.length, "shard")} in ${oneLine(out)}`,
    ...(shards.length === 0 ? [] : [style("dim", `${format}, ${dtype}; ${seconds.toFixed(2)} s`)]),
  ];
}
