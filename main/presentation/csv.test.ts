import fc from "fast-check";
import { expect, test } from "vitest";
import { toCsv } from "./csv.ts";

const line = (text: string | number | null): string =>
  toCsv({ columns: ["a"], rows: [{ a: text }] }).slice("a\r\n".length, -"\r\n".length);

test("formulas become text, and numbers stay numbers", () => {
  expect(["=SUM", " =", "+1", "-", "@x", "\t", "＝1", "a=b", -1, null].map(line)).toEqual([
    `"'=SUM"`,
    `"' ="`,
    `"'+1"`,
    `"'-"`,
    `"'@x"`,
    `"'\t"`,
    `"'＝1"`,
    `"a=b"`,
    "-1",
    "",
  ]);
});

test("any text can be read back, and none starts a formula", () => {
  const unit = fc.oneof(fc.constantFrom(..."=+-@'\", \t\r\n\0"), fc.string({ unit: "binary", maxLength: 1 }));
  const property = fc.property(fc.string({ unit }), (text) => {
    expect(line(text)).toMatch(/^"([^"]|"")*"$/);
    const cell = line(text).slice(1, -1).replaceAll('""', '"');
    expect(cell.trimStart()).not.toMatch(/^[=+\-@]/);
    expect(cell.replace(/^'/, "")).toBe(text);
  });
  fc.assert(property, { seed: 3, numRuns: 500 });
});
