import { expect, test } from "vitest";
import type { InputPreview } from "../../../main/contract/index.ts";
import { inputRows, inputsWithout } from "./input-rows.ts";

function listed(inputs: string[], files: string[]): string[] {
  const previews = files.map((file) => ({ file }) as InputPreview);
  return inputRows(inputs, previews).map(
    ({ name, isGiven, file }) => `${isGiven ? "" : "  "}${name}${file ? "" : "/"}`,
  );
}

test("a folder is followed by its files, and no file is listed twice", () => {
  const files = ["/web/a.txt", "/web/old/b.txt", "/web/c.txt", "/web2.txt"];
  expect(listed(["/web/", "/web2.txt", "/web/c.txt"], files)).toEqual([
    "web/",
    "  a.txt",
    "  old/b.txt",
    "web2.txt",
    "c.txt",
  ]);
});

test("the files of a pattern are listed too", () => {
  expect(listed(["C:\\web\\*.txt"], ["C:\\web\\a.txt"])).toEqual(["*.txt/", "  a.txt"]);
});

test.each([
  ["/a.txt", ["/a.txt", "/web"], 3, ["/web"]],
  ["/web", ["/a.txt", "/web"], 3, ["/a.txt"]],
  ["/web/b.txt", ["/a.txt", "/web"], 3, ["/a.txt", "/web/c.txt"]],
  ["/web/b.txt", ["/web/b.txt", "/web"], 3, ["/web/c.txt"]],
  ["/web/b.txt", ["/a.txt", "/web"], 2000, null],
  ["/web/b.txt", ["/web/*.txt"], 3, null],
  ["/web", ["/web"], 3, null],
])("removing %s from %j, with %d files, leaves %j", (path, inputs, files, rest) => {
  const previews = ["/a.txt", "/web/b.txt", "/web/c.txt"].map((file) => ({ file }) as InputPreview);
  const row = { path, name: path, isGiven: inputs.includes(path), file: null };
  expect(inputsWithout(row, inputs, { files, inputs: previews })).toEqual(rest);
});
