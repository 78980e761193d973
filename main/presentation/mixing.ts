// How a mix is put into words and commands, the same in the window and the terminal.
import { mixDefaults } from "../contract/defaults.ts";
import type { MixedSource, MixOptions, Split } from "../contract/index.ts";
import { given, pathWord, shellWord } from "./command.ts";

/** "60", "0.25" or "15%". Null for anything that is not above 0. */
export function parseWeight(text: string): number | null {
  const weight = Number(/^\s*([\d.]+(?:e[+-]?\d+)?)\s*%?\s*$/i.exec(text)?.[1]);
  return weight > 0 && Number.isFinite(weight) ? weight : null;
}

export function epochsText(epochs: number): string {
  return epochs > 0 && epochs < 0.005 ? "<0.01" : epochs.toFixed(2);
}

export function trainTokens(sources: MixedSource[]): number {
  return sources.reduce((sum, { tokens }) => sum + tokens, 0);
}

/** For each source, the shards that hold its validation. `shards` are those of the mix, in order. */
export function validationShards<Shard extends { tokens: number }>(sources: MixedSource[], shards: Shard[]): Shard[][] {
  let next = 0;
  return sources.map(({ valTokens }) => {
    const first = next;
    for (let left = valTokens; left > 0 && next < shards.length; next++) left -= shards[next]?.tokens ?? 0;
    return shards.slice(first, next);
  });
}

export function mixCommand(options: MixOptions): string {
  const unusual = <Key extends keyof typeof mixDefaults>(key: Key): MixOptions[Key] | null =>
    options[key] === mixDefaults[key] ? null : options[key];
  const words = [
    ...["shardscope", "mix", ...options.sets.map(pathWord)],
    ...given({
      "--out": options.out,
      "--weights": options.weights?.join() ?? null,
      "--tokens": options.tokens,
      "--seed": unusual("seed"),
      "--format": options.format,
      "--name": unusual("name"),
      "--shard-tokens": unusual("shardTokens"),
      "--tokenizer": options.tokenizer,
      "--separator": options.separator,
    }),
    ...(options.overwrite ? ["--overwrite"] : []),
    ...(options.resume ? ["--resume"] : []),
  ];
  return words.map(shellWord).join(" ");
}

interface Blended {
  format: string | null;
  share: number;
  shards: Array<{ path: string; split: Split; tokens: number }>;
}

export interface TrainerLine {
  trainer: "Megatron" | "nanotron";
  line: string;
  caveat: string | null;
}

/** A source's share is divided among its parts by their tokens. */
function weighted(sources: Blended[], split: Split, partOf: (path: string) => string): Array<[string, number]> {
  const weights = new Map<string, number>();
  for (const { share, shards } of sources) {
    const own = shards.filter((shard) => shard.split === split);
    const total = own.reduce((sum, { tokens }) => sum + tokens, 0);
    for (const { path, tokens } of own)
      weights.set(partOf(path), (weights.get(partOf(path)) ?? 0) + (share * tokens) / total);
  }
  return [...weights].map(([part, weight]) => [part, Number(weight.toPrecision(6))]);
}

/** YAML 1.1 reads 1e-7 as a string. */
const decimal = (weight: number): string => weight.toLocaleString("en-US", { maximumSignificantDigits: 6 });

/** What has a trainer read these sets in these shares, if they are all in the format of one that blends. */
export function trainerLine(sources: Blended[]): TrainerLine | null {
  const are = (name: string): boolean =>
    sources.length > 0 && sources.every(({ format, share }) => format === name && share > 0);
  if (are("megatron")) {
    const blend = (flag: string, split: Split): string[] => {
      const prefixes = weighted(sources, split, (path) => path.replace(/\.bin$/, ""));
      return prefixes.length === 0 ? [] : [flag, ...prefixes.flatMap(([prefix, weight]) => [decimal(weight), prefix])];
    };
    const words = [...blend("--train-data-path", "train"), ...blend("--valid-data-path", "val")];
    return { trainer: "Megatron", line: words.map(shellWord).join(" "), caveat: null };
  }
  if (!are("datatrove")) return null;
  const folders = weighted(sources, "train", (path) => path.replace(/[\\/][^\\/]*$/, ""));
  const [paths, weights] = [
    folders.map(([path]) => JSON.stringify(path)),
    folders.map(([, weight]) => decimal(weight)),
  ];
  const hasValidation = sources.some(({ shards }) => shards.some(({ split }) => split === "val"));
  return {
    trainer: "nanotron",
    line: `dataset: {dataset_folder: [${paths.join(", ")}], dataset_weights: [${weights.join(", ")}]}`,
    caveat: hasValidation
      ? "nanotron trains on every .ds file of a folder, so move the validation shards out first."
      : null,
  };
}
