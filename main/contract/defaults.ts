import type {
  ConvertOptions,
  DocumentFilter,
  DropRules,
  FlagOptions,
  MixOptions,
  TokenizeOptions,
  Trainer,
} from "./generated.ts";

export const TRAINERS: Trainer[] = [
  "llmc",
  "modded-nanogpt",
  "nanogpt",
  "build-nanogpt",
  "megatron",
  "gpt-neox",
  "nanotron",
  "olmo",
  "olmo-core",
];

export const tokenizeDefaults: Omit<TokenizeOptions, "inputs" | "out"> = {
  name: "data",
  format: "llmc",
  tokenizer: "gpt2",
  separator: null,
  bos: false,
  eos: false,
  inputFormat: null,
  encoding: null,
  textField: "text",
  quoting: null,
  split: "marker",
  splitOn: "<|endoftext|>",
  specialText: "plain",
  onBadRecord: "stop",
  shuffle: null,
  shardTokens: 100_000_000,
  valEvery: 200,
  valShare: null,
  valInputs: [],
  append: false,
  overwrite: false,
  resume: false,
  threads: null,
};

/** The form's default. That of the command stays `valEvery`, which scripts rely on. */
export const USUAL_VAL_SHARE = 0.005;

export const mixDefaults: Omit<MixOptions, "sets" | "out"> = {
  weights: null,
  tokens: null,
  seed: 0,
  name: tokenizeDefaults.name,
  format: null,
  shardTokens: tokenizeDefaults.shardTokens,
  tokenizer: null,
  separator: null,
  overwrite: false,
  resume: false,
  threads: null,
};

export const convertDefaults: Omit<ConvertOptions, "dataset" | "out" | "format"> = {
  compress: false,
  preset: "default",
  outDtype: null,
  shardTokens: null,
  addSeparators: false,
  retokenize: null,
  overwrite: false,
  resume: false,
};

/** Settings that suit the size of the built-in corpus. */
export function sampleOptions(corpus: string, out: string): TokenizeOptions {
  return { ...tokenizeDefaults, inputs: [corpus], out, name: "sample", shardTokens: 2500, valEvery: 10 };
}

export const flagDefaults: FlagOptions = { similarity: 0.8, benchmarks: [], textField: "text", against: [] };

export const EVERY_DOCUMENT: DocumentFilter = {
  flags: [],
  pattern: null,
  source: null,
  minTokens: null,
  maxTokens: null,
  range: null,
  numbers: [],
  sample: null,
  seed: 0,
};

export const dropDefaults: DropRules = {
  flags: ["duplicate", "leak"],
  pattern: null,
  minTokens: null,
  maxTokens: null,
  list: null,
  documents: [],
  except: [],
};
