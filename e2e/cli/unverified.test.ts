import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { joined } from "./prose.ts";
import { test } from "./run.ts";
import { DOCUMENTS, GPT2, HEALTHY, spoiled, train, VAL, VICTIM, VICTIM_IDS, writeSet } from "./sets.ts";
import { floatsFile, labelsFile, maskedFiles, NEOX, NEOX_SHARD, PROMPT_TOKENS } from "./verdict-sets.ts";

const spelled = (count) => count.toLocaleString("en-US");

async function validated(work, files, ...flags) {
  writeSet(work, files);
  const result = await work.run("validate", "set", "--html", "report.html", ...flags);
  return { ...result, page: readFileSync(work.path("report.html"), "utf8") };
}

test("with no tokenizer the verdict is Unverified, with the candidates and their evidence", async ({ work }) => {
  const { code, stdout, page } = await validated(work, { [train(0)]: NEOX_SHARD });
  const report = await work.json("validate", "set");
  expect([code, report.exit, report.verdict, report.shards[0].verdict]).toEqual([0, 0, "ok", "ok"]);
  expect(stdout.trimEnd().split("\n").at(-1)).toMatch(/^UNVERIFIED {2}1 shard/);
  for (const text of [stdout, page]) {
    expect(text).toContain(`${report.unverified.length} checks were skipped because the tokenizer is unknown`);
    expect(text).toContain(`--tokenizer ${NEOX}`);
    expect(text).toContain(report.tokenizerCandidates[0].evidence);
    expect(text).not.toMatch(/\bOK\b|Passed|No problems found|gpt2/);
  }
  expect(page).toContain("<title>set: Unverified");
  expect((await work.run("show", "set")).stderr).toContain(`--tokenizer ${NEOX}`);
  expect((await work.run("stats", "set")).stdout).toContain(`--tokenizer ${NEOX}`);
});

test("a verdict with errors still says what was skipped, and how to settle it", async ({ work }) => {
  const { code, stdout, page } = await validated(work, { [train(0)]: NEOX_SHARD, [train(1)]: "<!DOCTYPE html>" });
  expect([code, /^FAILED/m.test(stdout)]).toEqual([1, true]);
  for (const text of [stdout, page]) expect(text).toMatch(/tokenizer is unknown[\s\S]+Pass --tokenizer/);
  expect(page).not.toMatch(/\bOK\b/);
});

test("--require-verified exits with 1 and says why, only while checks lack a tokenizer", async ({ work }) => {
  writeSet(work, { [train(0)]: NEOX_SHARD });
  for (const flags of [[], ["--json"]]) {
    expect(await work.run("validate", "set", "--require-verified", ...flags)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/--require-verified.+tokenizer is unknown/),
    });
  }
  const { code, stdout, stderr } = await validated(work, HEALTHY, "--require-verified", ...GPT2);
  expect([code, stderr, /^OK /m.test(stdout), /unverified/i.test(stdout)]).toEqual([0, "", true, false]);
});

test("checks that do not apply are only counted in the terminal, and folded in the report", async ({ work }) => {
  const { stdout, page } = await validated(work, HEALTHY, ...GPT2);
  expect(stdout).toMatch(/^Could not check checksum-mismatch: /m);
  expect(stdout).toMatch(/\d+ could not be checked, \d+ do not apply\.$/m);
  expect(stdout).not.toContain("non-finite-values");
  const [open, folded] = page.split("<details>");
  expect([open, folded].map((part) => part.includes("non-finite-values"))).toEqual([false, true]);
  expect(open).toContain("checksum-mismatch");
});

test("a finding gives the position that show takes", async ({ work }) => {
  const { stdout, page } = await validated(work, spoiled(VICTIM_IDS.with(4321, 60_000)), ...GPT2);
  const position = spelled(HEALTHY[VAL].length + HEALTHY[train(0)].length + 4321);
  for (const text of [stdout, page]) expect(text).toContain(`${VICTIM}, token 4,321 (${position} in the dataset)`);
  expect((await work.run("show", "set", "--at", position, "--count", "1", "--ids")).stdout).toBe("60000\n");
});

test("a float tensor is counted in values", async ({ work }) => {
  const { stdout, page } = await validated(work, { "weights.npy": floatsFile() });
  for (const text of [stdout, page]) {
    expect(text).toContain("1 file, 1,200 values");
    expect(text).toContain("non-finite-values");
    expect(text).not.toMatch(/0 tokens|unverified<|Unverified|Tokenizer/);
  }
});

test("stats gives the trained share, the mask and the boundary pattern", async ({ work }) => {
  const documents = DOCUMENTS.slice(0, 200);
  writeSet(work, maskedFiles(documents));
  const trained = joined(documents).length - PROMPT_TOKENS * documents.length;
  const { stdout } = await work.run("stats", "set");
  expect(stdout).toMatch(new RegExp(`Trained on +${spelled(trained)} tokens \\(\\d+\\.\\d%\\), by .*loss`));
  expect(stdout).toMatch(/Boundaries +text <\|endoftext\|>/);
  expect(await work.json("stats", "set")).toMatchObject({
    trainedTokens: trained,
    masks: [expect.stringContaining("loss")],
  });
});

test("-100 is shown and found as -100", async ({ work }) => {
  const { stdout, page } = await validated(work, { "labels.npy": labelsFile(VICTIM_IDS) }, ...GPT2);
  const others = [["show"], ["show", "--ids"], ["stats"], ["vocabulary"]].map(([command, ...flags]) =>
    work.run(command, "set", ...GPT2, ...flags),
  );
  for (const text of [
    stdout,
    page.replace(/<svg[\s\S]+<\/svg>/, ""),
    ...(await Promise.all(others)).map((it) => it.stdout),
  ]) {
    expect(text).toContain("-100");
    expect(text).not.toMatch(/4,?294,?967/);
  }
  expect((await work.json("search", "set", "--ids", "-100")).count).toBe(Math.floor(VICTIM_IDS.length / 5));
});
