// The recipes of docs/guide.md, run as they are written, with the outcomes that their text promises.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readFileSync, rmSync, truncateSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { cliFile, root } from "../../build/project.mjs";
import { shellWord } from "../../main/presentation/command.ts";
import { prose } from "../cli/prose.ts";
import { jsonl, SEPARATOR, test } from "../cli/run.ts";
import { BAD_TEXT, writeSpikedRun } from "../cli/spiked-run.ts";
import { NEOX, NEOX_SHARD } from "../cli/verdict-sets.ts";
import { python } from "./pipelines.ts";

const HEADER_BYTES = 1024;
const TRAIN_SHARD = "shards/data_train_000000.bin";

interface Block {
  language: string;
  code: string;
}

interface Outcome {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** The part of the `work` fixture that is used here. */
interface Folder {
  folder: string;
  environment(): NodeJS.ProcessEnv;
  path(name: string): string;
  write(name: string, content: string | Buffer): void;
  names(folder: string): string[];
  ids(name: string): number[];
  run(...args: string[]): Promise<Outcome>;
}

/** The code blocks under each heading of the section "Recipes". */
function readRecipes(): Map<string, Block[]> {
  const guide = readFileSync(join(root, "docs", "guide.md"), "utf8");
  const section = guide.split(/^## /m).find((it) => it.startsWith("Recipes\n")) ?? "";
  const blocksOf = (text: string): Block[] =>
    [...text.matchAll(/^```(\w*)\n(.*?)^```$/gms)].map(([, language = "", code = ""]) => ({ language, code }));
  const [, ...recipes] = section.split(/^### /m);
  return new Map(recipes.map((text) => [text.slice(0, text.indexOf("\n")), blocksOf(text)]));
}

const RECIPES = readRecipes();
const tested = new Set<string>();

/** `check` takes one parameter for each block, so a block that is added to the guide cannot go untested. */
function recipe(title: string, outcome: string, check: (work: Folder, ...blocks: Block[]) => Promise<void>): void {
  tested.add(title);
  test(`${title}: ${outcome}`, async ({ work }) => {
    const blocks = RECIPES.get(title) ?? [];
    expect(blocks).toHaveLength(check.length - 1);
    await check(work as Folder, ...blocks);
  });
}

function start(work: Folder, { language, code }: Block): ChildProcessWithoutNullStreams {
  expect(["sh", "python"]).toContain(language);
  work.write("bin/shardscope", `#!/bin/sh\nexec ${shellWord(process.execPath)} ${shellWord(cliFile)} "$@"\n`);
  chmodSync(work.path("bin/shardscope"), 0o755);
  const env = { ...work.environment(), PATH: `${work.path("bin")}${delimiter}${process.env.PATH}` };
  // In a process group of its own, a signal reaches the shell's children as Ctrl-C would.
  const options = { cwd: work.folder, env, detached: true };
  const child = language === "sh" ? spawn("sh", ["-e", "-c", code], options) : spawn(python(), ["-c", code], options);
  onTestFinished(() => signal(child, "SIGKILL"));
  return child;
}

function signal({ pid, stdout }: ChildProcessWithoutNullStreams, name: NodeJS.Signals): void {
  if (pid !== undefined && !stdout.closed) process.kill(-pid, name);
}

async function follow(work: Folder, block: Block): Promise<Outcome> {
  const child = start(work, block);
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text: string) => {
      output[name] += text;
    });
  }
  await once(child, "close");
  return { code: child.exitCode, ...output };
}

