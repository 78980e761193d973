import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { cliFile } from "../../build/project.mjs";
import { withMakers } from "./makers.ts";
import { run } from "./run.ts";

interface Case {
  name: string;
  format: string;
  dtype: string;
  lengths: number[];
  packed: boolean;
  hashed?: boolean;
}

const scratch = mkdtempSync(join(tmpdir(), "shardscope-interop-"));
const ours = async (...args: string[]) =>
  JSON.parse(await run([process.execPath, cliFile, ...args, "--json", "--no-cache"]));
let cases: Case[];

/** An llm.c shard's ids, in 32 bits each. Version 1 has 16. */
function wideIds(path: string): Uint8Array {
  const { buffer } = new Uint8Array(readFileSync(path));
  const ids = new Int32Array(buffer, 4, 1)[0] === 1 ? new Uint16Array(buffer, 1024) : new Uint32Array(buffer, 1024);
  return new Uint8Array(Uint32Array.from(ids).buffer);
}

beforeAll(async () => {
  cases = JSON.parse(await withMakers("containers.py", scratch));
  expect(cases).toHaveLength(25);
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test("what MDSWriter, datasets and pyarrow write opens with the same tokens", async () => {
  for (const { name } of cases) {
    const [path, out] = [join(scratch, name), join(scratch, `${name}.out`)];
    const { shards } = await ours("convert", path, "--format", "llmc", "--out", out);
    const ids = Buffer.concat(shards.map(({ file }: { file: string }) => wideIds(join(out, file))));
    expect(ids.equals(readFileSync(`${path}.ids`)), name).toBe(true);
  }
});

test("it passes validation, with its hashes, and its rows are documents unless they are packed", async () => {
  for (const { name, format, dtype, lengths, packed, hashed } of cases) {
    const path = join(scratch, name);
    // An error would end the command with code 1. No id is this separator, so packed samples are one document.
    const [{ checks }, stats] = await Promise.all(
      ["validate", "stats"].map((command) => ours(command, path, "--separator", "50257")),
    );
    expect(stats, name).toMatchObject({ format, dtype, documents: packed ? 1 : lengths.length });
    const hashes = { code: "checksum-mismatch", status: hashed ? "passed" : "skipped" };
    expect(checks, name).toContainEqual(expect.objectContaining(hashes));
    if (!packed) {
      const shown = await ours("show", path, "--document", String(lengths.length - 2));
      expect(shown.values, name).toHaveLength(lengths.at(-2) ?? 0);
    }
  }
});
