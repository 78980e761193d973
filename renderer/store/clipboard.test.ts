import { join } from "node:path";
import { expect, test } from "vitest";
import { host, scratch } from "../../e2e/stores/page.ts";
import { GPT2, greetings, writeFile, writeJsonl, writeShard } from "../../e2e/window/data.ts";
import { tokenizeDefaults } from "../../main/contract/defaults.ts";
import { call } from "../client.ts";
import { copy, copyDocument, copySelection, useCopied } from "./clipboard.ts";
import { useDataset } from "./dataset.ts";
import { numbered } from "./documents.ts";
import { showToken } from "./navigation.ts";
import { openPaths } from "./open-paths.ts";

const TEXTS = ["to be", " be to", "be\nto "];

/** Like Mistral's, it puts a space before each document. */
function writeSpacingTokenizer() {
  const flags = { single_word: false, lstrip: false, rstrip: false, normalized: false, special: true };
  const vocab = Object.fromEntries(["<s>", "</s>", ..."▁tobe\n"].map((token, id) => [token, id]));
  const replace = (from, content) => ({ type: "Replace", pattern: { String: from }, content });
  const tokenizer = {
    version: "1.0",
    added_tokens: ["<s>", "</s>"].map((content, id) => ({ id, content, ...flags })),
    normalizer: { type: "Sequence", normalizers: [{ type: "Prepend", prepend: "▁" }, replace(" ", "▁")] },
    decoder: { type: "Sequence", decoders: [replace("▁", " "), { type: "Fuse" }] },
    model: { type: "BPE", vocab, merges: [] },
  };
  return writeFile(join(scratch, "spacing.json"), JSON.stringify(tokenizer));
}

test.each([
  ["gpt2", { tokenizer: "gpt2" }],
  ["leading", { tokenizer: writeSpacingTokenizer() }],
  ["indexed", { tokenizer: writeSpacingTokenizer(), format: "megatron" }],
  ["paired", { tokenizer: writeSpacingTokenizer(), bos: true, eos: true }],
])("a copied document is the text that went in: %s", async (name, options) => {
  const inputs = [
    writeJsonl(
      join(scratch, "texts.jsonl"),
      TEXTS.map((text) => ({ text })),
    ),
  ];
  const out = join(scratch, name);
  expect(await call("tokenize", { ...tokenizeDefaults, inputs, out, valEvery: 0, ...options })).toMatchObject({
    ok: true,
  });
  await openPaths([out]);
  for (const [number, text] of TEXTS.entries()) {
    const { at, tokens } = (await numbered(useDataset.getState().dataset, number)).value;
    showToken(at);
    await copyDocument();
    expect(host.clipboard).toBe(text);
    const marks = [name === "indexed" ? 0 : 1, name === "indexed" || name === "paired" ? 1 : 0];
    showToken(at + marks[0], tokens - marks[0] - marks[1]);
    await copySelection("text");
    expect(host.clipboard).toBe(text);
  }
});

test("a long copy reports its progress, and gives way to Cancel or to a later copy", async () => {
  await openPaths([writeShard(join(scratch, "long.bin"), greetings(2000))]);
  showToken(0, 200_000);
  const shares = [];
  useCopied.subscribe(({ reading }) => reading && shares.push(reading.share));
  await copySelection("ids");
  expect(shares).toEqual([0, 1, 2, 3].map((reads) => (reads * 65_536) / 200_000));
  expect(host.clipboard.split(`${GPT2.separator}`)).toHaveLength(2001);

  await Promise.all([copySelection("text"), copy("later")]);
  const cancelled = copySelection("text");
  useCopied.getState().reading.controller.abort();
  await cancelled;
  expect([host.clipboard, useCopied.getState().reading]).toEqual(["later", null]);
});