async function succeed(work: Folder, block: Block): Promise<string> {
  const { code, stdout, stderr } = await follow(work, block);
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

async function writeShards(work: Folder, texts: string[], validationEvery: number): Promise<void> {
  work.write("corpus.jsonl", jsonl(texts));
  const flags = ["--out", "shards", "--val-every", `${validationEvery}`];
  expect(await work.run("tokenize", "corpus.jsonl", ...flags)).toMatchObject({ code: 0 });
}

const lastLines = (text: string, count = 1): string => text.trimEnd().split("\n").slice(-count).join("\n");

recipe("Check shards before a run", "healthy shards pass, and a cut one fails", async (work, block) => {
  await writeShards(work, prose(3000), 2);
  expect(lastLines(await succeed(work, block), 2)).toMatch(/1 step an epoch.*\nOK /);

  truncateSync(work.path(TRAIN_SHARD), 300_000);
  const { code, stdout } = await follow(work, block);
  expect([code, lastLines(stdout)]).toEqual([1, expect.stringMatching(/^FAILED /)]);
  expect(stdout).toMatch(/^error\[truncated\] data_train_000000\.bin.+\n {2}.*Fetch/m);
  expect(readFileSync(work.path("report.html"), "utf8")).toMatch(/truncated[\s\S]+data_train_000000\.bin/);
});

recipe("Check shards before a run", "duplicates fail, and so does an unknown tokenizer", async (work, block) => {
  await writeShards(work, [...prose(3000), ...prose(600)], 2);
  const duplicated = await follow(work, block);
  expect([duplicated.code, duplicated.stdout]).toEqual([1, expect.stringContaining("warning[duplicate-documents]")]);
  expect(duplicated.stdout).not.toContain("error[");

  rmSync(work.path("shards"), { recursive: true });
  work.write(TRAIN_SHARD, NEOX_SHARD);
  // The fixture is too small for any trainer, which would fail it for another reason.
  const unknown = await follow(work, { ...block, code: block.code.replace(/--trainer.*\\\n/, "") });
  expect([unknown.code, lastLines(unknown.stdout)]).toEqual([1, expect.stringMatching(/^UNVERIFIED /)]);
});

recipe("Identify unknown shards", "GPT-2 is recognised, and GPT-NeoX is suggested", async (work, block) => {
  const texts = prose(300);
  await writeShards(work, texts, 0);
  work.write("unknown/part.bin", readFileSync(work.path(TRAIN_SHARD)).subarray(HEADER_BYTES));
  const known = await succeed(work, block);
  expect(known).toMatch(/Format +raw, uint16\n +Tokenizer +gpt2\. A guess: re-encoding/);
  expect(known).toMatch(/Boundaries +<\|endoftext\|> text/);
  expect(known).toContain(texts[0]);

  work.write("unknown/part.bin", NEOX_SHARD.subarray(HEADER_BYTES));
  const { code, stdout, stderr } = await follow(work, block);
  expect([code, lastLines(stdout)]).toEqual([0, expect.stringMatching(/^UNVERIFIED /)]);
  expect(stdout).toMatch(/^(\d+ ){20}/m);
  // `show` says it in a note, and `validate` in its report.
  for (const output of [stderr, stdout]) expect(output).toContain(`--tokenizer ${NEOX}`);
});

recipe("Clean a set", "copies, a leak and a loop go, and the input stays", async (work, block) => {
  const healthy = prose(300);
  const [validation = "", copied = "", edited = ""] = healthy;
  await writeShards(work, [...healthy, copied, `${edited} Amen.`, validation, BAD_TEXT], 1000);
  const input = (): Buffer[] => work.names("shards").map((name) => readFileSync(work.path(`shards/${name}`)));
  const before = input();

  const stdout = await succeed(work, block);
  expect(stdout).toMatch(/^ +301 +\d+ +near-duplicate +\d+% like 2 /m);
  expect(stdout).toMatch(/removed as.+\n +leak +1 .+\n +loop +1 .+\n +near-duplicate +2 /);
  expect(stdout).toMatch(/304 documents = 300 kept \+ 4 removed \([\d.]+% of the tokens\)/);
  expect(lastLines(stdout)).toMatch(/^OK /);
  const removed = readFileSync(work.path("clean/shardscope.removed.jsonl"), "utf8").trimEnd().split("\n");
  expect(removed.map((line): unknown => JSON.parse(line))).toMatchObject(
    [300, 301, 302, 303].map((document) => ({ document })),
  );
  expect(input()).toEqual(before);
});

recipe("Build a mix", "the shares are met, and only a budget repeats a source", async (work, block) => {
  for (const [seed, name] of ["web", "code", "books"].entries()) {
    work.write(`corpora/${name}/part.jsonl`, jsonl(prose(1000, seed)));
  }
  const stdout = await succeed(work, block);
  expect(stdout).toMatch(/source +asked +share .+ epochs/);
  const rows = [...stdout.matchAll(/^ +(\w+) +([\d.]+)% +([\d.]+)% +\S+ +\S+ +([\d.]+)/gm)];
  expect(rows.map(([, source, asked, share]) => [source, Number(asked), Number(share)])).toEqual([
    ["web", 60, expect.closeTo(60, 0)],
    ["code", 25, expect.closeTo(25, 0)],
    ["books", 15, expect.closeTo(15, 0)],
  ]);
  expect(Math.max(...rows.map(([, , , , epochs]) => Number(epochs)))).toBe(1);
  expect(lastLines(stdout)).toMatch(/^OK /);

  const mixLine = block.code.match(/^shardscope mix .+/m)?.[0];
  const { stderr } = await follow(work, { ...block, code: `${mixLine} --tokens 1M --overwrite` });
  expect(stderr).toMatch(/warning: web is read 5\.\d+ times/);
});

recipe("Explain a loss spike", "the spike leads to the planted document", async (work, block) => {
  const { step, document, stepsWithIt } = writeSpikedRun(work.folder, prose(3000));
  expect(block.code).toMatch(new RegExp(`--step ${step} .+--drop-documents ${document} `, "s"));
  const stdout = await succeed(work, block);
  expect(stdout).toMatch(new RegExp(`1 spike.+\\n.+\\n +${step} `));
  expect(stdout).toContain("This step stands out");
  expect(stdout.match(/^rank \d/gm)).toHaveLength(3);
  expect(stdout).toMatch(
    new RegExp(`is odd: loops\\n +document ${document},.+crawl\\.jsonl:${document + 1}\\n.+Buy cheap lamps`),
  );
  expect(stdout).toContain("3,000 kept + 1 removed");
  expect((await work.run("search", "web-clean", "Buy cheap lamps")).stdout).not.toContain("lighthouse");

  const quietStep = 10;
  expect(stepsWithIt).not.toContain(quietStep);
  const stepLine = block.code.match(/^.+--step.+/m)?.[0].replace(`--step ${step}`, `--step ${quietStep}`) ?? "";
  expect(await succeed(work, { ...block, code: stepLine })).toContain("Nothing stands out");
});

recipe(
  "Read shards and results from Python",
  "NumPy gets the ids, and errors come as a report",
  async (work, block) => {
    await writeShards(work, prose(300), 100);
    const shardLines = ["data_val_000000.bin", "data_train_000000.bin"].map((name) => {
      const ids = work.ids(`shards/${name}`);
      return `${name} ${ids.length} [${[SEPARATOR, ...ids.slice(1, 5)].join(", ")}]`;
    });
    expect((await succeed(work, block)).trimEnd().split("\n")).toEqual(["ok []", ...shardLines]);

    truncateSync(work.path(TRAIN_SHARD), 30_000);
    expect(await succeed(work, block)).toMatch(/^error \[.*'truncated'/);
  },
);

recipe("Work on a server", "it prints the guide's ssh line, and serves the page", async (work, serve, ssh) => {
  await writeShards(work, prose(10), 0);
  const server = start(work, serve);
  let printed = "";
  server.stdout.setEncoding("utf8").on("data", (text: string) => {
    printed += text;
  });
  await expect.poll(() => printed, { timeout: 20_000 }).toContain("Ctrl-C");

  const address = new URL(printed.match(/http:\/\/127\.0\.0\.1:\d+\/#token=\w+/)?.[0] ?? "");
  const page = await fetch(address);
  expect([page.status, await page.text()]).toEqual([200, expect.stringContaining("<title>Shardscope")]);
  // The ssh line is for another machine, so it is only compared. The port differs if the usual one is in use.
  const printedSsh = printed.match(/ssh .+/)?.[0].replace(/\S+$/, "USER@SERVER");
  expect(printedSsh).toBe(ssh.code.trim().replaceAll("7433", address.port));

  signal(server, "SIGINT");
  await once(server, "close");
});

test("every recipe of the guide has a test", () => {
  expect([...RECIPES.keys()].sort()).toEqual([...tested].sort());
});
