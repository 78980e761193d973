import { expect, test } from "vitest";
import { opensWindow } from "./invocation.mjs";
import { root } from "./project.mjs";

test.for<[string[], boolean]>([
  [[], true],
  [["shards/"], true],
  [["web_train_000000.bin"], true],
  [["resources"], true],
  [["validate", "resources"], false],
  [["--json", "stats", "shards/"], false],
  [["--help"], false],
  [["--version"], false],
])("npm start -- %j opens the window: %s", ([args, expected]) => {
  expect(opensWindow(args, root)).toBe(expected);
});
