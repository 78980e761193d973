import { existsSync, readdirSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { jsonl, root, shard, test } from "./run.ts";
import { npy } from "./tensor-files.ts";

const ARCHIVE = ["--format", "stream", "--compress"];
const filesOf = (folder) => readdirSync(folder).map((name) => [name, readFileSync(join(folder, name)).toString("hex")]);
const ids = (count) =>
  Array.from({ length: count }, (_, at) => (at % 997 === 0 ? 50256 : (at * at + (at >> 7)) % 49_999));

function frameOffsets(bytes) {
  const offsets = [];
  for (let at = 0; at < bytes.length; at += 4 + bytes.readUInt32LE(at)) offsets.push(at);
  return offsets;
}

test("an archive reads as its shards do, and converts back to the same bytes", async ({ work }) => {
  work.write("a.jsonl", jsonl(Array.from({ length: 300 }, (_, n) => `Document ${n}: ${"żółw ".repeat(n % 17)}end.`)));
  const tokenizer = join(root, "e2e/fixtures/polish_bpe_32k.json");
  const made = await work.json(
    "tokenize",
    "a.jsonl",
    "--out",
    "shards",
    "--shard-tokens",
    "2000",
    "--tokenizer",
    tokenizer,
  );
  const read = async (folder, ...flags) => {
    const { format, shards, ...stats } = await work.json("stats", folder, "--no-cache", ...flags);
    return [
      stats,
      shards.map(({ file, ...figures }) => figures),
      await work.json("show", folder, "--at", "1900", "--count", "900", ...flags),
    ];
  };
  const expected = await read("shards");
  expect(await read("shards", "--no-mmap", "--chunk-elements", "77", "--max-chunks", "1")).toEqual(expected);
  for (const [name, flags] of Object.entries({ packed: ARCHIVE, plain: ["--format", "stream", "--preset", "fast"] })) {
    const report = await work.json("convert", "shards", "--out", name, ...flags);
    expect(report).toMatchObject({ exit: 0, tokens: made.tokens, documents: 300, compressed: name === "packed" });
    expect(await read(name)).toEqual(expected);
    const { exit, checks } = await work.json("validate", name, "--no-mmap");
    expect([exit, checks.find(({ code }) => code === "checksum-mismatch").status]).toEqual([0, "passed"]);
    await work.json("convert", name, "--format", "llmc", "--out", `${name}-back`);
    expect(filesOf(work.path(`${name}-back`))).toEqual(filesOf(work.path("shards")));
  }
});

test("any tensor comes back as its original, and integers become llm.c shards only without loss", async ({ work }) => {
  const floats = npy("<f8", [2, 2], Float64Array.of(1, 2, 3, Number.NaN));
  work.write("in/w.npy", floats);
  await work.json("convert", "in", "--out", "packed", ...ARCHIVE);
  expect(await work.json("stats", "packed")).toMatchObject({ shape: [2, 2], dtype: "float64", mean: 2 });
  expect((await work.json("validate", "packed")).findings).toMatchObject([{ code: "non-finite-values" }]);
  await work.json("convert", "packed", "--format", "original", "--out", "back");
  expect(readFileSync(work.path("back/w.npy"))).toEqual(floats);

  work.write("ids.npy", npy("<i2", [3], Int16Array.of(1, 2, 3)));
  work.write("labels.npy", npy("<i2", [3], Int16Array.of(1, -100, 3)));
  await work.json("convert", "ids.npy", "--format", "llmc", "--out", "ids");
  expect(readFileSync(work.path("ids/ids.bin"))).toEqual(shard([1, 2, 3]));
  for (const file of ["labels.npy", "in"]) {
    expect((await work.run("convert", file, "--format", "llmc", "--out", "lost")).code).toBe(2);
    expect(existsSync(work.path("lost"))).toBe(false);
  }
});

test("damage in a stream is an error with its offset", async ({ work }) => {
  work.write("in/a.bin", shard(ids(1_400_000)));
  await work.json("convert", "in", "--out", "out", "--format", "stream", "--preset", "low-memory");
  const bytes = readFileSync(work.path("out/a.stream"));
  const [, , second, third] = frameOffsets(bytes);
  bytes[second + 500] ^= 1;
  work.write("out/a.stream", bytes);
  const message = expect.stringContaining(`byte ${second} `);
  const { exit, findings } = await work.json("validate", "out");
  expect([exit, findings]).toMatchObject([1, [{ code: "corrupt-frame", tokenOffset: 2 ** 19, message }]]);
  for (const args of [["stats"], ["show", "--at", "600000"], ["convert", "--format", "llmc", "--out", "back"]]) {
    expect(await work.run(...args, "out")).toMatchObject({ code: 1, stdout: "", stderr: message });
  }
  expect(existsSync(work.path("back"))).toBe(false);
  expect((await work.json("show", "out", "--at", "1300000", "--count", "5")).values).toEqual(ids(1_300_005).slice(-5));

  truncateSync(work.path("out/a.stream"), third + 9);
  const cut = (await work.json("validate", "out")).findings.find(({ code }) => code === "truncated");
  expect(cut.message).toContain(`byte ${third} `);
});

test("nothing is overwritten unasked, inputs never, and a changed shard is not archived", async ({ work }) => {
  work.write("a.jsonl", jsonl(["One.", "Two."]));
  await work.json("tokenize", "a.jsonl", "--out", "in");
  work.write("out/data_val_000000.stream", "mine");
  const convert = (out, ...flags) => work.run("convert", "in", "--out", out, ...ARCHIVE, ...flags);
  expect((await convert("out")).stderr).toContain("output-exists");
  expect((await convert("in", "--overwrite")).stderr).toContain("inputs are never changed");
  expect((await convert("out", "--overwrite")).code).toBe(0);
  const before = filesOf(work.path("out"));
  work.write("in/data_train_000000.bin", shard(work.ids("in/data_train_000000.bin").reverse()));
  expect(await convert("out", "--overwrite")).toMatchObject({ code: 1, stderr: expect.stringContaining("CRC-32") });
  expect(filesOf(work.path("out"))).toEqual(before);
});

test.runIf(process.platform === "linux")(
  "low-memory keeps its limit, with frames larger than that",
  async ({ work }) => {
    work.write("a.bin", shard([], { count: 2 ** 27 }));
    truncateSync(work.path("a.bin"), 1024 + 2 ** 28);
    await work.json("convert", "a.bin", "--out", "large", ...ARCHIVE, "--preset", "fast");
    // The process reports its own peak on exit, because sampling could miss it.
    work.write("peak.cjs", 'process.on("exit", () => console.error("peak", process.resourceUsage().maxRSS));');
    work.env = { NODE_OPTIONS: "--require ./peak.cjs" };
    for (const input of ["a.bin", "large"]) {
      const flags = ["--format", "stream", "--preset", "low-memory", "--overwrite"];
      const { code, stderr } = await work.run("convert", input, "--out", "small", ...flags);
      expect(code).toBe(0);
      expect(Number(/peak (\d+)/.exec(stderr)[1]) * 1024).toBeLessThan(128e6);
    }
  },
);

test.for(["compressed", "plain"])("a %s stream of format version 1 opens whole", async (kind, { work }) => {
  const folder = join(root, "e2e/fixtures/stream-v1", kind);
  expect((await work.json("show", folder)).text).toBe("<|endoftext|>A first document.<|endoftext|>Drugi: żółw.");
  await work.json("convert", folder, "--format", "original", "--out", "back");
  const shards = (folder) => filesOf(folder).filter(([name]) => name.endsWith(".bin"));
  expect(shards(work.path("back"))).toEqual(shards(join(root, "e2e/fixtures/manifest-v1")));
});
