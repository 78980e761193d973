// The programs that tokenize in a race. Each does the same job: a file to token ids synced on disk.
import { join, resolve } from "node:path";
import { TaskFailure } from "../../build/failure.mjs";
import { nativeFolder, root } from "../../build/project.mjs";
import { ensurePython } from "../../build/setup/python.mjs";
import { sharedCargoFlags } from "../../build/setup/rust.mjs";
import { outputOf } from "../../build/subprocess.mjs";
import { GPT2, ourCommand, POLISH, python } from "../interop/pipelines.ts";
import { packagedModel } from "../interop/published.ts";
import { pythonPackageVersion } from "./machine.ts";
import type { Contender } from "./race.ts";

export const OURS = "Shardscope";
export const ENCODING_CLOCK = "encoding-seconds";

export interface Model {
  title: string;
  file: string;
  dtype: "uint16" | "uint32";
}

export const gpt2: Model = { title: "GPT-2", file: GPT2, dtype: "uint16" };
export const polish: Model = { title: "Polish BPE", file: POLISH, dtype: "uint16" };

/** A cl100k-style tokenizer, if the folder of other tools' files is at hand. */
export function dolma2(): Model[] {
  const samples = process.env.SHARDSCOPE_SAMPLES;
  const file = resolve(process.env.INIT_CWD ?? "", samples ?? "", "tokenizers", "allenai_dolma2.json");
  return samples ? [{ title: "dolma2", file, dtype: "uint32" }] : [];
}

export async function published(title: string, family: string, dtype: Model["dtype"]): Promise<Model> {
  const skip = (reason: string): never => {
    throw new TaskFailure(`This suite ${reason}`);
  };
  return { title, file: join(await packagedModel(family, { skip }), "tokenizer.json"), dtype };
}

/** With its checksums, shards and crash safety. It has no validation split, which would only change the order. */
export function ours(input: string, { file }: Model, flags: string[] = []): Contender {
  return {
    name: OURS,
    command: (out) => ourCommand({ input, tokenizer: file, flags: ["--val-every", "0", ...flags] }, out),
  };
}

/** One of peer_tokenize.py's, from the interop tests' environment or from the newer one. */
export function peer(name: string, input: string, { file, dtype }: Model, interpreter = python()): Contender {
  const script = join(root, "e2e", "bench", "peer_tokenize.py");
  return {
    name: name === "longest-match" ? "Python loop" : `${name} ${pythonPackageVersion(name, interpreter)}`,
    command: (out) => [interpreter, script, name, input, "--tokenizer", file, "--dtype", dtype, "--out", out],
  };
}

export const newerPython = (): Promise<string> => ensurePython("e2e/bench/requirements.txt");

/** The floor for any tokenizer: reading the input, and syncing an output of the right size. */
export function floor(input: string, outputBytes: number): Contender {
  const script = `const [, input, bytes, out] = process.argv, block = Buffer.alloc(1 << 20, 1);
    for (const name of fs.statSync(input).isDirectory() ? fs.readdirSync(input) : [""]) {
      const file = fs.openSync(path.join(input, name));
      while (fs.readSync(file, block));
    }
    const file = fs.openSync(out, "w");
    for (let left = Number(bytes); left > 0; ) left -= fs.writeSync(file, block, 0, Math.min(left, block.length));
    fs.fsyncSync(file);`;
  const command = (out: string) => [process.execPath, "-e", script, input, String(outputBytes), out];
  return { name: "floor: read and sync only", command, unchecked: true };
}

/** Builds one of the programs in the crates' `benches` folders, and gives its path. */
export async function rustBenchmark(name: string): Promise<string> {
  const build = ["cargo", "build", "--manifest-path", join(nativeFolder, "Cargo.toml"), ...(await sharedCargoFlags())];
  const messages = outputOf([...build, "--bench", name, "--message-format", "json"]) ?? "";
  const [, quoted] = /"executable":("(?:[^"\\]|\\.)+")/.exec(messages) ?? [];
  if (!quoted) throw new TaskFailure(`benches/${name}.rs did not build. \`npm run lint\` says why.`);
  return JSON.parse(quoted);
}

/** Our encoder on documents in memory, which times itself. */
export async function encodingAlone(text: string, { file }: Model, threads: number): Promise<Contender> {
  const program = await rustBenchmark("encoding");
  const name = `${OURS}, ${threads === 1 ? "1 thread" : `${threads} threads`}`;
  return { name, command: (out) => [program, text, file, String(threads), out] };
}
