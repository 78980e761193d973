import { type Command, Option } from "commander";
import { convertDefaults, tokenizeDefaults } from "../../contract/defaults.ts";
import type { ConvertOptions, ConvertReport } from "../../contract/index.ts";
import { INTEGER_DTYPES, PRESETS } from "../../presentation/reading.ts";
import { byteSize, counted, percent } from "../../presentation/wording.ts";
import { CONVERT_FORMATS, fileCount, OUTPUT_FORMATS } from "../../presentation/writing.ts";
import { type DatasetFlags, wholeNumber, withDatasetFlags } from "../flags.ts";
import type { Session } from "../session.ts";
import { oneLine, print, printJson, style, tell } from "../terminal.ts";

/** Opening samples the data through the chunk cache, which must not outgrow the smallest preset's memory. */
const SAMPLING_BYTES = 8 << 20;

type ConvertFlags = DatasetFlags & Partial<ConvertOptions> & Pick<ConvertOptions, "out">;

export function convert(program: Command, session: Session): void {
  const formats = "a trainer's; stream, which archives any data; or original, which restores from streams";
  const command = program
    .command("convert")
    .description("write shards or tensors again in another format, or with another tokenizer")
    .argument("<path...>", "shards or tensors, or folders of them")
    .addOption(new Option("--format <format>", formats).choices(CONVERT_FORMATS))
    .requiredOption("--out <dir>", "the folder for the new files")
    .addOption(
      new Option("--out-dtype <type>", "how ids are stored (default: the format's own)").choices(INTEGER_DTYPES),
    )
    .option("--shard-tokens <n>", "cut anew, between documents (default: a shard for each file)", wholeNumber(1))
    .option("--add-separators", "give one to each document that lacks it")
    .option("--retokenize <tokenizer>", "decode the text, and encode it with this; --format is then optional")
    .option("--compress", "compress a stream with zstd", false)
    .addOption(
      new Option("--preset <name>", "chunks of 64, 128 or 1 MiB; low-memory stays under 128 MiB, and compresses")
        .choices(PRESETS)
        .default("default"),
    )
    .option("--resume", "finish the conversion that was interrupted in this folder")
    .option("--overwrite", "replace earlier output, once the new output is whole", false);

  const example = "shards/ --format megatron --out megatron/";
  withDatasetFlags(command, example).action(async (paths: string[], flags: ConvertFlags) => {
    const isRetokenizing = flags.retokenize !== undefined;
    if (!flags.format && !isRetokenizing) command.error("error: required option '--format <format>' not specified");
    const info = await session.open(paths, isRetokenizing ? flags : { cacheMemory: SAMPLING_BYTES, ...flags });
    const format = flags.format ?? OUTPUT_FORMATS.find((it) => it === info.format) ?? tokenizeDefaults.format;
    const report = await session.call("convert", { ...convertDefaults, ...flags, format, dataset: info.id });
    tell("note", report.notes);
    if (flags.json) printJson(report);
    else print(...summary(report));
  });
}

function summary(report: ConvertReport): string[] {
  const { shards, inputBytes, outputBytes, seconds } = report;
  const sizes = `${byteSize(outputBytes)}, ${percent(outputBytes / inputBytes)} of ${byteSize(inputBytes)}`;
  const kind = `${report.compressed ? "compressed " : ""}${report.format}, ${report.dtype}`;
  const documents = report.documents ? ` from ${counted(report.documents, "document")}` : "";
  return [
    style("bold", `${counted(fileCount(shards), "file")} in ${oneLine(report.out)}`),
    `${report.tokens > 0 ? `${counted(report.tokens, "token")}${documents} in ` : ""}${sizes}`,
    style("dim", `${kind}; ${seconds.toFixed(2)} s, ${byteSize(Math.max(inputBytes, outputBytes) / seconds)}/s`),
  ];
}
