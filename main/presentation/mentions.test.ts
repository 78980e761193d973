import { expect, test } from "vitest";
import { nameInTerminal, nameInWindow } from "./mentions.ts";

test.each([
  [{ option: "text-field", value: null }, "preview", "--text-field", "“Text field”"],
  [
    { option: "on-bad-record", value: "skip" },
    "tokenize",
    "--on-bad-record skip",
    "“Skip and list them” for “Bad records”",
  ],
  [{ option: "input-format", value: null }, "tokenize", "--input-format", "“Input format”"],
  [{ option: "input-format", value: "raw" }, "open", "--input-format raw", "“raw” for “Format” in File > Read As"],
  [{ option: "threads", value: "1" }, "convert", "--threads 1", "--threads 1"],
  [{ command: "validate" }, "read", "`shardscope validate`", "the Checks view"],
  [{ command: "merge" }, "open", "`shardscope merge`", "`shardscope merge`"],
])("%j from %s", (mention, method, terminal, window) => {
  expect([nameInTerminal(mention), nameInWindow(mention, method)]).toEqual([terminal, window]);
});
