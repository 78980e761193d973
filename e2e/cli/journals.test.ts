import { cpSync, readdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { expect } from "vitest";
import { root, test } from "./run.ts";

const FIXTURES = join(root, "e2e/fixtures");

const JOBS = [
  ["tokenizing", "job-v1/corpus", "tokenize --format megatron --shard-tokens 5 --on-bad-record skip"],
  ["converting", "job-v2/shards", "convert --format datatrove --tokenizer gpt2"],
];

/** A journal names its inputs by their whole paths, and from version 3 each line has a checksum. */
function moved(journal, folder) {
  const withChecksum = (_, entry) => `${entry},"crc32":"${crc32(entry).toString(16).padStart(8, "0")}"}`;
  return journal
    .replaceAll("/tmp/job/corpus", folder)
    .replace(/^(.*),"crc32":"\w{8}"}$/gm, (line, entry) => (entry.includes(folder) ? withChecksum(line, entry) : line));
}

test.for([2, 3].flatMap((version) => JOBS.map((job) => [version, ...job])))(
  "a journal of format version %i resumes %s",
  async ([version, unfinished, input, command], { work }) => {
    cpSync(join(FIXTURES, `job-v${version}`, unfinished), work.path("out"), { recursive: true });
    cpSync(join(FIXTURES, input), work.path("in"), { recursive: true });
    for (const name of readdirSync(work.path("in"))) utimesSync(work.path(`in/${name}`), 1e9, 1e9);
    const journal = readFileSync(work.path("out/shardscope.unfinished"), "utf8");
    work.write("out/shardscope.unfinished", moved(journal, work.path("in")));

    const run = (out) => work.json(...command.split(" "), "in", "--resume", "--out", out);
    const [resumed, unbroken] = await Promise.all([run("out"), run("fresh")]);
    expect(resumed.shards).toEqual(unbroken.shards);
    expect(work.names("out")).toEqual(work.names("fresh"));
  },
);
