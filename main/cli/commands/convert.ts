import { type Command, Option } from "commander";
import type { ConvertOptions, ConvertReport } from "../../contract/index.ts";
import { CONVERT_FORMATS, PRESETS } from "../../contract/reading.ts";
import { byteSize, counted, percent } from "../../contract/wording.ts";
import { type DatasetFlags, withDatasetFlags } from "../flags.ts";
import type { Session } from "../session.ts";
import { oneLine, print, printJson, style } from "../terminal.ts";

/** Opening samples the data through the chunk cache, which must not outgrow the smallest preset's memory. */
const SAMPLING_BYTES = 8 << 20;

type Flags = DatasetFlags & Omit<ConvertOptions, "dataset">;

export function convert(program: Command, session: Session): void {
  const formats = "stream archives any data; original restores the files that streams were made from";
  const command = program
    .command("convert")
    .description("write shards or tensors again in another format")
    .argument("<path...>", "shards or tensors, or folders of them")
    .addOption(new Option("--format <format>", formats).choices(CONVERT_FORMATS).makeOptionMandatory())
    .requiredOption("--out <dir>", "the folder for the new files")
    .option("--compress", "compress a stream with zstd", false)
    .addOption(
      new Option("--preset <name>", "chunks of 64, 128 or 1 MiB; low-memory stays under 128 MiB, and compresses")
        .choices(PRESETS)
        .default("default"),
    )
    .option("--overwrite", "replace earlier output, once the new output is whole", false);

  const example = "shards/ --format stream --compress --out archive/";
  withDatasetFlags(command, example).action(async (paths: string[], flags: Flags) => {
    const { id } = await session.open(paths, { cacheMemory: SAMPLING_BYTES, ...flags });
    const { out, format, compress, preset, overwrite } = flags;
    const report = await session.call("convert", { dataset: id, out, format, compress, preset, overwrite });
    if (flags.json) printJson(report);
    else print(...summary(report));
  });
}

function summary(report: ConvertReport): string[] {
  const { shards, inputBytes, outputBytes, seconds } = report;
  const sizes = `${byteSize(outputBytes)}, ${percent(outputBytes / inputBytes)} of ${byteSize(inputBytes)}`;
  const kind = `${report.compressed ? "compressed " : ""}${report.format}, ${report.dtype}`;
  return [
    style("bold", `${counted(shards.length, "file")} in ${oneLine(report.out)}`),
    `${report.tokens > 0 ? `${counted(report.tokens, "token")} in ` : ""}${sizes}`,
    style("dim", `${kind}; ${seconds.toFixed(2)} s, ${byteSize(Math.max(inputBytes, outputBytes) / seconds)}/s`),
  ];
}
