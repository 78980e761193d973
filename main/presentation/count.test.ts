import { expect, test } from "vitest";
import { parseBytes, parseCount } from "./count.ts";

test.each([
  ["0", 0],
  [" 1,234,567 ", 1_234_567],
  ["1_000_000", 1_000_000],
  ["1e8", 1e8],
  ["2.5e+3", 2500],
  ["100k", 100_000],
  ["1.1M", 1_100_000],
  ["1,500k", 1_500_000],
  ["10.3 B", 10_300_000_000],
])("%j is %d", (text, count) => expect(parseCount(text)).toBe(count));

test.each(["", "-1", "1.5", "1.000", "1,5M", "12,34", "1.0005k", "M", "10MB", "lots", "1e99", "0x10"])(
  "%j is no count",
  (text) => expect(parseCount(text)).toBeNull(),
);

test.each([
  ["4096", 4096],
  ["1,048,576", 2 ** 20],
  ["1e6", 1e6],
  ["12B", 12],
  ["64k", 2 ** 16],
  ["64 KB", 2 ** 16],
  ["1.5GiB", 1.5 * 2 ** 30],
])("%j is %d bytes", (text, bytes) => expect(parseBytes(text)).toBe(bytes));

test.each(["", "K", "1.5", "1.5B", "0.3K", "1kK", "-1", "4iB"])("%j is no size", (text) => {
  expect(parseBytes(text)).toBeNull();
});
