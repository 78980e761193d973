import { expect, test } from "vitest";
import { searchCommand } from "./command.ts";
import { parseIds } from "./query.ts";

test("ids may be negative, within 32 bits", () => {
  expect(parseIds("[-100, 995]")).toEqual([-100, 995]);
  expect(["-2147483649", "4294967296", "1-2", "-"].map(parseIds)).toEqual([null, null, null, null]);
});

test("a command keeps negative ids from being read as a flag", () => {
  const source = { paths: ["set"], tokenizer: null, separator: null };
  expect(searchCommand(source, { kind: "ids", ids: [-100, 5] })).toBe("shardscope search set --ids -- -100,5");
});
