import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { documentDifference } from "./answers.ts";

const scratch = mkdtempSync(join(tmpdir(), "shardscope-answers-"));
afterAll(() => rmSync(scratch, { recursive: true }));

function folderOf(files: Record<string, Uint16Array | Uint32Array | Buffer>): string {
  const folder = mkdtempSync(join(scratch, "answer-"));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

test("shards equal a peer's answer only with the same ids in the same documents", () => {
  const header = new Int32Array(256).fill(20240520, 0, 1);
  const ids = Uint16Array.of(9, 1, 2, 9, 3);
  const shards = folderOf({ "a.bin": Buffer.concat([Buffer.from(header.buffer), Buffer.from(ids.buffer)]) });
  const against = (ids: number[], lengths: number[]) =>
    documentDifference(shards, folderOf({ ids: Uint16Array.from(ids), lengths: Uint32Array.from(lengths) }));
  expect(against([1, 2, 3], [2, 1])).toBeUndefined();
  expect(against([1, 2, 4], [2, 1])).toBe("document 1 has other ids");
  expect(against([1, 2, 3], [1, 2])).toBe("document 0 has other ids");
  expect(against([1, 2, 3], [3])).toBe("2 documents against 1");
  expect(against([], [])).toContain("holds no documents");
});
