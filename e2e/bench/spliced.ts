import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { cacheFolder } from "../../build/cache-folder.mjs";
import { announce } from "../../build/failure.mjs";
import { run } from "../../build/subprocess.mjs";
import { GPT2, ourCommand, python } from "../interop/pipelines.ts";
import { ensureCorpus } from "./corpus.ts";
import { measure } from "./measure.ts";

/** Raise this when splice_shards.py or the corpus changes. */
const EDITION = 1;

/** A folder of GPT-2 shards with exactly this many tokens. */
export async function ensureSpliced(tokens: number, scratch: string): Promise<string> {
  const folder = join(cacheFolder(), `spliced-${EDITION}-${tokens}`);
  if (existsSync(folder)) return folder;
  const { parquet } = await ensureCorpus();
  announce(`Building the shards in ${folder}, once.`);
  const [source, unfinished] = [join(scratch, "splice-source"), `${folder}.unfinished`];
  rmSync(unfinished, { recursive: true, force: true });
  await measure(ourCommand({ input: parquet, tokenizer: GPT2 }, source));
  await run(
    [python(), "e2e/bench/splice_shards.py", source, GPT2, String(tokens), unfinished],
    "The shards did not build. They need two bytes a token; --tokens makes them smaller.",
  );
  renameSync(unfinished, folder);
  return folder;
}
