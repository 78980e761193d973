import { expect, test } from "vitest";
import { nameDivider } from "./name-parts.ts";

test.each([
  [
    ["web_2024_train_000010.bin", "web_2024_train_000011.bin"],
    ["web_2024_train_", "", "000010", ".bin"],
  ],
  [
    ["web_val_00_text_document.bin", "web_train_01_text_document.bin"],
    ["web_", "", "val_00", "_text_document.bin"],
  ],
  [
    ["crawl-of-march/part-7.npy", "books/part-9.npy"],
    ["", "crawl-of-marc", "h/part-7", ".npy"],
  ],
  [["a_single_long_name.bin"], ["", "a_single_long_", "name.bin", ""]],
])("%j keep what tells them apart", (names, parts) => {
  const divide = nameDivider(names);
  expect(divide(names[0])).toEqual(parts);
  for (const name of [...names, "x", ""]) expect(divide(name).join("")).toBe(name);
});
