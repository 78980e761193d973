// The command line that does what the window is about to do.

import { flagDefaults, tokenizeDefaults } from "../contract/defaults.ts";
import type { DatasetSource } from "../contract/host.ts";
import type {
  BenchmarkFiles,
  ConvertOptions,
  LoaderSettings,
  OpenTextOptions,
  Query,
  ReadAs,
  TokenizeOptions,
  ValidateOptions,
} from "../contract/index.ts";

const SWITCHES = ["bos", "eos", "append", "overwrite", "resume"] as const;
const VALUE_FLAGS: Record<
  Exclude<keyof typeof tokenizeDefaults, (typeof SWITCHES)[number] | "valInputs" | "mmap">,
  string
> = {
  name: "--name",
  format: "--format",
  tokenizer: "--tokenizer",
  separator: "--separator",
  inputFormat: "--input-format",
  encoding: "--encoding",
  textField: "--text-field",
  quoting: "--quoting",
  split: "--split",
  splitOn: "--split-on",
  specialText: "--special-text",
  onBadRecord: "--on-bad-record",
  shuffle: "--shuffle",
  shardTokens: "--shard-tokens",
  valEvery: "--val-every",
  valShare: "--val-share",
  threads: "--threads",
};

/** An append takes these from its set, and may change only the others. */
export const FIXED_BY_SET = [
  "name",
  "format",
  "tokenizer",
  "separator",
  "bos",
  "eos",
  "specialText",
  "shuffle",
  "shardTokens",
  "valEvery",
  "valShare",
] as const;

