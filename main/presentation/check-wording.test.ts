import { expect, test } from "vitest";
import { placeName } from "./check-wording.ts";

test.each([
  [110_692, 389_507, "a.bin, token 110,692 (389,507 in the dataset)"],
  [7, 7, "a.bin, token 7"],
  [null, null, "a.bin"],
])("offset %s at position %s is named %s", (tokenOffset, position, name) => {
  expect(placeName({ file: "a.bin", tokenOffset, position })).toBe(name);
});
