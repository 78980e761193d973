// Flags for what a file is and how it is loaded, which every command that reads shards takes.
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Dtype, OpenOptions, ShardFormat, Strategy } from "../contract/index.ts";
import { DTYPES, parseShape, SHARD_FORMATS, STRATEGIES } from "../presentation/reading.ts";
import { byteCount, wholeNumber } from "./numbers.ts";

export interface ReadingFlags {
  inputFormat?: ShardFormat;
  dtype?: Dtype;
  offset?: number;
  shape?: number[];
  tensor?: string;
  mmap?: boolean;
  prefetch?: Strategy;
  pageSize?: number;
  window?: number;
  maxWindow?: number;
  hotPages?: number;
  chunkElements?: number;
  maxChunks?: number;
  chunkTtl?: number;
  cacheMemory?: number;
}

function dtype(text: string): Dtype {
  const name = text
    .toLowerCase()
    .replace(/^u(?=\d)/, "uint")
    .replace(/^i(?=\d)/, "int")
    .replace(/f(?=\d)/, "float")
    .replace(/^float8_(e4m3|e8m0)$/, (name) => name + (name.endsWith("3") ? "fn" : "fnu"));
  const known = DTYPES.find((candidate) => candidate === name);
  if (known) return known;
  throw new InvalidArgumentError(`It takes one of ${DTYPES.join(", ")}.`);
}

function shape(text: string): number[] {
  const lengths = parseShape(text);
  if (lengths) return lengths;
  throw new InvalidArgumentError("It takes lengths with commas between them, such as 1024,768.");
}

export function withReadingFlags(command: Command): Command {
  return command
    .optionsGroup("For files that do not say what they are:")
    .addOption(new Option("--input-format <format>", "the format (default: by content)").choices(SHARD_FORMATS))
    .option(
      "--dtype <type>",
      "the elements of a headerless file or bare stream: uint16, float32, ... (default: inferred)",
      dtype,
    )
    .option("--offset <bytes>", "where a headerless file's data begins", byteCount(0))
    .option("--shape <lengths>", "a headerless file's shape, such as 1024,768", shape)
    .option(
      "--tensor <name>",
      "which tensor of a safetensors file (default: the first), or column of ids (default: input_ids)",
    )
    .optionsGroup("Loading, which never changes a result:")
    .option("--no-mmap", "use positioned reads, for network file systems")
    .addOption(new Option("--prefetch <strategy>", "how to read ahead (default: adaptive)").choices(STRATEGIES))
    .option("--window <bytes>", "how far sequential reads ahead (default: 4MiB)", byteCount(1))
    .option("--max-window <bytes>", "how far adaptive may read ahead (default: 16MiB)", byteCount(1))
    .option("--hot-pages <n>", "how many pages random keeps warm (default: 1024)", wholeNumber(0))
    .option("--page-size <bytes>", "the unit of the page counters (default: the system's)", byteCount(1))
    .option("--chunk-elements <n>", "the size of a cached chunk (default: 1048576)", wholeNumber(1))
    .option("--max-chunks <n>", "the most chunks to cache (default: 16)", wholeNumber(1))
    .option("--chunk-ttl <seconds>", "how long an idle chunk stays (default: 300)", wholeNumber(1))
    .option("--cache-memory <bytes>", "the most memory for chunks (default: 1GiB)", byteCount(1))
    .optionsGroup("Options:");
}

/** Undefined fields are dropped from the JSON, so the engine uses its defaults for them. */
export function readingOptions(flags: ReadingFlags): Pick<OpenOptions, "readAs" | "loader"> {
  const {
    inputFormat: format,
    dtype,
    offset,
    shape,
    tensor,
    mmap,
    prefetch,
    hotPages,
    chunkElements,
    maxChunks,
  } = flags;
  return {
    readAs: { format, dtype, offset, shape, tensor },
    loader: {
      ...{ mmap, prefetch, hotPages, chunkElements, maxChunks },
      pageBytes: flags.pageSize,
      windowBytes: flags.window,
      maxWindowBytes: flags.maxWindow,
      ttlSeconds: flags.chunkTtl,
      cacheBytes: flags.cacheMemory,
    },
  };
}