/** One word for a POSIX shell. */
export function shellWord(text: string): string {
  // zsh expands a leading "=".
  return /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** A value that starts with a dash would be read as another flag if it stood alone. */
export function flag(name: string, value: string): string[] {
  return value.startsWith("-") ? [`${name}=${value}`] : [name, value];
}

/** The flags that have a value. */
export function given(values: Record<string, string | number | null>): string[] {
  return Object.entries(values).flatMap(([name, value]) => (value === null ? [] : flag(name, String(value))));
}

/** A path that starts with a dash would be read as a flag too. */
export function pathWord(path: string): string {
  return path.startsWith("-") ? `./${path}` : path;
}

/** Flags that hold their default are left out. An append's defaults are its set's, so it spells out what it can change. */
export function tokenizeWords(options: TokenizeOptions): string[] {
  const { inputs, out, append, valShare, valInputs } = options;
  const words = ["tokenize", ...inputs.map(pathWord), ...flag("--out", out)];
  const isNeeded = (key: keyof typeof VALUE_FLAGS): boolean => {
    if (append) return !FIXED_BY_SET.some((fixed) => fixed === key);
    return options[key] !== tokenizeDefaults[key] && !(key === "valEvery" && (valShare || valInputs.length > 0));
  };
  for (const key of Object.keys(VALUE_FLAGS) as Array<keyof typeof VALUE_FLAGS>) {
    if (options[key] !== null && isNeeded(key)) words.push(...flag(VALUE_FLAGS[key], String(options[key])));
  }
  words.push(...valInputs.flatMap((path) => ["--val-input", pathWord(path)]));
  if (options.mmap === false) words.push("--no-mmap");
  return [...words, ...SWITCHES.filter((name) => options[name]).map((name) => `--${name}`)];
}

export function tokenizeCommand(options: TokenizeOptions): string {
  return ["shardscope", ...tokenizeWords(options)].map(shellWord).join(" ");
}

export function readAsFlags({ format, dtype, offset, shape, tensor }: ReadAs): string[] {
  const values = {
    "--input-format": format,
    "--dtype": dtype,
    "--offset": offset,
    "--shape": shape,
    "--tensor": tensor,
  };
  return Object.entries(values).flatMap(([name, value]) => (value === undefined ? [] : flag(name, String(value))));
}

export function datasetCommand(
  name: string,
  { paths, tokenizer, separator, readAs = {} }: DatasetSource,
  rest: string[],
): string {
  const words = ["shardscope", name, ...paths.map(pathWord)];
  if (tokenizer !== null) words.push(...flag("--tokenizer", tokenizer));
  if (separator !== null) words.push(...flag("--separator", separator));
  return [...words, ...readAsFlags(readAs), ...rest].map(shellWord).join(" ");
}

export function encodeCommand({ path, tokenizer, specialText }: OpenTextOptions): string {
  const rest = ["--offsets", ...(specialText === tokenizeDefaults.specialText ? [] : ["--special-text", specialText])];
  return datasetCommand("encode", { paths: [path], tokenizer, separator: null }, rest);
}

export function benchmarkWords({ paths, textField }: BenchmarkFiles): string[] {
  const field = textField === flagDefaults.textField ? [] : flag("--text-field", textField);
  return [...paths.flatMap((path) => ["--benchmark", pathWord(path)]), ...field];
}

export type CheckSettings = Omit<ValidateOptions, "dataset">;

export function scanCommand(
  source: DatasetSource,
  { quick, trainer, thresholds = {}, benchmarks }: CheckSettings,
): string {
  const sizes = {
    "--micro-batch": trainer?.microBatch,
    "--seq-len": trainer?.seqLen,
    "--world-size": trainer?.worldSize,
  };
  return datasetCommand("validate", source, [
    ...(quick ? ["--quick"] : []),
    ...(trainer ? ["--trainer", trainer.name] : []),
    ...Object.entries(sizes).flatMap(([name, size]) => (size ? [name, String(size)] : [])),
    ...Object.entries(thresholds).flatMap(([name, value]) => ["--threshold", `${name}=${value}`]),
    ...(benchmarks ? benchmarkWords(benchmarks) : []),
  ]);
}

export function pagesCommand(source: DatasetSource, ...flags: string[]): string {
  return datasetCommand("pages", { ...source, tokenizer: null, separator: null }, flags);
}

const LOADER_FLAGS: Record<Exclude<keyof LoaderSettings, "mmap">, string> = {
  prefetch: "--prefetch",
  pageBytes: "--page-size",
  windowBytes: "--window",
  maxWindowBytes: "--max-window",
  hotPages: "--hot-pages",
  chunkElements: "--chunk-elements",
  maxChunks: "--max-chunks",
  ttlSeconds: "--chunk-ttl",
  cacheBytes: "--cache-memory",
};

export function loaderFlags({ mmap, ...amounts }: Partial<LoaderSettings>): string[] {
  const given = Object.entries(amounts).flatMap(([key, value]) => [
    LOADER_FLAGS[key as keyof typeof amounts],
    `${value}`,
  ]);
  return mmap === false ? ["--no-mmap", ...given] : given;
}

export function convertCommand(source: DatasetSource, options: Omit<ConvertOptions, "dataset">): string {
  const { format, compress, preset, outDtype, shardTokens, addSeparators, retokenize, out, overwrite, resume } =
    options;
  return datasetCommand("convert", source, [
    ...["--format", format],
    ...(compress ? ["--compress"] : []),
    ...(preset === "default" ? [] : ["--preset", preset]),
    ...(outDtype === null ? [] : ["--out-dtype", outDtype]),
    ...(shardTokens === null ? [] : ["--shard-tokens", String(shardTokens)]),
    ...(addSeparators ? ["--add-separators"] : []),
    ...(retokenize === null ? [] : flag("--retokenize", retokenize)),
    ...flag("--out", out),
    ...(overwrite ? ["--overwrite"] : []),
    ...(resume ? ["--resume"] : []),
  ]);
}

function operand(text: string): string[] {
  return text.startsWith("-") ? ["--", text] : [text];
}

function queryWords(query: Query): string[] {
  if (query.kind === "documents") return ["--length", `${query.shortest}-${query.longest}`];
  if (query.kind === "id-range") return ["--id-range", `${query.first}-${query.last}`];
  if (query.kind === "of-kind") return ["--kind", query.tokenKind];
  if (query.kind === "ids") return ["--ids", ...operand(query.ids.join(","))];
  return [
    ...(query.kind === "pattern" ? ["--regex"] : []),
    ...(query.ignoreCase ? ["--ignore-case"] : []),
    ...operand(query.text),
  ];
}

export function searchCommand(source: DatasetSource, query: Query, from = 0): string {
  return datasetCommand("search", source, [
    ...(from > 0 ? ["--from", `${from}`] : []),
    ...(query.byDocument ? ["--by-document"] : []),
    ...queryWords(query),
  ]);
}
