import { expect, test } from "vitest";
import { parseCount } from "./count.ts";

test.each([
  ["0", 0],
  [" 1,234,567 ", 1_234_567],
  ["100_000", 100_000],
  ["1e8", 1e8],
  ["1.1M", 1_100_000],
  ["10.3 B", 10_300_000_000],
])("%j is %d", (text, count) => expect(parseCount(text)).toBe(count));

test.each(["", "-1", "1.5", "1,5M", "lots", "1e99", "0x10"])("%j is no count", (text) => {
  expect(parseCount(text)).toBeNull();
});
