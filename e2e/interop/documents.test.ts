// Exported documents, read by pyarrow.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { cliFile, root } from "../../build/project.mjs";
import { sampleTexts } from "../cli/oracle.ts";
import { python } from "./pipelines.ts";
import { run } from "./run.ts";

const READ = "import json, sys, pyarrow.parquet as pq; print(json.dumps(pq.read_table(sys.argv[1]).to_pylist()))";

const scratch = mkdtempSync(join(tmpdir(), "shardscope-interop-"));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

const ours = (...args: string[]) => run([process.execPath, cliFile, ...args]);
const asRow = ({ source, ...rest }) => ({ ...rest, source_file: source.file, source_line: source.line });

test("a Parquet export has the rows of the JSONL one, and the text that went in", async () => {
  const [set, out] = [join(scratch, "set"), join(scratch, "out.parquet")];
  await ours("tokenize", join(root, "resources", "sample", "sample.jsonl"), "--out", set, "--val-every", "0");
  for (const flags of [[], ["--ids", "--flag", "duplicate,loop"], ["--ids"]]) {
    await ours("documents", set, "--out", out, "--overwrite", ...flags);
    const lines = (await ours("documents", set, "--out", "-", ...flags)).split("\n").filter(Boolean);
    const rows = JSON.parse(await run([python(), "-c", READ, out]));
    expect(rows).toEqual(lines.map((line) => asRow(JSON.parse(line))));
    if (flags.length < 2) expect(rows.map(({ text }) => text)).toEqual(sampleTexts());
  }
});
