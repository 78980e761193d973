import { expect, test } from "vitest";
import { isPressed } from "./shortcuts.ts";

const NONE = { ctrlKey: false, metaKey: false, altKey: false, shiftKey: false };

test.each([
  ["CmdOrCtrl+O", { key: "o", code: "KeyO", ctrlKey: true }, false, true],
  ["CmdOrCtrl+O", { key: "o", code: "KeyO", ctrlKey: true }, true, false],
  ["CmdOrCtrl+O", { key: "O", code: "KeyO", ctrlKey: true, shiftKey: true }, false, false],
  ["CmdOrCtrl+Shift+8", { key: "*", code: "Digit8", metaKey: true, shiftKey: true }, true, true],
  ["Alt+T", { key: "†", code: "KeyT", altKey: true }, true, true],
  ["Alt+W", { key: "z", code: "KeyW", altKey: true }, false, false],
  ["Alt+Down", { key: "ArrowDown", code: "ArrowDown", altKey: true }, false, true],
])("%s for %j, on a Mac %s: %s", (keys, press, isMac, expected) => {
  expect(isPressed(keys, { ...NONE, ...press }, isMac)).toBe(expected);
});
