import { expect, test } from "vitest";
import { windowHint, windowMessage } from "./hint.ts";

test.each([
  ["Check the input files and --text-field.", "Check the input files and “Text field”."],
  ["Or pass --overwrite to replace that output.", "Or press Tokenize and then Replace to replace that output."],
  [
    "Give --separator a number, or name the --tokenizer.",
    "Give “Separator token” a number, or name the tokenizer in the Tokenizer menu.",
  ],
  ["Give --split-on some text, or use --split.", "Give “Marker” some text, or use “Split documents”."],
  ["To pass over them, use --on-bad-record skip.", "To pass over them, set “Bad records” to “Skip and list them”."],
  ["Try --out-dtype or --threads.", "Try --out-dtype or --threads."],
])("%s", (hint, expected) => expect(windowHint(hint)).toBe(expected));

test("a refusal to resume names controls, and leaves paths alone", () => {
  const message = "a--name: not the same: --shuffle was 1 and is now 2; b--split.txt is new.";
  expect(windowMessage({ code: "cannot-resume", message, hint: "" })).toBe(
    "a--name: not the same: “Shuffle seed” was 1 and is now 2; b--split.txt is new.",
  );
});
