import type { TokenizeOptions, Trainer } from "./generated.ts";

export const TRAINERS: Trainer[] = ["llmc", "modded-nanogpt", "nanogpt"];

export const tokenizeDefaults: Omit<TokenizeOptions, "inputs" | "out"> = {
  name: "data",
  tokenizer: "gpt2",
  separator: null,
  inputFormat: null,
  textField: "text",
  splitOn: "<|endoftext|>",
  specialText: "plain",
  shardTokens: 100_000_000,
  valEvery: 200,
  overwrite: false,
  threads: null,
};
