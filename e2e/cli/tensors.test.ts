import { expect } from "vitest";
import { HELLO_WORLD, SEPARATOR, shard, test } from "./run.ts";
import { npy, safetensors } from "./tensor-files.ts";

const FLOATS = Float32Array.of(1.5, -2, Number.NaN, Number.POSITIVE_INFINITY, 0.5, 4);

test("floats get a grid and a summary", async ({ work }) => {
  work.write("a.npy", npy("<f4", [2, 3], FLOATS));
  const shown = await work.json("show", "a.npy", "--at", "1", "--count", "4");
  expect(shown).toMatchObject({ exit: 0, dtype: "float32", shape: [2, 3], values: [-2, "NaN", "Infinity", 0.5] });
  expect((await work.run("show", "a.npy")).stdout).toMatch(/0: +1\.5 +-2 +NaN\n +3: +Infinity +0\.5 +4\n/);
  const stats = await work.json("stats", "a.npy");
  expect(stats).toMatchObject({ format: "npy", min: -2, max: 4, mean: 1, nanCount: 1, infinityCount: 1, elements: 6 });
  expect(stats.histogram.filter(({ count }) => count > 0)).toHaveLength(4);
  expect((await work.run("stats", "a.npy")).stdout).toMatch(/2 × 3, float32.*Mean +1\n/s);
  const { exit, checks, findings } = await work.json("validate", "a.npy");
  expect([exit, checks.find(({ code }) => code === "repetition").status]).toEqual([1, "skipped"]);
  expect(findings).toMatchObject([{ code: "non-finite-values", message: expect.stringContaining("1 NaN and") }]);
  expect(await work.run("show", "a.npy", "--at", "6")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no value 6"),
  });
});

test("integers are tokens, and keep their own values", async ({ work }) => {
  work.write("a.npy", npy("<i8", [5], BigInt64Array.from([SEPARATOR, ...HELLO_WORLD, -100, 2 ** 62].map(BigInt))));
  const shown = await work.json("show", "a.npy", "--tokenizer", "gpt2");
  expect(shown.values).toEqual([SEPARATOR, ...HELLO_WORLD, -100, "4611686018427387904"]);
  expect(shown.text).toMatch(/^<\|endoftext\|>Hello world/);
  const { findings } = await work.json("validate", "a.npy", "--tokenizer", "gpt2");
  expect(findings).toMatchObject([{ code: "id-out-of-range", tokenOffset: 3 }]);
});

test("a safetensors file's tensor is chosen by name", async ({ work }) => {
  work.write(
    "m.safetensors",
    safetensors({ ids: ["U16", [2], Uint16Array.from(HELLO_WORLD)], w: ["F32", [6], FLOATS] }),
  );
  const first = await work.run("show", "m.safetensors", "--tokenizer", "gpt2");
  expect([first.stdout, first.stderr]).toEqual(["Hello world\n", expect.stringContaining("ids, w")]);
  expect(await work.json("stats", "m.safetensors", "--tensor", "w")).toMatchObject({ tensor: "w", max: 4 });
  const missing = await work.run("show", "m.safetensors", "--tensor", "x");
  expect(missing).toMatchObject({ code: 2, stderr: expect.stringContaining('"ids", "w"') });
});

test("a headerless file is read as told, and a damaged shard is not taken for one", async ({ work }) => {
  work.write("a.dat", Buffer.concat([Buffer.from("abc"), Buffer.from(FLOATS.buffer)]));
  expect(await work.run("show", "a.dat")).toMatchObject({ code: 1, stderr: expect.stringContaining("--dtype") });
  const told = ["--dtype", "f32", "--offset", "3", "--shape"];
  expect((await work.json("show", "a.dat", ...told, "1,2")).values).toEqual([1.5, -2]);
  expect((await work.json("validate", "a.dat", ...told, "4,2")).findings[0].code).toBe("truncated");
  work.write("b.bin", shard(HELLO_WORLD, { magic: 7 }));
  expect((await work.json("validate", "b.bin", "--dtype", "uint16")).findings[0].code).toBe("bad-header");
});

test("a tensor that lies among shards is no part of them", async ({ work }) => {
  work.write("set/w.npy", npy("<f4", [6], FLOATS));
  expect((await work.json("stats", "set")).format).toBe("npy");
  work.write("set/a.bin", shard(HELLO_WORLD));
  expect((await work.json("stats", "set")).shards).toMatchObject([{ file: "a.bin" }]);
});

test("the range of 64-bit integers has every digit, and that of close floats enough", async ({ work }) => {
  work.write("a.npy", npy("<i8", [3], BigInt64Array.of(2n ** 63n - 1n, 2n ** 63n - 2n, -5n)));
  expect(await work.json("stats", "a.npy")).toMatchObject({ min: -5, max: "9223372036854775807" });
  expect((await work.run("stats", "a.npy")).stdout).toMatch(/Maximum +9223372036854775807\n +Mean +6\.\d+e\+18/);
  work.write("b.npy", npy("<f8", [2], Float64Array.of(1, 1.000_000_1)));
  const { stdout } = await work.run("stats", "b.npy");
  expect(stdout).toMatch(/Maximum +1\.0000001\n/);
  expect(stdout).not.toMatch(/ 1 to 1 /);
  work.write("c.npy", npy("<f8", [2], Float64Array.of(0.999_996, 1.000_003_5)));
  expect((await work.run("stats", "c.npy")).stdout).toMatch(/Maximum +1\.0000035\n/);
});

test("a type that the header overrules is noted", async ({ work }) => {
  work.write("a.bin", shard([SEPARATOR, ...HELLO_WORLD]));
  expect((await work.run("show", "a.bin", "--dtype", "float32")).stderr).toContain("states its own layout (uint16)");
  expect((await work.run("show", "a.bin", "--dtype", "uint16")).stderr).not.toContain("layout");
});
