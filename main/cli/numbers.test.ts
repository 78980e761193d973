import { expect, test } from "vitest";
import { numberRange } from "./flags.ts";
import { byteCount, wholeNumber } from "./numbers.ts";

test("a count is in powers of 1,000 and a size in powers of 1,024", () => {
  expect(["10M", "1.5B", "100k", "1,000,000", "1e8"].map(wholeNumber(1))).toEqual([1e7, 1.5e9, 1e5, 1e6, 1e8]);
  expect(["10M", "1,000,000"].map(byteCount(1))).toEqual([10 * 2 ** 20, 1e6]);
});

test("a value below the least is refused", () => {
  expect(() => wholeNumber(1)("0k")).toThrow("from 1 up");
  expect(() => byteCount(1)("0K")).toThrow("from 1 up");
});

test("both ends of a range are counts", () => {
  expect(["1k-2.5k", "1,000-2,000", "1e3"].map(numberRange)).toEqual([
    [1000, 2500],
    [1000, 2000],
    [1000, 1000],
  ]);
  expect(() => numberRange("1e-3")).toThrow("whole number");
});
