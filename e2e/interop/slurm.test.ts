// `shardscope slurm` on a real Slurm.
import { chmodSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, beforeEach, expect, vi } from "vitest";
import { test as base, jsonl } from "../cli/run.ts";
import { SlurmCluster, whyNoSlurm } from "./slurm-cluster.ts";

const SLOWLY = { timeout: 120_000, interval: 5 };
const obstacle = await whyNoSlurm();
const slurm = obstacle ? undefined : new SlurmCluster();

beforeAll(() => slurm?.start());
beforeEach(({ skip }) => skip(obstacle !== undefined, obstacle));
afterEach(() => slurm?.clear());
afterAll(() => slurm?.stop());

const test = base.extend({
  work: ({ work }, use) => use(Object.assign(work, { env: slurm?.env })),
});

const numbered = (count, words = "") => Array.from({ length: count }, (_, number) => `Document ${number}.${words}`);
const queue = (format) => slurm.run("squeue", "--noheader", "--array", `--format=${format}`).split("\n").sort();

async function expectLikeOneJob(work, merged, out, ...job) {
  const one = await work.json("tokenize", ...job, "--out", "one");
  expect(merged).toMatchObject({ exit: 0, documents: one.documents, tokens: one.tokens });
  const counts = async (folder) => (await work.json("stats", folder, "--top", "1000")).topTokens;
  expect(await counts(out)).toEqual(await counts("one"));
  const { findings } = await work.json("validate", out);
  expect(findings.filter(({ severity }) => severity === "error")).toEqual([]);
}

test.for([`o $(u) 't' "%j" %a #`, "back\\slash %a $& 'x'"])(
  "--wait ends with one dataset in %j",
  async (out, { work }) => {
    const input = `it's "a" $HOME \`id\` 100%a.jsonl`;
    work.write(input, jsonl(numbered(500)));
    const job = ["slurm", input, "--out", out, "--tasks", "3", "--cpus-per-task", "1", "--wait"];
    const merged = await work.json(...job);
    expect(merged).toMatchObject({ submitted: [0, 1, 2], arrayJob: expect.stringMatching(/^\d+$/) });
    await expectLikeOneJob(work, merged, out, input);
    const logs = [`merge.${merged.mergeJob}.log`, ...[0, 1, 2].map((task) => `task-${task}.${merged.arrayJob}.log`)];
    expect(readdirSync(merged.logs).sort()).toEqual(logs);
    expect(await work.json(...job)).toMatchObject({ exit: 0, arrayJob: null, mergeJob: null, documents: 500 });
  },
);

test("resources reach Slurm, and what is queued is not submitted again", async ({ work }) => {
  work.write("a.jsonl", jsonl(numbered(50)));
  const resources = [
    "--partition",
    "other",
    "--account",
    "lab",
    "--time",
    "7",
    "--mem",
    "900M",
    "--cpus-per-task",
    "2",
  ];
  const job = ["slurm", "a.jsonl", "--out", "out", "--tasks", "3", ...resources];
  const first = await work.json(...job, "--sbatch=--hold");
  expect(queue("%i %P %a %l %m %C")).toEqual(
    [
      ...[0, 1, 2].map((task) => `${first.arrayJob}_${task} other lab 7:00 900M 2`),
      `${first.mergeJob} other lab 7:00 900M 1`,
    ].sort(),
  );
  expect(await work.json(...job)).toMatchObject({ arrayJob: null, mergeJob: first.mergeJob, alreadyQueued: [0, 1, 2] });

  slurm.run("scancel", `${first.arrayJob}_1`);
  const second = await work.json(...job);
  expect(second).toMatchObject({ submitted: [1], alreadyQueued: [0, 2] });
  expect(queue("%i")).not.toContain(first.mergeJob);
  slurm.run("scontrol", "release", first.arrayJob);
  const merged = await work.json(...job, "--wait");
  await expectLikeOneJob(work, merged, "out", "a.jsonl");
});

test("a task that is killed midway is named, and only it is submitted again, to go on", async ({ work }) => {
  work.write("a.jsonl", jsonl(numbered(30_000, " Some words to tokenize, again and again.".repeat(50))));
  const flags = ["a.jsonl", "--shard-tokens", "50000"];
  const job = ["slurm", ...flags, "--out", "out", "--tasks", "2", "--cpus-per-task", "1", "--wait"];
  const waiting = work.start(...job);
  const under = (folder) => (existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : []);
  const firstShard = () =>
    under(work.path("out/.shardscope-tasks"))
      .flatMap((folder) => under(join(folder, "running/1")))
      .map((run) => join(run, "data_train_000000.bin"))
      .find(existsSync);
  const shard = await vi.waitUntil(firstShard, SLOWLY);
  const task = queue("%i").find((id) => id.endsWith("_1"));
  // Slurm would turn KILL into a polite cancel. Nothing handles this one, so the task dies on the spot.
  slurm.run("scancel", "--batch", "--signal=USR2", task);
  expect(await waiting.ended).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/Task 1 failed: .*probably killed.*error\[unfinished\] Task 1 of 2 failed/s),
  });

  const { ino, mtimeMs } = statSync(shard);
  const merged = await work.json(...job);
  expect(merged.submitted).toEqual([1]);
  const kept = merged.shards.map(({ file }) => statSync(work.path(`out/${file}`)));
  expect(kept).toContainEqual(expect.objectContaining({ ino, mtimeMs }));
  await expectLikeOneJob(work, merged, "out", ...flags);
});

