// What every installed Shardscope must do.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { _electron, expect, type Page } from "@playwright/test";
import { GPT2, readShard, writeFile, writeJsonl } from "../window/data.ts";
import { openTab, startButton, stream, verdict } from "../window/fixture.ts";
import { drop } from "../window/launch.ts";
import { type User, WINDOWS } from "./user.ts";

const CORPUS = [{ text: "Hello world." }, { text: "Hello world.\n" }];
const FIRST = [GPT2.separator, GPT2.hello, GPT2.world, GPT2.stop];
const IDS = [...FIRST, ...FIRST, GPT2.newline];

/** Leaves its shards in "my shards". */
export async function expectCommandsToWork(user: User, shardscope: string): Promise<void> {
  writeJsonl(user.path("my news.jsonl"), CORPUS);
  await user.run([shardscope, "tokenize", "my news.jsonl", "--out", "my shards", "--val-every", "0"]);
  expect(readShard(user.path("my shards", "data_train_000000.bin"))).toEqual(IDS);
  const { checks } = JSON.parse(await user.run([shardscope, "validate", "my shards", "--json"]));
  expect(checks).toContainEqual(expect.objectContaining({ code: "id-out-of-range", status: "passed" }));

  const refused = await user.start([shardscope, "validate", "nothing here"]).ended;
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("error[not-found]") });
}

/** Follows `expectCommandsToWork`, whose shards it shows. */
export async function expectServeToWork(user: User, shardscope: string, page: Page): Promise<void> {
  const { output } = user.start([shardscope, "serve", "my shards", "--port", "0", "--json"]);
  await expect.poll(() => output.stdout || output.stderr).toMatch(/}\s*$/);
  await page.goto(JSON.parse(output.stdout).url);
  await expect(verdict(page)).toContainText("No problems found");
  await openTab(page, "Browse");
  await expect(stream(page)).toContainText("Hello world.");
}

/** Runs the printed script as Slurm would. No `shardscope` is on its PATH, so it must name this one. */
export async function expectSlurmScriptToWork(user: User, shardscope: string): Promise<void> {
  if (WINDOWS) return;
  const inputs = CORPUS.map((record, number) => writeJsonl(user.path("parts", `${number}.jsonl`), [record]));
  const job = [...inputs, "--out", "$array", "--val-every", "0", "--tasks", "2"];
  const script = writeFile(user.path("job.sh"), await user.run([shardscope, "slurm", ...job, "--print"]));
  for (const task of ["0", "1"]) {
    await user.run(["/bin/sh", script], { cwd: "/", env: { SLURM_ARRAY_TASK_ID: task, PATH: user.toolsOnly() } });
  }
  const { shards } = JSON.parse(await user.run([shardscope, "merge", "$array", "--json"]));
  expect(shards.flatMap(({ file }: { file: string }) => readShard(user.path("$array", file)))).toEqual(IDS);
}

export async function expectWindowToWork(user: User, executablePath: string): Promise<void> {
  const isRoot = process.getuid?.() === 0;
  const app = await _electron.launch({
    executablePath,
    args: [...(isRoot ? ["--no-sandbox"] : []), `--user-data-dir=${user.path("user-data")}`],
    cwd: user.home,
    env: user.env as Record<string, string>,
    chromiumSandbox: !isRoot,
  });
  try {
    expect(await app.evaluate(({ app }) => [app.isPackaged, app.name])).toEqual([true, "Shardscope"]);
    const page = await app.firstWindow();
    await page.getByRole("button", { name: "Try the sample corpus" }).click();
    await expect(page.getByRole("article").first()).toContainText("The lighthouse");

    await drop(page, writeJsonl(user.path("dropped.jsonl"), CORPUS));
    await expect(page.getByLabel("Output folder")).toHaveValue(user.path("dropped-shards"));
    await page.getByLabel("Validation split").selectOption("None");
    await startButton(page).click();
    await expect(verdict(page)).toContainText("No problems found");
    await openTab(page, "Browse");
    await expect(stream(page)).toContainText("Hello world.");
    expect(readShard(user.path("dropped-shards", "data_train_000000.bin"))).toEqual(IDS);
  } finally {
    await app.close();
  }
}

/** @param folder The one that holds `out/`. */
export function expectLicences(folder: string): void {
  expect(readFileSync(join(folder, "LICENSE"), "utf8")).toContain("The Shardscope authors");
  const notices = readFileSync(join(folder, "out", "THIRD-PARTY-NOTICES.txt"), "utf8");
  for (const name of ["react", "commander", "express", "tokenizers", "parquet"])
    expect(notices).toMatch(RegExp(`^${name} \\d`, "m"));
  for (const holder of ["OpenAI", "Oniguruma", "Apache Arrow"]) expect(notices).toContain(holder);
  // Tools and test libraries are not distributed.
  expect(notices).not.toMatch(/^(vitest|proptest) \d/m);
}
