import { cpSync, readdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { root, test } from "./run.ts";

const FIXTURES = join(root, "e2e/fixtures");

test.for([
  ["tokenizing", "job-v1/corpus", "tokenize --format megatron --shard-tokens 5 --on-bad-record skip"],
  ["converting", "job-v2/shards", "convert --format datatrove --tokenizer gpt2"],
])("a journal of format version 2 resumes %s", async ([unfinished, input, command], { work }) => {
  cpSync(join(FIXTURES, "job-v2", unfinished), work.path("out"), { recursive: true });
  cpSync(join(FIXTURES, input), work.path("in"), { recursive: true });
  for (const name of readdirSync(work.path("in"))) utimesSync(work.path(`in/${name}`), 1e9, 1e9);
  const journal = readFileSync(work.path("out/shardscope.unfinished"), "utf8");
  work.write("out/shardscope.unfinished", journal.replaceAll("/tmp/job/corpus", work.path("in")));

  const run = (out) => work.json(...command.split(" "), "in", "--resume", "--out", out);
  const [resumed, unbroken] = await Promise.all([run("out"), run("fresh")]);
  expect(resumed.shards).toEqual(unbroken.shards);
  expect(work.names("out")).toEqual(work.names("fresh"));
});
