import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { checkNodeVersion, packagesAreInstalled } from "./node.mjs";

test.for(["20.19.0", "20.100.1", "22.12.0", "24.0.0-nightly1"])("Node %s will do", (version) => {
  expect(() => checkNodeVersion(version)).not.toThrow();
});

test.for(["18.20.8", "20.9.0", "20.18.3", "21.7.3", "22.11.0"])("Node %s is refused with an instruction", (version) => {
  expect(() => checkNodeVersion(version)).toThrow(`Node ${version} will not do: install 20.19+`);
});

const LOCKED = { "": {}, a: { version: "1.0.0" }, "other-platform": { version: "1.0.0", optional: true } };

test.for<[string, object | undefined, boolean]>([
  ["a fresh clone", undefined, false],
  ["a missing package", {}, false],
  ["another version", { a: { version: "0.9.0" } }, false],
  ["all but another platform's package", { a: { version: "1.0.0" } }, true],
])("packages, given %s", ([, installed, expected]) => {
  const project = mkdtempSync(join(tmpdir(), "shardscope-packages-"));
  onTestFinished(() => rmSync(project, { recursive: true }));
  writeFileSync(join(project, "package-lock.json"), JSON.stringify({ packages: LOCKED }));
  if (installed) {
    mkdirSync(join(project, "node_modules"));
    writeFileSync(join(project, "node_modules", ".package-lock.json"), JSON.stringify({ packages: installed }));
  }
  expect(packagesAreInstalled(project)).toBe(expected);
});
