// What each front end calls the options and commands that the engine's sentences mention.
import type { CommandName, Mention, MentionNames, Method, OptionName, WithSavedWording } from "../contract/index.ts";

/** An option's identity is its flag. A test holds the command line to that. */
export function nameInTerminal(mention: Mention): string {
  if ("command" in mention) return `\`shardscope ${mention.command}\``;
  return mention.value === null ? `--${mention.option}` : `--${mention.option} ${mention.value}`;
}

/** Null where the window has no control, so that the command line's name is the useful one. */
export const CONTROLS: Record<OptionName, string | null> = {
  "add-separators": "“Missing separators”",
  append: "“Add to this set”",
  benchmark: "“Benchmark”",
  bos: "“BOS before” in “BOS and EOS”",
  "cache-memory": "the memory limit in the Memory view",
  compress: "compression",
  "data-cache": "“Index folder” in “All settings”",
  "data-split": "“Split” in “All settings”",
  drop: "“Remove”",
  dtype: "“Element type” in File > Read As",
  encoding: "“Encoding”",
  eos: "“EOS after” in “BOS and EOS”",
  files: "“Files” in “All settings”",
  format: "“Format”",
  "grad-accum": "“Accumulation”",
  "input-format": "“Format” in File > Read As",
  loader: "“Loader” in “All settings”",
  log: "“Log”",
  metric: "“Metric” in “All settings”",
  "micro-batch": "“Micro-batch”",
  name: "“Name”",
  offset: "“Offset” in File > Read As",
  "on-bad-record": "“Bad records”",
  out: "“Output folder”",
  "out-dtype": "“Store ids as”",
  overwrite: "“Replace”",
  preset: "“Preset”",
  quoting: "“Quotes in tables”",
  resume: "“Resume”",
  retokenize: "“Retokenize with” in File > Export Dataset",
  seed: "“Seed”",
  separator: "“Separator token”",
  "seq-len": "“Sequence length”",
  set: "“All settings”",
  shape: "“Shape”",
  "shard-tokens": "“Shard size”",
  shuffle: "“Shuffle seed”",
  "special-text": "“Special tokens”",
  split: "“Split documents”",
  "split-on": "“Marker”",
  task: null,
  tasks: null,
  tensor: "“Tensor” in the Values view",
  "text-field": "“Text field”",
  threads: null,
  tokenizer: "the Tokenizer menu",
  tokens: "“Budget”",
  "train-iters": "“Steps of the run” in “All settings”",
  trainer: "the Trainer menu",
  "val-every": "“Validation split”",
  "val-input": "“Validation split”",
  "val-share": "“Validation share”",
  weights: "“Weight”",
  "world-size": "“World size”",
};

type Controls = Partial<Record<OptionName, string>>;

const TOKENIZE_CONTROLS: Controls = {
  format: "“Shard format”",
  "input-format": "“Input format”",
  overwrite: "“Start again”",
};
const MIX_CONTROLS: Controls = { format: "“Shard format”", tokenizer: "“Tokenizer” in “More settings”" };
const RUN_CONTROLS: Controls = { seed: "“Seed” in “All settings”", weights: "“Weights” in “All settings”" };

/** Where a form has other names. */
const FORM_CONTROLS: Partial<Record<Method, Controls>> = {
  preview: TOKENIZE_CONTROLS,
  tokenize: TOKENIZE_CONTROLS,
  mix_preview: MIX_CONTROLS,
  mix: MIX_CONTROLS,
  batch: RUN_CONTROLS,
  document_reads: RUN_CONTROLS,
};

/** Where a control's label for a value is not the value itself. */
const CHOICES: Partial<Record<OptionName, Record<string, string>>> = {
  format: { stream: "Stream", original: "The original files" },
  "on-bad-record": { skip: "Skip and list them" },
  quoting: { standard: "Enclose cells", none: "Are ordinary text" },
  "special-text": { parse: "Become their ids" },
};

const COMMANDS: Record<CommandName, string | null> = {
  clean: "“Clean” in the Documents view",
  convert: "File > Export Dataset",
  merge: null,
  mix: "File > Mix Sets",
  serve: null,
  show: "File > Open",
  slurm: null,
  tokenize: "the Tokenize form",
  validate: "the Checks view",
};

export function nameInWindow(mention: Mention, method: Method): string {
  if ("command" in mention) return COMMANDS[mention.command] ?? nameInTerminal(mention);
  const { option, value } = mention;
  const control = FORM_CONTROLS[method]?.[option] ?? CONTROLS[option];
  if (control === null) return nameInTerminal(mention);
  if (option === "set") return `“${value?.split("=")[0]}” in ${control}`;
  return value === null ? control : `“${CHOICES[option]?.[value] ?? value}” for ${control}`;
}

/** A report is read away from the window, so it names flags wherever it was saved. */
export const WINDOW_NAMES: MentionNames = { shown: nameInWindow, saved: nameInTerminal };

export function asSaved<T extends object>(value: WithSavedWording<T>): T {
  return { ...value, ...value.savedWording };
}
