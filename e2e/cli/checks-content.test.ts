// The checks that read a shard's tokens one by one.
import { expect } from "vitest";
import { encode, joined, POLISH, prose, seeded } from "./prose.ts";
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
} from "./sets.ts";

const SPACE = 220;
const inserted = (ids) => spoiled(VICTIM_IDS.toSpliced(5000, 0, ...ids));
/** Words that the prose lacks, so that a loop ends where it was put. */
const phrase = (period) =>
  encode([" Monday Tuesday Friday Sunday January March April June July August October Paris Rome"])[0].slice(0, period);

/** The ids as `Type`, under a header of another width that promises `count` tokens, or whatever fits. */
function mislabelled(Type, header, count = undefined) {
  const payload = Buffer.from(Type.from(VICTIM_IDS.slice(0, 20_000), Type === BigInt64Array ? BigInt : Number).buffer);
  return Buffer.concat([shard([], { ...header, count: count ?? payload.length / (header.Type ? 4 : 2) }), payload]);
}

test.for([
  ["32 under 16", Uint32Array, {}, 16, 32],
  ["64 under 16", BigInt64Array, {}, 16, 64],
  ["16 under 32", Uint16Array, WIDE, 32, 16],
  ["64 under 32", BigInt64Array, WIDE, 32, 64],
])(
  "ids of the wrong width, %s, are one finding and none of its symptoms",
  async ([, Type, header, stated, real], { work }) => {
    const files = { [VAL]: shard(HEALTHY[VAL], header), [VICTIM]: mislabelled(Type, header) };
    for (const flags of [GPT2, []]) {
      expect((await validate(work, files, ...flags)).faults).toMatchObject([
        {
          code: "wrong-width",
          severity: "error",
          file: VICTIM,
          expected: `${stated}-bit ids`,
          actual: `${real}-bit ids`,
        },
      ]);
    }
  },
);

test("the wrong width is named even when the header has the true count", async ({ work }) => {
  const report = await validate(work, spoiled(mislabelled(Uint32Array, {}, 20_000)), ...GPT2);
  expect(report.codes).toEqual(["wrong-width"]);
});

test("a vocabulary that 16 bits cannot hold is one error for the set, and one id fewer is none", async ({ work }) => {
  for (const [size, codes] of [
    [65_536, []],
    [65_537, ["vocab-exceeds-width"]],
  ]) {
    const vocab = Object.fromEntries(Array.from({ length: size }, (_, id) => [`w${id}`, id]));
    work.write(
      "words.json",
      JSON.stringify({
        version: "1.0",
        added_tokens: [],
        pre_tokenizer: { type: "Whitespace" },
        model: { type: "WordLevel", vocab, unk_token: "w0" },
      }),
    );
    const report = await validate(work, HEALTHY, "--tokenizer", "words.json");
    expect(report.faults.filter(({ severity }) => severity === "error").map(({ code }) => code)).toEqual(codes);
    if (codes.length > 0) expect(report.codes).toEqual(codes);
  }
});

test("a copied shard is an error that gives both places, and its documents are no second fault", async ({ work }) => {
  expect((await validate(work, { ...HEALTHY, [train(3)]: VICTIM_IDS }, ...GPT2)).faults).toMatchObject([
    { code: "duplicate-shard", file: train(3), tokens: VICTIM_IDS.length, other: { file: VICTIM, tokenOffset: 0 } },
  ]);
  const nearly = await validate(work, { ...HEALTHY, [train(3)]: VICTIM_IDS.with(777, 0) }, ...GPT2);
  expect(nearly.codes).toEqual(["duplicate-documents"]);
});

test.for([0, SPACE, SEPARATOR, 50_000])("a tail of id %i is a fault from 4,096 tokens up", async (id, { work }) => {
  const long = await validate(work, spoiled([...VICTIM_IDS, ...repeated([id], 4096)]), ...GPT2);
  expect(long.faults).toMatchObject([
    { code: "constant-run", severity: "warning", file: VICTIM, tokenOffset: VICTIM_IDS.length, tokens: 4096 },
  ]);
  const short = await validate(work, spoiled([...VICTIM_IDS, ...repeated([id], 4095)]), ...GPT2);
  expect(short.check("constant-run").status).toBe("passed");
});

test.for([1, 2, 7, 13])("a loop of period %i is found to the token", async (period, { work }) => {
  const loop = repeated(phrase(period), Math.ceil(500 / period));
  expect((await validate(work, inserted(loop), ...GPT2)).faults).toMatchObject([
    { code: "repetition", file: VICTIM, tokenOffset: 5000, tokens: loop.length },
  ]);
});

test("loops are a note up to 1% of a shard, and 31 repeats are no loop", async ({ work }) => {
  const most = Math.floor(VICTIM_IDS.length / 99);
  const severities = async (ids) =>
    (await validate(work, inserted(ids), ...GPT2)).of("repetition").map((it) => it.severity);
  expect(await severities(repeated(phrase(1), most))).toEqual(["note"]);
  expect(await severities(repeated(phrase(1), most + 1))).toEqual(["warning"]);
  expect(await severities(repeated(phrase(13), 31))).toEqual([]);
  expect(await severities(repeated(phrase(13), 32))).toEqual(["warning"]);
});

