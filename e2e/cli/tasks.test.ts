// `tokenize --task`, `merge`, and what `slurm` does without a Slurm.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, renameSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, vi } from "vitest";
import { jsonl, LACKS_SIGNALS, root, test } from "./run.ts";

const JOB = ["tokenize", "a.jsonl", "--out", "out"];
const numbered = (count, words = "") => Array.from({ length: count }, (_, number) => `Document ${number}.${words}`);
const failure = (pattern) => ({ code: 2, stderr: expect.stringMatching(pattern) });

function filesUnder(folder, ending) {
  if (!existsSync(folder)) return [];
  try {
    return readdirSync(folder, { recursive: true })
      .filter((name) => name.endsWith(ending))
      .map((name) => join(folder, name));
  } catch {
    // A running task renamed a folder.
    return [];
  }
}

const inodes = (paths) => paths.map((path) => statSync(path).ino).sort();

async function errorsIn(work) {
  const { findings } = await work.json("validate", "out");
  return findings.filter((finding) => finding.severity === "error");
}

test("tasks that start at once make one dataset, and the merge only renames train shards", async ({ work }) => {
  work.write("a.jsonl", jsonl(numbered(400)));
  const tokenizer = join(root, "e2e/fixtures/polish_bpe_32k.json");
  const flags = ["--shard-tokens", "300", "--val-every", "50", "--tokenizer", tokenizer];
  const tasks = await Promise.all([0, 1, 2].map((index) => work.json(...JOB, ...flags, "--task", `${index}/3`)));
  for (const { documents } of tasks) expect(Math.abs(documents - 133)).toBeLessThan(5);
  expect(await errorsIn(work)).toMatchObject([{ code: "unfinished", hint: expect.stringContaining("merge") }]);

  const train = (paths) => inodes(paths.filter((path) => path.includes("_train_")));
  const written = train(filesUnder(work.path("out"), ".bin"));
  const [merged, one] = [await work.json("merge", "out"), await work.json(...JOB, ...flags, "--out", "one")];
  expect(merged).toMatchObject({
    exit: 0,
    documents: 400,
    tokens: one.tokens,
    tokenizer: { name: one.tokenizer.name },
  });
  expect(train(filesUnder(work.path("out"), ".bin"))).toEqual(written);
  expect(work.names("out").filter((name) => !name.includes("_train_"))).toEqual([
    "data_val_000000.bin",
    "shardscope.json",
    "shardscope.tokenizer.json",
  ]);
  expect(await errorsIn(work)).toEqual([]);
  expect((await work.json("show", "out", "--document", "399")).text).toContain("Document 399.");
  expect(await work.json("source", "out", "--document", "399")).toMatchObject({ line: 400 });

  expect((await work.json("merge", "out")).shards).toEqual(merged.shards);
  expect(await work.json(...JOB, ...flags, "--task", "1/3")).toMatchObject({ exit: 0, alreadyDone: true });
});

test("merge and validate name the tasks that have not finished", async ({ work }) => {
  expect(await work.run("merge", "out")).toMatchObject(failure(/no task has begun here/));
  work.write("a.jsonl", jsonl(numbered(2)));
  expect(await work.json(...JOB, "--task", "1/6")).toMatchObject({ exit: 0, documents: 0, shards: [] });
  const named = /error\[unfinished\].*5 of 6 tasks have not finished: 0, 2-5\..*--task 0\/6/s;
  expect(await work.run("merge", "out")).toMatchObject(failure(named));
  expect(await errorsIn(work)).toMatchObject([{ code: "unfinished", message: expect.stringContaining("0, 2-5") }]);
  expect(await work.run(...JOB, "--task", "1/6")).toMatchObject({ code: 0, stdout: expect.stringMatching(/already/) });
});

test("another job is refused, unless it overwrites", async ({ work }) => {
  work.write("a.jsonl", jsonl(numbered(9)));
  work.write("b.jsonl", jsonl(numbered(1)));
  await work.json(...JOB, "--task", "0/2");
  for (const [flags, pattern] of [
    [["--task", "1/3"], /--tasks was 2 and is now 3/],
    [["--task", "1/2", "--val-every", "3"], /--val-every was 200 and is now 3/],
    [["--task", "1/2", "b.jsonl"], /b\.jsonl is new/],
    [["--task", "2/2"], /count from 0/],
    [["--task", "1"], /such as 0\/8/],
    [[], /tasks that have not been merged/],
  ]) {
    expect(await work.run(...JOB, ...flags)).toMatchObject(failure(pattern));
  }
  await Promise.all([0, 1].map((index) => work.json(...JOB, "b.jsonl", "--task", `${index}/2`, "--overwrite")));
  expect(await work.json("merge", "out")).toMatchObject({ documents: 10 });
  expect(await work.run(...JOB, "--task", "0/2")).toMatchObject(failure(/b\.jsonl is no longer an input/));
});

test("a bad record in a share that starts inside a file is named by its line in the file", async ({ work }) => {
  work.write("a.jsonl", `${jsonl(numbered(90))}{broken\n${jsonl(numbered(9))}`);
  await work.json(...JOB, "--task", "0/2");
  expect(await work.run(...JOB, "--task", "1/2")).toMatchObject(failure(/a\.jsonl, line 91: /));
  expect((await work.json(...JOB, "--task", "1/2", "--on-bad-record", "skip")).bad).toMatchObject([{ line: 91 }]);
  expect(await work.json("merge", "out")).toMatchObject({ documents: 99, skipped: 1, bad: [{ line: 91 }] });
});

