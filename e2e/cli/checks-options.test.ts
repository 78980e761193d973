// What must not be reported, how the tokenizer is found, and the flags of validate.
import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { encode, joined, POLISH, seeded } from "./prose.ts";
import { SEPARATOR, shard, test } from "./run.ts";
import {
  DOCUMENTS,
  GPT2,
  HEALTHY,
  repeated,
  setOf,
  spoiled,
  TEXTS,
  train,
  VAL,
  VICTIM,
  VICTIM_IDS,
  validate,
  WIDE,
  writeSet,
} from "./sets.ts";

const POLISH_SET = setOf(encode(TEXTS, POLISH), [0]);

function cutEvery(tokens, ids) {
  const parts = Array.from({ length: Math.ceil(ids.length / tokens) }, (_, n) =>
    ids.slice(n * tokens, (n + 1) * tokens),
  );
  return Object.fromEntries(parts.map((part, number) => [number === 0 ? VAL : train(number), part]));
}

test.for([
  ["a healthy set", HEALTHY],
  ["a 32-bit set", Object.fromEntries(Object.entries(HEALTHY).map(([file, ids]) => [file, shard(ids, WIDE)]))],
  ["cutting inside documents, with train numbered from 1", cutEvery(25_000, joined(DOCUMENTS))],
  ["cutting shards shorter than a document", cutEvery(30, joined(DOCUMENTS.slice(0, 40)))],
  ["a last shard of one token", { ...HEALTHY, [train(3)]: [13] }],
  [
    "a trailing separator",
    setOf(
      DOCUMENTS.map((ids) => [...ids, SEPARATOR]),
      [],
    ),
  ],
])("%s is no fault", async ([, files], { work }) => {
  for (const flags of [GPT2, [], ["--quick"]]) {
    expect(await validate(work, files, "--strict", ...flags)).toMatchObject({ exit: 0, verdict: "ok", faults: [] });
  }
});

test("GPT-2's magic number goes with any 16-bit vocabulary", async ({ work }) => {
  const report = await validate(work, POLISH_SET, "--tokenizer", POLISH);
  expect([report.codes, report.check("tokenizer-mismatch").status]).toEqual([[], "passed"]);
});

test("with no tokenizer that fits, the checks that need one say so, and the others run", async ({ work }) => {
  const report = await validate(work, POLISH_SET);
  expect(report).toMatchObject({ exit: 0, tokenizer: null, faults: [] });
  for (const code of ["id-out-of-range", "vocab-exceeds-width", "tokenizer-mismatch", "spelled-out-separator"]) {
    expect(report.check(code)).toMatchObject({ status: "skipped", reason: expect.stringContaining("--tokenizer") });
  }
  expect(report.check("checksum-mismatch")).toMatchObject({
    status: "skipped",
    reason: expect.stringContaining("one valid id to another"),
  });
  const doubled = POLISH_SET[VICTIM].flatMap((id) => (id === 0 ? [0, 0] : id));
  expect((await validate(work, { ...POLISH_SET, [VICTIM]: doubled })).codes).toEqual(["empty-documents"]);
});

test("a tokenizer in the Hugging Face cache is guessed, and one beside the shards is trusted", async ({ work }) => {
  work.write("hub/models--acme--polish/refs/main", "abc123");
  work.write("hub/models--acme--polish/snapshots/abc123/tokenizer.json", readFileSync(POLISH));
  work.env.HF_HUB_CACHE = work.path("hub");
  const files = { ...POLISH_SET, [VICTIM]: POLISH_SET[VICTIM].with(9, 40_000) };
  const fault = { code: "id-out-of-range", file: VICTIM, tokenOffset: 9 };
  expect(await validate(work, files)).toMatchObject({
    exit: 0,
    tokenizer: "acme/polish",
    faults: [{ ...fault, severity: "warning" }],
  });
  expect(await validate(work, { ...files, "tokenizer.json": readFileSync(POLISH) })).toMatchObject({
    exit: 1,
    faults: [{ ...fault, severity: "error" }],
  });
});

test("--quick reads the tail of a large shard, and says what it left out", async ({ work }) => {
  const below = seeded(7);
  const body = joined(Array.from({ length: 10_000 }, () => DOCUMENTS[below(1000)]));
  const report = await validate(work, { [train(0)]: body.concat(repeated([0], 5000)) }, ...GPT2, "--quick");
  expect(report).toMatchObject({ sampled: true, faults: [{ code: "constant-run", tokenOffset: body.length }] });
  expect(report.check("duplicate-documents")).toMatchObject({
    status: "skipped",
    reason: expect.stringContaining("samples"),
  });
  const share = ((100 * 8 * 65_536) / (body.length + 5000)).toFixed(1);
  expect((await work.run("validate", "set", ...GPT2, "--quick")).stdout).toContain(`sampled (${share}% read)`);
});

test("--threshold moves a limit either way, and refuses what it does not know", async ({ work }) => {
  const leaky = { ...HEALTHY, [VAL]: joined([...DOCUMENTS.slice(0, 95), ...DOCUMENTS.slice(200, 205)]) };
  expect((await validate(work, leaky, "--threshold", "val-leak=0.04")).codes).toEqual(["val-leak"]);
  const moved = await validate(work, leaky, "--threshold", "val-leak=5%", "--threshold", "low-entropy=20");
  expect(moved.codes).toEqual(["low-entropy"]);
  expect(moved.thresholds).toContainEqual(expect.objectContaining({ name: "val-leak", value: 0.05, default: 0.01 }));
  for (const [bad, says] of [
    ["leak=1", "val-leak"],
    ["val-leak=2", "from 0 to 1"],
    ["val-leak", "a name and a number"],
  ]) {
    expect(await work.run("validate", "set", "--threshold", bad)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(says),
    });
  }
});

test("the result is the same on any number of threads", async ({ work }) => {
  const ids = [
    ...VICTIM_IDS,
    ...repeated([5, 6, 7], 900),
    ...joined(DOCUMENTS.slice(0, 250)),
    60_000,
    ...repeated([0], 5000),
  ];
  writeSet(work, spoiled(ids));
  const on = (threads) => work.json("validate", "set", ...GPT2, "--trainer", "modded-nanogpt", "--threads", threads);
  const alone = await on("1");
  expect(new Set(alone.findings.map(({ code }) => code)).size).toBeGreaterThanOrEqual(6);
  for (const threads of ["2", "7"]) expect(await on(threads)).toEqual(alone);
});

test("a share that --quick finds is said to be of its samples", async ({ work }) => {
  const text = `${"tick tock ".repeat(200)}${Array.from({ length: 300 }, (_, number) => number * 37).join(" ")}`;
  work.write("a.txt", Array.from({ length: 900 }, (_, number) => `${number} ${text}`).join("<|endoftext|>"));
  await work.json("tokenize", "a.txt", "--out", "set", "--val-every", "0");
  const { findings } = await work.json("validate", "set", "--quick");
  expect(findings.find(({ code }) => code === "repetition").message).toMatch(
    / of 524,288 tokens sampled from the shard /,
  );
});
