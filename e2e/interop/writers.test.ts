// What we write, read by the makers' own code. The expected ids come from the reference pipeline, not from us.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { cliFile, root } from "../../build/project.mjs";
import { withMakers } from "./makers.ts";
import { GPT2, ourCommand, type PipelineJob, referenceCommand } from "./pipelines.ts";
import { run } from "./run.ts";
import { sample } from "./samples.ts";
import { shardNames } from "./shards.ts";

interface Read {
  dtype: string;
  documents: number[][];
  /** Whether the makers' writer gives the same bytes for these documents. */
  sameAsTheirs?: boolean;
  tokenizer?: string;
}

const END_OF_TEXT = 50256;
const TRAILING = ["raw", "megatron", "datatrove"];
const FORMATS = [...TRAILING, "npy", "safetensors"];

const scratch = mkdtempSync(join(tmpdir(), "shardscope-interop-"));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

const ours = async (...args: string[]) => JSON.parse(await run([process.execPath, cliFile, ...args, "--json"]));

/** The shards of a report, in its order, as their makers read them. */
async function theirs(format: string, report: { out: string; shards: Array<{ file: string }> }): Promise<Read[]> {
  const read = JSON.parse(await withMakers("read_ours.py", format, report.out, String(END_OF_TEXT)));
  expect(Object.keys(read).sort()).toEqual(report.shards.map(({ file }) => file).sort());
  const shards: Read[] = report.shards.map(({ file }) => read[file]);
  expect(shards.filter(({ sameAsTheirs }) => sameAsTheirs === false)).toEqual([]);
  return shards;
}

/** The documents of llm.c shards, without their separators, validation first. */
function documentsIn(folder: string): number[][] {
  const names = shardNames(folder).sort((a, b) => Number(b.includes("_val_")) - Number(a.includes("_val_")));
  const documents: number[][] = [];
  for (const bytes of names.map((name) => new Uint8Array(readFileSync(join(folder, name))))) {
    const isWide = new Int32Array(bytes.buffer, 4, 1)[0] === 7;
    for (const id of new (isWide ? Uint32Array : Uint16Array)(bytes.buffer, 1024)) {
      if (id === END_OF_TEXT) documents.push([]);
      else documents.at(-1)?.push(id);
    }
  }
  return documents;
}

/** GPT-2 with unused ids after its own. */
function padded(size: number): string {
  const tokenizer = JSON.parse(readFileSync(GPT2, "utf8"));
  for (let id = END_OF_TEXT + 1; id < size; id += 1) tokenizer.model.vocab[`unused${id}`] = id;
  writeFileSync(join(scratch, `${size}.json`), JSON.stringify(tokenizer));
  return join(scratch, `${size}.json`);
}

describe.each([
  { size: 50_257, formats: FORMATS, dtypes: { megatron: "uint16", others: "uint16" } },
  { size: 65_500, formats: ["megatron", "datatrove"], dtypes: { megatron: "int32", others: "uint16" } },
  { size: 65_537, formats: FORMATS, dtypes: { megatron: "int32", others: "uint32" } },
])("a vocabulary of $size", ({ size, formats, dtypes }) => {
  const tokenizer = size > END_OF_TEXT + 1 ? padded(size) : GPT2;
  const flags = ["--shard-tokens", "3000", "--val-every", "10"];
  const job: PipelineJob = { input: join(root, "resources", "sample", "sample.jsonl"), tokenizer, flags };
  const reference = join(scratch, `reference-${size}`);
  let made: Promise<string> | undefined;

  test.each(formats)("%s shards load with the reference's documents", async (format) => {
    made ??= run(referenceCommand(job, reference));
    await made;
    const trails = TRAILING.includes(format);
    const expected = documentsIn(reference).map((ids) => (trails ? [...ids, END_OF_TEXT] : [END_OF_TEXT, ...ids]));
    expect(expected).toHaveLength(66);

    const out = join(scratch, `${format}-${size}`);
    const tokenized = JSON.parse(await run([...ourCommand(job, out), "--format", format]));
    const shards = await theirs(format, tokenized);
    expect(shards.flatMap(({ documents }) => documents)).toEqual(expected);
    expect(new Set(shards.map(({ dtype }) => dtype))).toEqual(
      new Set([dtypes[format === "megatron" ? format : "others"]]),
    );
    if (format === "datatrove") expect(shards[0]?.tokenizer).toBe(tokenizer === GPT2 ? "gpt2" : tokenizer);

    const converted = await ours(
      "convert",
      reference,
      "--tokenizer",
      tokenizer,
      "--format",
      format,
      "--out",
      `${out}-2`,
    );
    const sums = (report: { shards: Array<{ crc32: string }> }) => report.shards.map(({ crc32 }) => crc32);
    expect(sums(converted)).toEqual(sums(tokenized));
  });
});

test("the published Megatron sample goes through datatrove's format and llm.c's to the same bytes", async (context) => {
  const prefix = sample("megatron/meg-gpt2-openwebtext_text_document", context);
  let report = { out: `${prefix}.idx`, shards: [{ file: "" }] };
  for (const format of ["datatrove", "llmc", "megatron"]) {
    report = await ours("convert", report.out, "--format", format, "--out", join(scratch, `sample-${format}`));
    expect(report).toMatchObject({ documents: 1000, tokens: 1_361_845, addedSeparators: 0 });
    if (format !== "llmc") expect((await theirs(format, report))[0]?.documents).toHaveLength(1000);
  }
  for (const ending of [".bin", ".idx"]) {
    const written = readFileSync(join(report.out, `meg-gpt2-openwebtext_text_document${ending}`));
    expect(written.equals(readFileSync(prefix + ending)), ending).toBe(true);
  }
});
