// Other trainers' real files, and what their makers' own writers write, open with the same tokens and documents.
import { readdirSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import { SEPARATOR, test } from "../cli/run.ts";
import { DOCUMENTS } from "../cli/sets.ts";
import { withMakers } from "./makers.ts";
import { sample } from "./samples.ts";

const faultsOf = ({ findings }) => findings.filter(({ severity }) => severity !== "note").map(({ code }) => code);

test("the makers' writers' files hold the documents that they were given", async ({ work }) => {
  const documents = DOCUMENTS.map((ids) => [...ids, SEPARATOR]);
  const ids = documents.flat();
  work.write("made/.documents.json", JSON.stringify(documents));
  await withMakers("makers_write.py", work.path("made/.documents.json"), work.path("made"));
  const names = readdirSync(work.path("made")).filter((name) => !name.startsWith("."));
  expect(names.length).toBeGreaterThanOrEqual(9);
  for (const name of names) {
    const [[format, dtype], set] = [name.split("-"), `made/${name}`];
    expect(await work.json("stats", set), name).toMatchObject({ format, dtype, documents: documents.length });
    expect((await work.json("show", set, "--count", "9999999")).values, name).toEqual(ids);
    expect((await work.json("show", set, "--document", "777")).values, name).toEqual(documents[777]);
    expect(faultsOf(await work.json("validate", set)), name).toEqual([]);
  }
});

test("the Megatron sample has its 1,000 documents, and fits only its own vocabulary", async ({ work, skip }) => {
  const index = sample("megatron/meg-gpt2-openwebtext_text_document.idx", { skip });
  const own = ["--tokenizer", sample("megatron/gpt2-tiny-vocab.json", { skip })];
  expect(await work.json("stats", index)).toMatchObject({ format: "megatron", documents: 1000, tokens: 1_361_845 });
  for (const document of ["0", "500", "999"]) {
    expect((await work.json("show", index, "--document", document)).values.at(-1)).toBe(4999);
  }
  // With it as the separator, `index-mismatch` holds every document to ending in it.
  expect(await work.json("search", index, "--ids", "4999")).toMatchObject({ count: 1000 });
  expect(faultsOf(await work.json("validate", index, ...own, "--separator", "4999"))).toEqual([]);
  expect(faultsOf(await work.json("validate", index, ...own, "--trainer", "megatron"))).toEqual([]);
  expect(faultsOf(await work.json("validate", index, "--tokenizer", "gpt2"))).toEqual(["tokenizer-mismatch"]);
});

test("nanoGPT's characters decode to the text that they were made from", async ({ work, skip }) => {
  const texts = [];
  for (const file of ["train.bin", "val.bin"]) {
    texts.push((await work.json("show", sample(`nanogpt-char/${file}`, { skip }), "--count", "9999999")).text);
  }
  expect(texts.join("") === readFileSync(sample("text/en_tinyshakespeare.txt", { skip }), "utf8")).toBe(true);
  expect(await work.json("validate", sample("nanogpt-char", { skip }), "--trainer", "nanogpt")).toMatchObject({
    exit: 0,
  });
});