const LONG_JOB = [...JOB, "--shard-tokens", "100000", "--threads", "1", "--task", "0/1"];

/** A task that is stopped after its first shard. */
async function paused(work) {
  work.write("a.jsonl", jsonl(numbered(20_000, " Some words to tokenize, again and again.".repeat(50))));
  const task = work.start(...LONG_JOB);
  const firstShard = () => filesUnder(work.path("out"), "data_train_000000.bin")[0];
  const shard = await vi.waitUntil(firstShard, { timeout: 60_000, interval: 2 });
  task.child.kill("SIGSTOP");
  return { ...task, shard };
}

async function expectWhole(work) {
  const [merged, one] = [await work.json("merge", "out"), await work.json(...LONG_JOB.slice(0, -2), "--out", "one")];
  expect(merged.shards).toEqual(one.shards);
  expect(await errorsIn(work)).toEqual([]);
}

test.skipIf(LACKS_SIGNALS)(
  "a second copy of a task is refused, and after a kill it keeps the first one's shards",
  async ({ work }) => {
    const { child, ended, shard } = await paused(work);
    const [second, { ino, mtimeMs }] = [await work.run(...LONG_JOB), statSync(shard)];
    child.kill("SIGKILL");
    await ended;
    expect(second).toMatchObject(failure(/task 0 is already running/));
    await work.json(...LONG_JOB);
    await expectWhole(work);
    expect(statSync(work.path("out/data_train_000000.bin"))).toMatchObject({ ino, mtimeMs });
  },
);

test.skipIf(LACKS_SIGNALS)("where locks do not hold, two copies of a task still leave it whole", async ({ work }) => {
  const { child, ended, shard } = await paused(work);
  // A copy in its place is not locked, as on a file system whose locks stay on one node.
  const marker = join(dirname(shard), "shardscope.unfinished");
  writeFileSync(work.path("copy"), readFileSync(marker));
  renameSync(work.path("copy"), marker);
  const second = work.start(...LONG_JOB);
  await vi.waitUntil(() => !existsSync(marker), { timeout: 60_000, interval: 2 }).finally(() => child.kill("SIGCONT"));
  expect(await second.ended).toMatchObject({ code: 0 });
  const first = await ended;
  expect(first.stdout + first.stderr).toMatch(/another run took task 0 over|already/);
  await expectWhole(work);
});

test("slurm --print gives a script that runs a task, whatever its paths hold, and writes nothing", async ({ work }) => {
  const [input, out] = [`it's "a" $HOME \`id\` 100%a \\n.txt`, "-o $(u) t\n'"];
  work.write(input, "One.\r\n\r\nTwo.\r\n\r\nThree.\r\n\r\nFour.");
  const resources = [
    "--partition",
    "cpu",
    "--account",
    "a b",
    "--time",
    "5",
    "--cpus-per-task",
    "2",
    "--max-running",
    "1",
  ];
  const job = ["slurm", input, `--out=${out}`, "--split-on", "\r\n\r\n", "--tasks", "2"];
  const { stdout: script } = await work.run(...job, ...resources, "--print");
  expect(script.split("\n").slice(0, 6)).toEqual([
    "#!/bin/sh",
    ...["--array=0-1%1", "--cpus-per-task=2", "--partition=cpu", '"--account=a b"', "--time=5"].map(
      (it) => `#SBATCH ${it}`,
    ),
  ]);
  expect(work.names(".")).toEqual([input]);
  for (const task of ["0", "1"])
    execFileSync("/bin/sh", { input: script, cwd: "/", env: { SLURM_ARRAY_TASK_ID: task } });
  expect(await work.json("merge", `./${out}`)).toMatchObject({ documents: 4 });
});

test("without Slurm, slurm says what to do and writes nothing", async ({ work }) => {
  work.write("a.jsonl", jsonl(numbered(2)));
  work.env = { PATH: work.folder };
  const submitted = await work.run("slurm", "a.jsonl", "--out", "out", "--tasks", "2");
  expect(submitted).toMatchObject(failure(/squeue is not on the PATH.*--task I\/N/s));
  expect(existsSync(work.path("out"))).toBe(false);
});

test("once a job is recorded, a task opens only the inputs near its share", async ({ work }) => {
  const write = (number, content) => {
    work.write(`in/${number}.jsonl`, content);
    utimesSync(work.path(`in/${number}.jsonl`), 1e9, 1e9);
  };
  const records = jsonl(numbered(9)).replaceAll('"text"', '"content"');
  for (let number = 0; number < 6; number += 1) write(number, records);
  const task = (index, ...flags) => work.run("tokenize", "in", "--out", "out", "--task", `${index}/3`, ...flags);
  expect((await task(0)).code).toBe(0);
  // With its size and time as they were, only its header could show that it is no corpus.
  write(0, "\0".repeat(records.length));
  for (const index of [1, 2]) expect((await task(index)).code).toBe(0);
  expect(await task(2, "--overwrite", "--text-field", "content")).toMatchObject(failure(/0\.jsonl: this is binary/));
  expect(await work.json("merge", "out")).toMatchObject({ documents: 54 });
});

test("slurm refuses options of sbatch that would break the job", async ({ work }) => {
  work.write("a.jsonl", jsonl(numbered(3)));
  for (const option of ["--array=0-9", "--clusters=a,b", "--clusters=all"]) {
    const refused = await work.run("slurm", "a.jsonl", "--out", "out", "--tasks", "2", `--sbatch=${option}`);
    expect(refused).toMatchObject(failure(/--tasks|one cluster/));
  }
});
