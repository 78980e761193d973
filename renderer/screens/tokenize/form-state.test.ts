import { expect, test } from "vitest";
import { tokenizeDefaults } from "../../../main/contract/defaults.ts";
import type { Preview, TokenizeOptions } from "../../../main/contract/index.ts";
import { differsFrom } from "./form-state.ts";

const options: TokenizeOptions = { ...tokenizeDefaults, inputs: ["/a", "/b"], out: "~/shards", tokenizer: "~/t.json" };
const preview = { separator: { id: 2, text: "</s>" }, tokenizer: { source: "/home/t.json" } } as Preview;

test.each<[Partial<TokenizeOptions>, boolean]>([
  [{ out: "/home/shards", resume: true }, false],
  [{ inputs: ["/b", "/a"] }, false],
  [{ tokenizer: "/home/t.json" }, false],
  [{ separator: "2" }, false],
  [{ separator: "</s>" }, false],
  [{ separator: "1" }, true],
  [{ tokenizer: "gpt2" }, true],
  [{ inputs: ["/a"] }, true],
  [{ eos: true }, true],
])("a job that began with %j differs from the form: %s", (begun, differs) => {
  expect(differsFrom({ ...options, ...begun }, { options, preview })).toBe(differs);
});
