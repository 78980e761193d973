import fc from "fast-check";
import { expect, test } from "vitest";
import { linearScale, logScale, tickText } from "./scales.ts";

test("ticks are round", () => {
  expect(linearScale(7.3, 9.9, 0.01).ticks).toEqual([7, 8, 9, 10]);
  expect(linearScale(0, 0.27, 0.01).ticks).toEqual([0, 0.1, 0.2, 0.3]);
  expect(linearScale(0, 2).ticks).toEqual([0, 1, 2]);
  expect(logScale(50_257).ticks.map(tickText)).toEqual(["1", "10", "100", "1K", "10K", "100K"]);
});

test("an axis holds its data and is never a single point", () => {
  const property = fc.property(fc.nat(), fc.nat(), (low, span) => {
    const { domain, ticks } = linearScale(low, low + span);
    expect([domain[0] <= low, domain[1] >= low + span, domain[0] < domain[1]]).toEqual([true, true, true]);
    expect(ticks.length).toBeLessThanOrEqual(7);
  });
  fc.assert(property, { seed: 3 });
});
