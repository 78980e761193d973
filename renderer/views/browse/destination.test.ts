import { expect, test } from "vitest";
import { parseDestination } from "./destination.ts";

test.each([
  ["1,234", { kind: "token", number: 1234 }],
  ["12.5 %", { kind: "token", number: 125 }],
  ["100%", { kind: "token", number: 999 }],
  ["Doc 2k", { kind: "document", number: 2000 }],
  ["#0", { kind: "document", number: 0 }],
  ["101%", null],
  ["doc", null],
  ["-1", null],
])("%s", (text, expected) => expect(parseDestination(text, 1000)).toEqual(expected));
