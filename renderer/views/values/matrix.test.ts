import fc from "fast-check";
import { expect, test } from "vitest";
import { matrixOf, positionOf, rowIndex } from "./matrix.ts";

test("a row's label and a column lead back to their position", () => {
  const shapes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 2, maxLength: 5 });
  const property = fc.property(shapes, fc.nat(), (shape, pick) => {
    const elements = shape.reduce((all, length) => all * length);
    const [matrix, position] = [matrixOf(shape, elements, 8), pick % elements];
    const index = [...rowIndex(matrix, Math.floor(position / matrix.columns)), position % matrix.columns];
    expect(positionOf(shape, index)).toBe(position);
  });
  fc.assert(property, { seed: 5 });
});

test("one long row is folded, and a place outside the tensor is refused", () => {
  expect(matrixOf([25], 25, 10)).toEqual({ rows: 3, columns: 10, leading: [] });
  expect(matrixOf([], 1, 10)).toEqual({ rows: 1, columns: 1, leading: [] });
  expect([[5], [6], [1, 3], [0, 0, 0]].map((index) => positionOf([2, 3], index))).toEqual([5, null, null, null]);
});
