import { expect, test } from "vitest";
import { toIdCells } from "./cells.ts";

test("a mask marks its runs, and padding ends its document once", () => {
  const untrained: Array<[number, number]> = [
    [10, 11],
    [13, 16],
  ];
  const cells = toIdCells({ at: 10, ids: [5, -100, 0, 0, 0, 0, 7], pieces: [], untrained }, 0, 0);
  expect(cells.filter((cell) => cell.untrained).map(({ at }) => at)).toEqual([10, 13, 14, 15]);
  expect(cells.map(({ kind }) => kind)).toEqual(["id", "id", "separator", "special", "special", "separator", "id"]);
});
