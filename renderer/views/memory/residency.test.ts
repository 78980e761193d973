import { expect, test } from "vitest";
import { cached } from "./residency.ts";

const known = { file: "a", pageSize: 4096, pages: 10, residentPages: 4, unknownBecause: null };
const unknown = { ...known, residentPages: null, unknownBecause: "not the owner" };

test("a file that the system will not tell about counts as neither cached nor uncached", () => {
  expect(cached([known, unknown])).toEqual({
    pages: 10,
    residentPages: 4,
    residentBytes: 16_384,
    share: 0.4,
    unknown: 1,
  });
  expect(cached([unknown])).toBeNull();
});
