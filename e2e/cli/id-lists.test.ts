// JSONL of ids, and llama2.c's tokenizer file.
import { expect } from "vitest";
import { encode, prose } from "./prose.ts";
import { jsonl, test } from "./run.ts";

const TEXTS = prose(30);
const ROWS = encode(TEXTS).map((ids) => [...ids, 50256]);
const line = (input_ids, more = {}) => `${JSON.stringify({ id: "x", input_ids, ...more })}\r\n`;
const lines = (rows) => rows.map((ids) => line(ids)).join("");
const faults = async (work, path) =>
  (await work.json("validate", path)).findings.map(({ code, message }) => `${code}: ${message}`);

test("JSONL of ids is a dataset, whatever its name, and a corpus beside shards is not", async ({ work }) => {
  work.write("set/validation.jsonl", `\ufeff${lines(ROWS.slice(0, 3))}\n`);
  work.write("set/train.json", lines(ROWS.slice(3)).trimEnd());
  expect(await work.json("stats", "set")).toMatchObject({ format: "jsonl", documents: 30, tokens: ROWS.flat().length });
  expect((await work.json("show", "set", "--document", "4")).text).toBe(`${TEXTS[4]}<|endoftext|>`);
  expect(await faults(work, "set")).toEqual([]);
  await work.json("convert", "set", "--format", "megatron", "--out", "m");
  work.write("m/corpus.jsonl", jsonl(TEXTS));
  expect(await work.json("stats", "m")).toMatchObject({ exit: 0, format: "megatron", documents: 30 });
});

test.for([
  ["a last line that was cut", '{"input_ids": [1, 2', /^truncated: .*line 31/],
  ["a line that is not JSON", `{oops}\n${line([1])}`, /^corrupt-frame: line 31 is damaged/],
  ["a fraction", line([1, 2.5]), /^corrupt-frame: line 31 .*32-bit integer/],
  ["a record without ids", line(null), /^null-values: .*1 null row/],
])("%s is reported", async ([, ending, fault], { work }) => {
  work.write("a.jsonl", lines(ROWS) + ending);
  expect(await faults(work, "a.jsonl")).toContainEqual(expect.stringMatching(fault));
});

test("its masks are read and checked", async ({ work }) => {
  const masked = (ids, length = ids.length) =>
    line(ids, { attention_mask: Array(length).fill(1), labels: ids.map(() => -100) });
  work.write("a.jsonl", ROWS.map((ids) => masked(ids)).join(""));
  expect(await faults(work, "a.jsonl")).toEqual([expect.stringMatching(/^loss-mask/)]);
  work.write("a.jsonl", masked(ROWS[0]) + masked(ROWS[1], 3));
  expect(await faults(work, "a.jsonl")).toContainEqual(expect.stringMatching(/^uneven-columns: in line 2/));
});

test("llama2.c's tokenizer.bin decodes the shards beside it, and is not one of them", async ({ work }) => {
  const words = (...numbers) => Buffer.from(Uint32Array.from(numbers).buffer);
  const tokens = ["<unk>", "\n<s>\n", "\n</s>\n", "<0x0A>", " Once", " upon"].map((token) => Buffer.from(token));
  work.write(
    "tok/tokenizer.bin",
    Buffer.concat([words(6), ...tokens.flatMap((token) => [words(0, token.length), token])]),
  );
  work.write("tok/data00.bin", Buffer.from(Uint16Array.from([1, 4, 5, 3, 1, 4, 4, 5]).buffer));
  expect(await work.json("show", "tok", "--dtype", "uint16")).toMatchObject({
    text: "<s> Once upon\n<s> Once Once upon",
  });
  await work.json("convert", "tok", "--dtype", "uint16", "--format", "llmc", "--out", "copy");
  expect(await work.json("show", "copy", "--document", "1")).toMatchObject({ text: "<s> Once Once upon" });
});
