// The checks of separators, and of the documents between them.
import { describe, expect } from "vitest";
import { megatron } from "./format-files.ts";
import { encode, joined } from "./prose.ts";
import { SEPARATOR, test } from "./run.ts";
import {
  DOCUMENTS,
  GPT2,
  HEALTHY,
  setOf,
  spoiled,
  TEXTS,
  train,
  VAL,
  VICTIM,
  VICTIM_DOCUMENTS,
  VICTIM_IDS,
  validate,
} from "./sets.ts";

const [MARKER] = encode(["<|endoftext|>"]);
/** The shard under test, with its last `count` documents changed. */
const changing = (count, change) =>
  VICTIM_DOCUMENTS.map((ids, index) => (index < 300 - count ? ids : change(ids, index)));

describe.for([
  ["leading", joined],
  ["trailing", (documents) => documents.flatMap((ids) => [...ids, SEPARATOR])],
])("with %s separators", ([, join]) => {
  const others = {
    [VAL]: join(DOCUMENTS.slice(0, 100)),
    [train(0)]: join(DOCUMENTS.slice(100, 400)),
    [train(2)]: join(DOCUMENTS.slice(700)),
  };
  const withVictim = (documents) => ({ ...others, [VICTIM]: join(documents) });

  test.for([
    ["empty-documents", 3, () => [], ["note"]],
    ["duplicate-documents", 15, (_, index) => DOCUMENTS[index - 100], ["note"]],
    ["length-spike", 30, (ids) => ids.slice(0, 32), []],
  ])("%s allows %i of 300 documents, and no more", async ([code, most, change, below], { work }) => {
    const spoil = (count) => withVictim([...changing(count, change).slice(1), VICTIM_DOCUMENTS[0]]);
    const within = await validate(work, spoil(most), ...GPT2);
    expect([within.codes, within.of(code).map(({ severity }) => severity)]).toEqual([[], below]);
    const over = await validate(work, spoil(most + 1), ...GPT2);
    expect(over.faults).toMatchObject([
      { code, severity: "warning", file: VICTIM, message: expect.stringContaining(`${most + 1} of the shard's 300`) },
    ]);
  });

  test("one validation document in 100 may be in train, and two may not", async ({ work }) => {
    const leaking = (count) => withVictim(changing(count, (_, index) => DOCUMENTS[index - 250]));
    const one = await validate(work, leaking(1), ...GPT2);
    expect([one.codes, one.of("val-leak")[0].severity]).toEqual([[], "note"]);

    const files = leaking(2);
    const { faults } = await validate(work, files, ...GPT2);
    expect(faults).toMatchObject([{ code: "val-leak", file: VAL, actual: "2.00%", other: { file: VICTIM } }]);
    const [{ tokenOffset, tokens, other }] = faults;
    const leaked = files[VAL].slice(tokenOffset, tokenOffset + tokens);
    expect(DOCUMENTS.slice(48, 50)).toContainEqual(leaked);
    expect(files[VICTIM].slice(other.tokenOffset, other.tokenOffset + tokens)).toEqual(leaked);
  });
});

test("shares of documents are judged from 100 up, and leaks from 20 unless most tokens leak", async ({ work }) => {
  const cut = (count) => ({ [train(0)]: joined(DOCUMENTS.slice(0, count).map((ids) => ids.slice(0, 32))) });
  const few = await validate(work, cut(99), ...GPT2);
  expect([few.codes, few.check("length-spike").status]).toEqual([[], "skipped"]);
  expect((await validate(work, cut(100), ...GPT2)).codes).toEqual(["length-spike"]);

  const leak = (count) => ({ ...HEALTHY, [VAL]: joined(DOCUMENTS.slice(103 - count, 103)) });
  expect((await validate(work, leak(19), ...GPT2)).codes).toEqual([]);
  expect((await validate(work, leak(20), ...GPT2)).codes).toEqual(["val-leak"]);
  const whole = await validate(work, { ...HEALTHY, [VAL]: joined(DOCUMENTS.slice(100, 110)) }, ...GPT2);
  expect(whole.codes).toEqual(["val-leak"]);
});

test("a span of 64 tokens that train shares with validation is a note, and one of 63 is nothing", async ({ work }) => {
  const source = DOCUMENTS.slice(0, 100).find((ids) => ids.length > 100);
  const sharing = (tokens) => spoiled(VICTIM_IDS.toSpliced(5000, 0, 0, ...source.slice(10, 10 + tokens), 0));
  expect((await validate(work, sharing(64), ...GPT2)).of("val-leak")).toMatchObject([{ severity: "note", tokens: 64 }]);
  expect((await validate(work, sharing(63), ...GPT2)).of("val-leak")).toEqual([]);
});

test("validation copied from a train shard is both a copy and a leak", async ({ work }) => {
  const report = await validate(work, { ...HEALTHY, [VAL]: VICTIM_IDS }, ...GPT2);
  expect(report.codes).toEqual(["duplicate-shard", "val-leak"]);
});

test.for([
  ["no-separators", []],
  ["empty-documents", [SEPARATOR, SEPARATOR]],
  ["spelled-out-separator", MARKER],
])("%s is one finding, be it in every shard or in one", async ([code, separator], { work }) => {
  const everywhere = await validate(work, setOf(DOCUMENTS, separator), ...GPT2);
  expect([everywhere.codes, ...everywhere.shards.map(({ verdict }) => verdict)]).toEqual([
    [code],
    ...Array(4).fill("warning"),
  ]);
  const once = await validate(work, spoiled(joined(VICTIM_DOCUMENTS, separator)), ...GPT2);
  expect(once.faults).toMatchObject([{ code, file: VICTIM }]);
});

test.for(["<|endoftext|>", " <|endoftext|> ", "\n<|endoftext|>\n"])(
  "%j is found in running text, where its ends merge with their neighbours",
  async (marker, { work }) => {
    const report = await validate(work, { [train(0)]: encode([TEXTS.slice(0, 150).join(marker)])[0] }, ...GPT2);
    expect(report.faults).toMatchObject([
      { code: "spelled-out-separator", message: expect.stringContaining("149 of") },
    ]);
  },
);

test("documents may mention the separator, up to 1% of them", async ({ work }) => {
  const mentioning = (count) => spoiled(joined(changing(count, (ids) => [...ids, ...MARKER])));
  const few = await validate(work, mentioning(3), ...GPT2);
  expect([few.codes, few.of("spelled-out-separator")]).toMatchObject([[], [{ severity: "note" }]]);
  expect((await validate(work, mentioning(4), ...GPT2)).codes).toEqual(["spelled-out-separator"]);
});

test("with an index, the share of spelled-out separators is of the same total as without one", async ({ work }) => {
  const documents = DOCUMENTS.map((ids, at) => [...ids, ...(at < 11 ? MARKER : []), SEPARATOR]);
  const { faults } = await validate(work, megatron("web", documents), ...GPT2);
  expect(faults).toMatchObject([
    { code: "spelled-out-separator", message: expect.stringContaining("11 of the shard's 1,011 separators") },
  ]);
});
