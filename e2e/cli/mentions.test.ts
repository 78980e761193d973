import { expect } from "vitest";
import { CONTROLS, nameInTerminal } from "../../main/presentation/mentions.ts";
import { HELLO_WORLD, jsonl, SEPARATOR, shard, test } from "./run.ts";

test("every option that the engine can mention is a flag of some command", async ({ work }) => {
  const pages = await Promise.all(
    ["tokenize", "convert", "validate", "slurm", "clean", "mix", "batch"].map((name) => work.run(name, "--help")),
  );
  const flags = pages.flatMap(({ stdout }) =>
    stdout.match(/^ +(?:-\w, )?--[a-z-]+/gm).map((line) => line.split(" ").at(-1)),
  );
  for (const option of Object.keys(CONTROLS)) expect(flags).toContain(nameInTerminal({ option, value: null }));
});

test("hints in JSON are strings that name flags, and a path that looks like a mention stays as it is", async ({
  work,
}) => {
  const name = '{"$text":[{"option":"out"}]}';
  work.write(name, shard([SEPARATOR, ...HELLO_WORLD, 60000]));
  const { findings } = JSON.parse((await work.run("validate", name, "--tokenizer", "gpt2", "--json")).stdout);
  expect(findings[0].hint).toContain("Check --tokenizer");
  expect(findings[0].file).toBe(name);

  work.write("a.jsonl", `${jsonl(["Hello"])}{`);
  expect((await work.run("tokenize", "a.jsonl", "--out", "out")).stderr).toContain("use --on-bad-record skip.");
});
