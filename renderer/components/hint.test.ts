import { expect, test } from "vitest";
import { windowHint } from "./hint.ts";

test.each([
  ["Check the input files and --text-field.", "Check the input files and “Text field”."],
  ["Or pass --overwrite to replace that output.", "Or press Tokenize and then Replace to replace that output."],
  [
    "Give --separator a number, or name the --tokenizer.",
    "Give “Separator token” a number, or name the tokenizer in the Tokenizer menu.",
  ],
  ["Try --out-dtype or --threads.", "Try --out-dtype or --threads."],
])("%s", (hint, expected) => expect(windowHint(hint)).toBe(expected));