test("runs of whitespace are a note however many there are", async ({ work }) => {
  const report = await validate(work, inserted(repeated([SPACE], 3000)), ...GPT2);
  expect([report.codes, report.of("repetition")]).toMatchObject([[], [{ severity: "note", tokenOffset: 5000 }]]);
});

test("one id may be half of a shard, and no more", async ({ work }) => {
  const half = VICTIM_IDS.flatMap((id) => [id, 30]);
  expect((await validate(work, spoiled(half), ...GPT2)).check("low-entropy").status).toBe("passed");
  expect((await validate(work, spoiled([...half, 30]), ...GPT2)).faults).toMatchObject([
    { code: "low-entropy", file: VICTIM },
  ]);
});

test("seven ids have under 3 bits, and nine have more", async ({ work }) => {
  const [below, words] = [seeded(3), phrase(9)];
  const drawn = (ids) => spoiled(VICTIM_IDS.map(() => words[below(ids)]));
  expect((await validate(work, drawn(7), ...GPT2)).faults).toMatchObject([
    { code: "low-entropy", actual: "2.81 bits" },
  ]);
  expect((await validate(work, drawn(9), ...GPT2)).check("low-entropy").status).toBe("passed");
});

test("documents of nothing but one unknown token are one finding", async ({ work }) => {
  const report = await validate(work, spoiled(VICTIM_IDS.map((id) => (id === SEPARATOR ? id : 30))), ...GPT2);
  expect(report.codes).toEqual(["low-entropy"]);
});

test("the wrong tokenizer is one warning, and the ids that it lacks are one error", async ({ work }) => {
  const polish = setOf(encode(TEXTS, POLISH), [0]);
  expect((await validate(work, polish, ...GPT2)).faults).toMatchObject([
    { code: "tokenizer-mismatch", severity: "warning", message: expect.stringContaining("All 4 shards") },
  ]);
  expect((await validate(work, HEALTHY, "--tokenizer", POLISH)).codes).toEqual([
    "id-out-of-range",
    "tokenizer-mismatch",
  ]);
});

test("one shard from another tokenizer is found, whether or not the set's is named", async ({ work }) => {
  const foreign = spoiled(joined(encode(TEXTS.slice(400, 700), POLISH).slice(0, 150), [0]));
  for (const flags of [GPT2, []]) {
    expect((await validate(work, foreign, ...flags)).faults).toMatchObject([
      { code: "tokenizer-mismatch", file: VICTIM },
    ]);
  }
});

test("one bad shard in a hundred is not averaged away", async ({ work }) => {
  const parts = Array.from({ length: 100 }, (_, number) => joined(DOCUMENTS.slice(10 * number, 10 * number + 10)));
  parts[61].push(...repeated(phrase(3), 40));
  const report = await validate(work, Object.fromEntries(parts.map((ids, number) => [train(number), ids])), ...GPT2);
  expect(report.faults).toMatchObject([{ code: "repetition", file: train(61) }]);
  expect(report.shards.filter(({ verdict }) => verdict !== "ok")).toMatchObject([{ file: train(61) }]);
});

test("100 findings of a code are listed, and its check has the true total", async ({ work }) => {
  const files = DOCUMENTS.slice(0, 130).map((ids, number) => [train(number), [SEPARATOR, ...ids, 60_000]]);
  const report = await validate(work, Object.fromEntries(files), ...GPT2);
  expect([report.of("id-out-of-range").length, report.check("id-out-of-range").findings]).toEqual([100, 130]);
  expect(report.shards.filter(({ verdict }) => verdict === "error")).toHaveLength(130);
  expect((await work.run("validate", "set", ...GPT2)).stdout).toContain("and 30 more of id-out-of-range");
});

test("a shard or a stretch of other matter is a note", async ({ work }) => {
  const below = seeded(5);
  const figures = joined(
    encode(Array.from({ length: 400 }, () => Array.from({ length: 30 + below(60) }, () => below(10)).join(" "))),
  );
  const more = encode(prose(1500, 2));
  const parts = [0, 1, 2, 3, 4].map((number) => [
    train(3 + number),
    joined(more.slice(300 * number, 300 * number + 300)),
  ]);
  const large = { ...HEALTHY, ...Object.fromEntries(parts) };
  const plain = await validate(work, large, ...GPT2);
  expect([...plain.of("outlier-shard"), ...plain.of("drift")]).toEqual([]);

  const apart = await validate(work, { ...large, [VICTIM]: figures }, ...GPT2);
  expect([apart.codes, apart.of("outlier-shard")]).toMatchObject([[], [{ severity: "note", file: VICTIM }]]);

  const before = joined(DOCUMENTS);
  const inside = await validate(work, { [train(0)]: [...before, ...figures, ...joined(more)] }, ...GPT2);
  const [{ severity, tokenOffset, tokens }] = inside.of("drift");
  expect([severity, tokenOffset < before.length + figures.length, tokenOffset + tokens > before.length]).toEqual([
    "note",
    true,
    true,
  ]);
});
