import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { searchCommand } from "../../main/presentation/command.ts";
import { HELLO_WORLD, jsonl, root, SEPARATOR, shard, test } from "./run.ts";

const GPT2 = ["--tokenizer", "gpt2"];
const SAMPLE = join(root, "resources/sample/sample.jsonl");

test("totals equal a count over the corpus, wherever tokens and shards were cut", async ({ work }) => {
  await work.json("tokenize", SAMPLE, "--out", "set", "--shard-tokens", "900");
  const lines = readFileSync(SAMPLE, "utf8").trim().split("\n");
  const corpus = lines.map((line) => JSON.parse(line).text).join("\0");
  for (const [text, flags] of [
    ["ighthou", ""],
    ["he l", ""],
    ["THE ", "i"],
    ["ż", ""],
  ]) {
    const expected = corpus.match(new RegExp(`(?=${text})`, `gu${flags}`))?.length;
    const found = await work.json("search", "set", text, "--limit", "2", ...(flags ? ["--ignore-case"] : []));
    expect(found, text).toMatchObject({ exit: 0, count: expected });
    expect(found.hits).toHaveLength(Math.min(2, expected));
  }
});

test("hits name their file and offset, and can be listed from a position", async ({ work }) => {
  work.write("set/x_val_000000.bin", shard([SEPARATOR, ...HELLO_WORLD, SEPARATOR, 15496]));
  work.write("set/x_train_000001.bin", shard([995, 995, SEPARATOR, ...HELLO_WORLD]));
  const hits = [
    { file: "x_val_000000.bin", tokenOffset: 1 },
    { file: "x_val_000000.bin", tokenOffset: 4 },
    { file: "x_train_000001.bin", tokenOffset: 3 },
  ];
  const search = (...args) => work.json("search", "set", ...args, ...GPT2);
  expect(await search("lo wo")).toMatchObject({ count: 3, hits });
  expect(await search("[15496, 995]", "--ids")).toMatchObject({ count: 3, hits });
  expect(await search("lo wo", "--from", "5")).toMatchObject({ count: 3, hits: hits.slice(2) });
  expect(await search("--id-range", "900-15496")).toMatchObject({ count: 7 });
  expect(await search("--kind", "special")).toMatchObject({ count: 3 });
  expect((await search("--length", "3", "--separator", "995")).count).toBe(3);
  expect(await search("--length", "4-9")).toMatchObject({ count: 1, hits: [{ tokenOffset: 3 }] });
  expect(await search("hello")).toEqual({ exit: 0, count: 0, hits: [] });
});

test("the command that the window copies runs in a shell, and its hits cannot steer the terminal", async ({ work }) => {
  const text = "-it's $HOME";
  work.write("in.jsonl", jsonl([`a\n\u001b[2J ${text.toUpperCase()} z`]));
  await work.json("tokenize", "in.jsonl", "--out", "my set");
  const source = { paths: ["my set"], tokenizer: "gpt2", separator: null };
  const command = searchCommand(source, { kind: "text", text, ignoreCase: true });
  const words = execFileSync("sh", ["-c", `printf '%s\\n' ${command}`], { encoding: "utf8" });
  const { stdout } = await work.run(...words.trimEnd().split("\n").slice(1));
  expect(stdout).toContain("a␊␛[2J -IT'S $HOME z\n1 hit.\n");
});

test("a search that cannot run says why", async ({ work }) => {
  work.write("a.bin", shard([SEPARATOR, ...HELLO_WORLD]));
  for (const [args, cause] of [
    [[], "nothing to find"],
    [[""], "nothing to find"],
    [["1,x", "--ids"], "not a list of ids"],
    [["--length", "9-1"], "a rising range such as"],
    [["a", "--limit", "100001"], "at most 100,000"],
  ]) {
    expect(await work.run("search", "a.bin", ...args)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(cause),
    });
  }
});
