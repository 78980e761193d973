import { createReadStream, existsSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { cacheFolder } from "../../build/cache-folder.mjs";
import { announce } from "../../build/failure.mjs";
import { run } from "../../build/subprocess.mjs";
import { python } from "../interop/pipelines.ts";

/** Raise this when make_corpus.py changes what it writes. */
const EDITION = 1;

/** The same documents in each form. */
export interface Corpus {
  parquet: string;
  jsonl: string;
  text: string;
}

async function ensureBuilt(name: string, script: string, ...args: string[]): Promise<string> {
  const folder = join(cacheFolder(), name);
  if (!existsSync(folder)) {
    announce(`Building the corpus in ${folder}, once.`);
    const unfinished = `${folder}.unfinished`;
    rmSync(unfinished, { recursive: true, force: true });
    await run(
      [python(), `e2e/bench/${script}`, ...args, unfinished],
      `The corpus did not build; it needs Debian 12's packages. Copy ${folder} from such a machine, or pass --input.`,
    );
    renameSync(unfinished, folder);
  }
  return folder;
}

/** A folder of JSONL. */
export async function ensureLargeCorpus(): Promise<string> {
  return join(await ensureBuilt("large-corpus-1", "make_large_corpus.py"), "jsonl");
}

export async function ensureLargeCopy(suffix: "gz" | "zst" | "parquet" | "csv" | "json"): Promise<string> {
  return ensureBuilt(`large-corpus-1-${suffix}`, "copy_corpus.py", await ensureLargeCorpus(), suffix);
}

export async function ensureCorpus(): Promise<Corpus> {
  const folder = await ensureBuilt(`corpus-${EDITION}`, "make_corpus.py");
  return {
    parquet: join(folder, "parquet", "mixed"),
    jsonl: join(folder, "mixed.jsonl"),
    text: join(folder, "mixed.txt"),
  };
}

/** Reads a file or folder into the page cache, so that whoever runs first does not pay for it. Gives its size. */
export async function warm(path: string): Promise<number> {
  let bytes = 0;
  if (statSync(path).isDirectory()) {
    for (const name of readdirSync(path)) bytes += await warm(join(path, name));
  } else {
    for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20 })) bytes += (chunk as Buffer).length;
  }
  return bytes;
}