test("a task's own error ends the wait, and the merge's log names the task", async ({ work }) => {
  work.write("a.jsonl", `${jsonl(numbered(90))}{broken\n`);
  const job = ["slurm", "a.jsonl", "--out", "out", "--tasks", "2", "--wait"];
  expect(await work.run(...job)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/Task 1 failed: .*a\.jsonl, line 91: .*--on-bad-record skip.*task-1\.\d+\.log/),
  });
  await vi.waitUntil(() => queue("%i").join("") === "", { ...SLOWLY, interval: 200 });
  const log = readdirSync(work.path("out/.shardscope-logs")).find((name) => name.startsWith("merge"));
  expect(readFileSync(work.path(`out/.shardscope-logs/${log}`), "utf8")).toContain("task 1 of 2 has not finished");
  expect(await work.json(...job, "--on-bad-record", "skip")).toMatchObject({
    submitted: [1],
    documents: 90,
    skipped: 1,
  });
});

test("sbatch takes the printed script as it is, and its refusal is passed on", async ({ work }) => {
  work.write("a.txt", "One.\r\n\r\nTwo.\r\n\r\nThree.");
  const job = ["slurm", "a.txt", "--split-on", "\r\n\r\n", "--out", "out", "--tasks", "2"];
  const comment = `it's "a" \\ #1`;
  work.write("job.sh", (await work.run(...job, `--sbatch=--comment=${comment}`, "--print")).stdout);
  const id = slurm.run("sbatch", "--parsable", "--hold", `--chdir=${work.folder}`, work.path("job.sh"));
  expect(queue("%k")).toEqual([comment, comment]);
  slurm.run("scontrol", "release", id);
  await vi.waitUntil(() => queue("%i").join("") === "", { ...SLOWLY, interval: 200 });
  expect(await work.json("merge", "out")).toMatchObject({ documents: 3 });

  expect(await work.run(...job, "--out", "other", "--partition", "none")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/error\[scheduler\] sbatch failed: invalid partition/),
  });
});

test("the tasks wait for the user's dependency, and the merge for the tasks", async ({ work }) => {
  work.write("a.jsonl", jsonl(numbered(50)));
  const first = slurm.run("sbatch", "--parsable", "--hold", "--output=/dev/null", "--wrap=true");
  const job = ["slurm", "a.jsonl", "--out", "out", "--tasks", "2", `--sbatch=--depend=afterok:${first}`];
  const { arrayJob, mergeJob } = await work.json(...job);
  const waits = queue("%i %E");
  expect(waits).toContain(`${arrayJob}_0 afterok:${first}(unfulfilled)`);
  expect(waits).toContain(`${mergeJob} afterany:${arrayJob}_*(unfulfilled)`);
  slurm.run("scontrol", "release", first);
  await expectLikeOneJob(work, await work.json(...job, "--wait"), "out", "a.jsonl");
});

test("another cluster is named to squeue and scancel too", async ({ work }) => {
  // Slurm finds clusters through its accounting database. Here each command finds this one only when it is named.
  for (const name of ["sbatch", "squeue", "scancel"]) {
    const real = slurm.run("sh", "-c", `command -v ${name}`);
    const script = `#!/bin/sh
      for word; do shift; if [ "$word" = --clusters=far ]; then named=1; else set -- "$@" "$word"; fi; done
      [ "$named" ] || exit 1
      echo "CLUSTER: far"
      exec ${real} "$@"`;
    work.write(`bin/${name}`, script);
    chmodSync(work.path(`bin/${name}`), 0o755);
  }
  work.env = { ...work.env, PATH: `${work.path("bin")}:${process.env.PATH}` };
  work.write("a.jsonl", jsonl(numbered(50)));
  const job = ["slurm", "a.jsonl", "--out", "out", "--tasks", "2", "--sbatch=--clusters=far"];
  const { arrayJob, mergeJob } = await work.json(...job, "--sbatch=--hold");
  slurm.run("scancel", `${arrayJob}_1`);
  expect(await work.json(...job)).toMatchObject({ submitted: [1], alreadyQueued: [0] });
  expect(queue("%i")).not.toContain(mergeJob);
  slurm.run("scontrol", "release", arrayJob);
  expect(await work.json(...job, "--wait")).toMatchObject({ exit: 0, documents: 50 });
});
