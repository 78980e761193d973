import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { tokenizeDefaults } from "../contract/defaults.ts";
import { shellWord, tokenizeCommand } from "./command.ts";

const plain = { ...tokenizeDefaults, inputs: ["news"], out: "shards" };

test("defaults are left out", () => {
  expect(tokenizeCommand(plain)).toBe("shardscope tokenize news --out shards");
});

test("every other setting is spelled out", () => {
  const options = { ...plain, inputs: ["-a", "b c"], separator: "</s>", splitOn: "---", valEvery: 0, overwrite: true };
  expect(tokenizeCommand(options)).toBe(
    "shardscope tokenize ./-a 'b c' --out shards --separator '</s>' --split-on=--- --val-every 0 --overwrite",
  );
});

test.skipIf(process.platform === "win32")("a shell reads back any word unchanged", () => {
  const words = fc.sample(fc.string({ unit: fc.constantFrom(..."a '\"$`\\\n*~#;&|<>()!{}=ż") }), {
    seed: 1,
    numRuns: 300,
  });
  const printed = execFileSync("sh", ["-c", `printf '%s\\0' ${words.map(shellWord).join(" ")}`], { encoding: "utf8" });
  expect(printed.split("\0").slice(0, -1)).toEqual(words);
});
