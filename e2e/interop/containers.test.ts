import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { cliFile } from "../../build/project.mjs";
import { withMakers } from "./makers.ts";
import { run } from "./run.ts";

interface ContainerCase {
  name: string;
  format: string;
  dtype: string;
  lengths: number[];
  packed: boolean;
  hashed?: boolean;
  trained?: number | null;
}

const scratch = mkdtempSync(join(tmpdir(), "shardscope-interop-"));
const ours = async (...args: string[]) =>
  JSON.parse(await run([process.execPath, cliFile, ...args, "--json", "--no-cache"]));
let cases: ContainerCase[];

/** The lengths of the documents in a datatrove index. */
function lengthsIn(index: string): number[] {
  const ends = [...new BigUint64Array(new Uint8Array(readFileSync(index)).buffer)].map(Number);
  return ends.map((end, number) => end - (ends[number - 1] ?? 0));
}

beforeAll(async () => {
  cases = JSON.parse(await withMakers("containers.py", scratch));
  expect(cases).toHaveLength(30);
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test("what MDSWriter, LitData, datasets, pandas and pyarrow write converts with the same tokens and rows", async () => {
  for (const { name, lengths } of cases) {
    const [path, out] = [join(scratch, name), join(scratch, `${name}.out`)];
    const flags = ["--format", "datatrove", "--out-dtype", "uint32", "--shard-tokens", "900000"];
    const { shards } = await ours("convert", path, ...flags, "--out", out);
    const files: string[] = shards.map(({ file }: { file: string }) => join(out, file));
    const ids = Buffer.concat(files.map((file) => readFileSync(file)));
    const rows = files.flatMap((file) => lengthsIn(`${file}.index`));
    expect(rows, name).toEqual(lengths);
    expect(ids.equals(readFileSync(`${path}.ids`)), name).toBe(true);
  }
});

test("it passes validation, with its hashes, and its rows are documents unless they are packed", async () => {
  for (const { name, format, dtype, lengths, packed, hashed, trained } of cases) {
    const path = join(scratch, name);
    // An error would end the command with code 1. No id is this separator, so packed samples are one document.
    const [{ checks }, stats] = await Promise.all(
      ["validate", "stats"].map((command) => ours(command, path, "--separator", "50257")),
    );
    expect(stats, name).toMatchObject({ format, dtype, documents: packed ? 1 : lengths.length });
    if (trained !== undefined) expect(stats.trainedTokens, name).toBe(trained);
    const hashes = { code: "checksum-mismatch", status: hashed ? "passed" : "skipped" };
    expect(checks, name).toContainEqual(expect.objectContaining(hashes));
    if (!packed) {
      const shown = await ours("show", path, "--document", String(lengths.length - 2));
      expect(shown.values, name).toHaveLength(lengths.at(-2) ?? 0);
    }
  }
});
