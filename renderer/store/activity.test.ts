import { expect, test } from "vitest";
import { type CounterSample, ratesBetween } from "./activity.ts";

function reading(at: number, bytesRead: number, pageHits: number | null, pageMisses: number | null): CounterSample {
  return { at, status: { loader: { bytesRead, pageHits, pageMisses }, faults: null } };
}

test("a moment covers only what happened between two readings", () => {
  expect(ratesBetween(reading(1, 100, 0, 50), reading(3, 900, 30, 60))).toMatchObject({
    hitRate: 0.75,
    bytesRead: 400,
  });
  expect(ratesBetween(reading(1, 900, 30, 60), reading(2, 10, 1, 1))).toMatchObject({ hitRate: 0.5, bytesRead: 10 });
});

test("what is not known, or did not happen, is no zero", () => {
  const unknown = ratesBetween(reading(1, 0, 0, 0), reading(2, 50, null, null));
  expect(unknown).toMatchObject({ hitRate: null, majorFaults: null, storageBytes: null, bytesRead: 50 });
  expect(ratesBetween(reading(1, 5, 3, 1), reading(2, 5, 3, 1)).hitRate).toBeNull();
});
