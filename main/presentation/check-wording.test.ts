import { expect, test } from "vitest";
import { asSentence, placeName } from "./check-wording.ts";

test.each([
  [110_692, 389_507, "a.bin, token 110,692 (389,507 in the dataset)"],
  [7, 7, "a.bin, token 7"],
  [null, null, "a.bin"],
])("offset %s at position %s is named %s", (tokenOffset, position, name) => {
  expect(placeName({ file: "a.bin", tokenOffset, position })).toBe(name);
});

test("a message alone gets a capital, and a name at its start keeps its spelling", () => {
  expect(asSentence("its index is missing.")).toBe("Its index is missing.");
  for (const name of ["llm.c", "nanoGPT", "nanotron", "modded-nanogpt's", "gpt2", "org/model"]) {
    expect(asSentence(`${name} stops.`)).toBe(`${name} stops.`);
  }
});
