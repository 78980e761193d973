// Comparing sets whose tokenizers differ or are unknown.
import { expect } from "vitest";
import { greetings, writeCharacterSet } from "../window/data.ts";
import { distance } from "./oracle.ts";
import { jsonl, shard, test } from "./run.ts";

const [PLAYS, ZOO] = ["to be or not to be ".repeat(40), "a zebra to be ".repeat(40)];
const codes = (text) => Array.from(text, (character) => character.charCodeAt(0));
const times = (text, character) => text.split(character).length - 1;

test("two tokenizers of one name are told apart, and tokens are matched by their text", async ({ work }) => {
  writeCharacterSet(work.path("plays"), PLAYS);
  writeCharacterSet(work.path("zoo"), ZOO);
  const result = await work.json("compare", "plays", "zoo");
  expect(result).toMatchObject({
    tokenizers: "different",
    distance: expect.closeTo(distance(codes(PLAYS), codes(ZOO)), 9),
  });
  expect(result.differences.map(({ text, countA, countB }) => [text, countA, countB]).sort()).toEqual(
    [...new Set(PLAYS + ZOO)].map((text) => [text, times(PLAYS, text), times(ZOO, text)]).sort(),
  );
  expect(result.differences).toContainEqual(expect.objectContaining({ text: "b", id: 1, idA: 1, idB: 2 }));
  expect(result.differences).toContainEqual(expect.objectContaining({ text: "z", id: 7, idA: null, idB: 7 }));
  expect((await work.run("compare", "plays", "zoo")).stderr).toContain("differ, though both are named meta.pkl");

  writeCharacterSet(work.path("more plays"), `${PLAYS}not`);
  expect((await work.run("compare", "plays", "more plays")).stderr).not.toContain("tokenizer");
});

test("--tokenizer reaches side B only if B names none", async ({ work }) => {
  work.write("a.bin", shard(greetings(3)));
  work.write("texts.jsonl", jsonl(["Hello world."]));
  await work.json("tokenize", "texts.jsonl", "--out", "made");
  writeCharacterSet(work.path("zoo"), ZOO);
  const matchOf = async (...args) => (await work.json("compare", ...args)).tokenizers;
  expect(await matchOf("a.bin", "zoo", "--tokenizer", "gpt2")).toBe("different");
  expect(await matchOf("zoo", "made", "--tokenizer", "zoo/meta.pkl")).toBe("different");
  expect(await matchOf("zoo", "a.bin", "--tokenizer", "zoo/meta.pkl")).toBe("same");
  expect(await matchOf("a.bin", "zoo", "--tokenizer", "gpt2", "--against-tokenizer", "gpt2")).toBe("same");
});

test("a side whose tokenizer is unknown is named, and its own tokens get no text", async ({ work }) => {
  writeCharacterSet(work.path("zoo"), ZOO);
  work.write("other/b.bin", shard([1, 1, 60_000, 60_001]));
  const { stdout, stderr } = await work.run("compare", "other", "zoo", "--json");
  expect(stderr).toContain("Side A's tokenizer is unknown");
  const texts = Object.fromEntries(JSON.parse(stdout).differences.map(({ id, text }) => [id, text]));
  expect(texts).toMatchObject({ 1: "a", 60000: null });
});
