// A mask goes with its document, into whichever file the new set's trainer reads.
import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { bare, datatrove, megatron } from "./format-files.ts";
import { encode, prose, seeded } from "./prose.ts";
import { SEPARATOR, test } from "./run.ts";
import { GPT2, writeSet } from "./sets.ts";

const below = seeded(5);
const TEXTS = encode(prose(12));
/** The seventh is longer than the blocks in which a shard is copied. */
const DOCUMENTS = TEXTS.map((ids, at) => [...(at === 6 ? Array(4000).fill(ids).flat() : ids), SEPARATOR]);
const MASKS = DOCUMENTS.map((ids) => ids.map(() => below(2)));
const LABELS = DOCUMENTS.map((ids, at) => ids.map((id, token) => (MASKS[at][token] ? id : -100)));
const kept = (rows) => rows.filter((_, at) => ![0, 3, 11].includes(at));

const SOURCES = {
  datatrove: { ...datatrove("chat", DOCUMENTS), "chat.ds.loss": Buffer.from(MASKS.flat()) },
  neox: {
    ...megatron("chat_text_document", DOCUMENTS),
    ...megatron("chat_label_document", LABELS, { Type: Int32Array }),
  },
  olmo: { "token_ids_0.npy": bare(DOCUMENTS.flat()), "labels_mask_0.npy": Buffer.from(MASKS.flat()) },
  rows: {
    "chat.jsonl": DOCUMENTS.map((input_ids, at) => `${JSON.stringify({ input_ids, labels: LABELS[at] })}\n`).join(""),
  },
};
const AS_DATATROVE = { "chat.ds": bare(kept(DOCUMENTS).flat()), "chat.ds.loss": Buffer.from(kept(MASKS).flat()) };
const AS_NEOX = megatron("chat_label_document", kept(LABELS), { Type: Int32Array });

test.for([
  ["datatrove", [], AS_DATATROVE],
  ["datatrove", ["--format", "megatron"], AS_NEOX],
  ["neox", [], AS_NEOX],
  ["neox", ["--format", "datatrove"], AS_DATATROVE],
  ["rows", ["--format", "datatrove"], AS_DATATROVE],
  ["olmo", [], { "token_ids_0.npy": AS_DATATROVE["chat.ds"], "labels_mask_0.npy": AS_DATATROVE["chat.ds.loss"] }],
])("%s %j keeps its masks", async ([source, flags, expected], { work }) => {
  writeSet(work, SOURCES[source]);
  const rules = ["--drop", "none", "--drop-documents", "0,3,11"];
  const report = await work.json("clean", "set", "--out", "out", ...GPT2, ...rules, ...flags);
  expect(report.notes.join()).not.toContain("left behind");
  for (const [name, bytes] of Object.entries(expected)) {
    expect(readFileSync(work.path(`out/${name}`)).equals(bytes), name).toBe(true);
  }
  const { findings, shards } = await work.json("validate", "out");
  expect([findings.filter(({ severity }) => severity === "error"), shards.length]).toEqual([[], 1]);
});

test("a separator that moves to the other end is trained on if the token beside it is", async ({ work }) => {
  const documents = TEXTS.slice(0, 2).map((ids) => [SEPARATOR, ...ids]);
  const masks = documents.map((ids, at) => ids.map((_, token) => Number(at === 0 ? token > 5 : token < 5)));
  writeSet(work, { "token_ids_0.npy": bare(documents.flat()), "labels_mask_0.npy": Buffer.from(masks.flat()) });
  await work.json("clean", "set", "--out", "out", ...GPT2, "--format", "datatrove");
  expect([...readFileSync(work.path("out/token_ids_0.ds.loss"))]).toEqual(
    masks.flatMap((it) => [...it.slice(1), it.at(-1)]),
  );
});

test("a mask that would be lost or changed is refused", async ({ work }) => {
  writeSet(work, SOURCES.datatrove);
  const lost = await work.run("clean", "set", "--out", "out", "--format", "llmc", "--dry-run");
  expect(lost).toMatchObject({ code: 2, stderr: expect.stringContaining("datatrove or megatron") });
  const rows = TEXTS.map((input_ids) => `${JSON.stringify({ input_ids, labels: [...input_ids.slice(1), -100] })}\n`);
  writeSet(work, { "shifted.jsonl": rows.join("") });
  const changed = await work.run("clean", "set", "--out", "out", "--format", "megatron");
  expect(changed).toMatchObject({ code: 2, stderr: expect.stringContaining("not its own ids") });
  expect(work.names(".")).not.toContain("out");
});
