import { expect, test } from "vitest";
import { readAsFlags } from "./command.ts";
import { digitsToTellApart, parseShape, valueName } from "./reading.ts";

test("shapes are read as people write them", () => {
  expect(["2,3", "2x3", "(2, 3)", "[2,3]"].map(parseShape)).toEqual(Array(4).fill([2, 3]));
  expect(parseShape("(5,)")).toEqual([5]);
  expect(["1M, 768", "1,000,000 × 768", "1_000_000,768"].map(parseShape)).toEqual(Array(3).fill([1e6, 768]));
  expect(["2,300", "2,0,5"].map(parseShape)).toEqual([
    [2, 300],
    [2, 0, 5],
  ]);
  expect(["", "2,,3", "2 300", "-1", "1.5", "9".repeat(20)].map(parseShape)).toEqual(Array(6).fill(null));
});

test("floats are shortened, and nothing else is", () => {
  const values = ["0.10000000149011612", "0.00001234567", "2.0", "NaN", "-Infinity", "18446744073709551615"];
  expect(values.map((value) => valueName(value))).toEqual(["0.1", "1.23457e-5", "2", ...values.slice(3)]);
});

test("what was said about a file becomes flags", () => {
  expect(readAsFlags({ dtype: "int8", offset: 0, shape: [2, 3] }).join(" ")).toBe(
    "--dtype int8 --offset 0 --shape 2,3",
  );
});

test("a number shows no digit that it does not hold", () => {
  expect([2 ** 63, "9223372036854775807", 2 ** 40].map((value) => valueName(value))).toEqual([
    "9.22337e+18",
    "9223372036854775807",
    "1099511627776",
  ]);
});

test("close values get the digits that tell them apart", () => {
  expect(
    [
      [1, 2, 3],
      [1, 1.0001, 1.0002],
      [1, 1],
    ].map((values) => digitsToTellApart(values, 3)),
  ).toEqual([3, 5, 3]);
});
