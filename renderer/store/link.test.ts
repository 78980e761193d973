import fc from "fast-check";
import { expect, test } from "vitest";
import { DESKTOP_LINK } from "../../main/presentation/link.ts";
import { DTYPES } from "../../main/presentation/reading.ts";
import { encodePlace } from "./link.ts";
import { parseLink } from "./parse-link.ts";
import { firstSpot, selectionOf } from "./place.ts";

const text = fc
  .string({
    unit: fc.oneof(fc.constantFrom(..."&=#?%+ /.'\n"), fc.string({ unit: "binary", maxLength: 1 })),
    minLength: 1,
  })
  .filter(Boolean);
const count = fc.integer({ min: 0, max: 2 ** 48 });
const range = fc.tuple(fc.nat(), fc.nat()).map((ends) => ends.sort((a, b) => a - b));
const record = (fields) => fc.record(fields, { noNullPrototype: true });
const is = fc.constant;

const source = fc.record(
  {
    paths: fc.array(text, { minLength: 1, maxLength: 3 }),
    tokenizer: fc.option(text),
    separator: fc.option(text),
    readAs: record({
      dtype: fc.constantFrom(...DTYPES),
      offset: count,
      shape: fc.array(fc.nat(), { minLength: 1, maxLength: 3 }),
      tensor: text,
    }),
  },
  { requiredKeys: ["paths", "tokenizer", "separator"], noNullPrototype: true },
);
const query = fc.oneof(
  record({ kind: is("text"), text, ignoreCase: fc.boolean() }),
  record({ kind: is("ids"), ids: fc.array(fc.integer(), { minLength: 1 }) }),
  range.map(([first, last]) => ({ kind: "id-range", first, last })),
  range.map(([shortest, longest]) => ({ kind: "documents", shortest, longest })),
  is({ kind: "of-kind", tokenKind: "cjk" }),
);
const side = record({
  among: fc.option(is("1x2y")),
  other: fc.option(source),
  shards: fc.option(fc.subarray([0, 1, 2, 3, 7, 8, 20])),
});
const vocabulary = record({
  filter: text,
  kind: fc.option(is("digits")),
  ids: fc.option(range),
  occurs: fc.option(fc.boolean()),
  sort: fc.constantFrom("id", "count", "text"),
  descending: fc.boolean(),
});
const selection = fc.tuple(count, fc.nat()).map(([at, length]) => selectionOf(at, length));
const filter = record({
  flags: fc.subarray(["leak", "loop"]),
  pattern: fc.option(text),
  minTokens: fc.option(count),
  maxTokens: fc.option(count),
  range: fc.option(range),
  numbers: fc.array(fc.nat()),
  sample: fc.option(is(0.015)),
  source: fc.option(text),
  seed: count,
});
const flagging = record({
  similarity: fc.constantFrom(0.8, 0.55),
  benchmarks: fc.array(text),
  textField: text,
  against: fc.array(text),
});
const documents = record({ filter, flagging, sort: fc.constantFrom("document", "tokens"), descending: fc.boolean() });
const training = record({
  run: record({
    trainer: fc.option(is("olmo-core")),
    settings: fc.dictionary(fc.constantFrom("seq-len", "n_layer"), text, { noNullPrototype: true }),
    log: fc.option(record({ paths: fc.array(text, { minLength: 1 }), metric: fc.option(text) })),
  }),
  step: fc.option(count),
  row: fc.option(record({ microStep: fc.nat(99), rank: fc.nat(999), row: fc.nat(99) })),
  order: record({ key: fc.constantFrom("oddness", "slot"), descending: fc.boolean() }),
});
const spot = fc.oneof(
  record({ view: is("training"), training }),
  record({ view: is("documents"), documents, document: fc.option(count) }),
  record({ view: is("browse"), top: count, selection: fc.option(selection), query: fc.option(query) }),
  record({ view: is("tokens"), tokenPane: is("vocabulary"), vocabulary }),
  record({ view: is("tokens"), tokenPane: is("compare"), sides: fc.option(record({ a: side, b: side })) }),
  record({ view: is("checks"), findingCode: fc.option(text) }),
  record({ view: is("memory"), memoryPane: fc.constantFrom("pages", "experiment") }),
  record({ view: is("values"), file: text, tensor: fc.option(text), element: fc.option(count) }),
);

test("any place comes back from its link, which has no character that a chat would end it at", () => {
  const property = fc.property(
    source,
    spot,
    fc.constantFrom(DESKTOP_LINK, "http://127.0.0.1:7433/#"),
    (source, shown, start) => {
      const place = { source, spot: { ...firstSpot(), ...shown } };
      expect(encodePlace(place)).toMatch(/^[\w%&=/.~-]+[^.]$/);
      expect(parseLink(` ${start}${encodePlace(place)}\n`)).toEqual({ ok: true, value: place });
    },
  );
  fc.assert(property, { seed: 15, numRuns: 500 });
});

test("a link as the guide spells it opens, whatever else it holds", () => {
  const link = "shardscope://open?path=/data/web&tokenizer=gpt2&view=browse&at=1200&count=3&find=the%20light&later=1";
  expect(parseLink(link).value).toMatchObject({
    source: { paths: ["/data/web"], tokenizer: "gpt2", separator: null },
    spot: {
      view: "browse",
      top: 1200,
      selection: selectionOf(1200, 3),
      query: { text: "the light", ignoreCase: false },
    },
  });
});

test.each([
  ["/data/web", "not a link"],
  ["http://127.0.0.1:7433/#token=6f1c", "not a link"],
  ["shardscope://open?view=browse", "not a link"],
  ["shardscope://open?path=/a&view=browse&at=-4", '"at" cannot be "-4"'],
  ["shardscope://open?path=/a&dtype=complex", '"dtype"'],
  ["shardscope://open?path=/a&view=tokens&a=0-99999999999", '"a"'],
])("%s is refused with the cause", (link, cause) => {
  expect(parseLink(link).failure.message).toContain(cause);
});
