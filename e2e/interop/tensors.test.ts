import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { cliFile } from "../../build/project.mjs";
import { python } from "./pipelines.ts";
import { run } from "./run.ts";
import { sample } from "./samples.ts";

interface TensorCase {
  arguments: string[];
  values: number[];
  mean: number;
  holds: object;
}

const scratch = mkdtempSync(join(tmpdir(), "shardscope-interop-"));
const theirs = (...args: string[]) => run([python(), join(import.meta.dirname, "tensors.py"), ...args]);
const ours = async (...args: string[]) =>
  JSON.parse(await run([process.execPath, cliFile, ...args, "--json", "--no-cache"]));
let cases: TensorCase[];

beforeAll(async () => {
  cases = JSON.parse(await theirs("write", scratch));
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test("what NumPy, safetensors and zstandard write opens with the same values", async () => {
  expect(cases).toHaveLength(34);
  for (const { arguments: file, values, mean, holds } of cases) {
    const [shown, stats] = await Promise.all([ours("show", ...file), ours("stats", ...file, "--no-mmap")]);
    expect(shown.values, file.join(" ")).toEqual(values);
    expect(stats, file.join(" ")).toMatchObject({ ...holds, mean: expect.closeTo(mean, 9) });
  }
});

test("every byte of every 8-bit float type has the value that ml_dtypes gives it", async () => {
  const types = Object.entries<string[]>(JSON.parse(await theirs("float8", scratch)));
  expect(types).toHaveLength(5);
  for (const [dtype, values] of types) {
    const shown = await ours("show", join(scratch, "float8.safetensors"), "--tensor", dtype);
    // JSON has no negative zero.
    expect([shown.dtype, shown.values.map(Number)]).toEqual([dtype, values.map((value) => Number(value) + 0)]);
  }
});

test("a pickle is refused", async () => {
  await expect(ours("show", join(scratch, "pickle.npy"))).rejects.toThrow(/pickled/);
});

test("a plain reader of frames gets the elements of our stream, and nothing else", async () => {
  const [original, out] = [join(scratch, "large.npy"), join(scratch, "out")];
  await ours("convert", original, "--format", "stream", "--preset", "low-memory", "--out", out);
  expect((await theirs("compare", join(out, "large.stream"), original)).trim()).toBe("4");
});

test("published tensor files open", async (context) => {
  const codes = await ours("stats", sample("tensors/jfk-codes.safetensors", context));
  expect(codes).toMatchObject({ tensor: "codes", dtype: "int64", shape: [1, 2, 828], tokens: 1656 });
  expect(await ours("stats", sample("tensors/test.npy", context))).toMatchObject({ dtype: "int64", shape: [10] });
});
