import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { firstDifference } from "../interop/shards.ts";
import { measure } from "./measure.ts";
import { type Contender, median, runRace } from "./race.ts";

const scratch = mkdtempSync(join(tmpdir(), "shardscope-race-"));
afterAll(() => rmSync(scratch, { recursive: true }));

function writer(name: string, content: string, log: string): Contender {
  const script = `const [, out, name, content, log] = process.argv;
    fs.mkdirSync(out); fs.writeFileSync(out + "/a.bin", content); fs.appendFileSync(log, name);`;
  return { name, command: (out) => [process.execPath, "-e", script, out, name, content, join(scratch, log)] };
}

function race(baseline: Contender, challenger: Contender) {
  const settings = { runs: 2, scratch, input: undefined };
  return runRace({ title: "Job", baseline, challengers: [challenger], difference: firstDifference }, settings);
}

test("the median of an odd and of an even number of runs", () => {
  expect([median([10, 1, 2]), median([10, 1, 2, 4]), median([7])]).toEqual([2, 3, 7]);
});

test("contenders alternate, and the baseline's speed is the unit", async () => {
  const timings = await race(writer("B", "same", "turns"), writer("c", "same", "turns"));
  expect(readFileSync(join(scratch, "turns"), "utf8")).toBe("cBcB");
  expect(timings).toMatchObject([{ name: "B", speedUp: 1 }, { name: "c" }]);
});

test("one wrong byte fails the race", async () => {
  await expect(race(writer("B", "same", "wrong"), writer("c", "sane", "wrong"))).rejects.toThrow(
    "c and B disagree: a.bin differs from byte 2",
  );
});

test("missing shards never count as equal", () => {
  const [empty, full] = [join(scratch, "empty"), join(scratch, "full")];
  mkdirSync(full);
  writeFileSync(join(full, "a.bin"), "x");
  expect(firstDifference(empty, empty)).toContain("holds no shards");
  expect(firstDifference(empty, full)).toBe("the shards are [], not [a.bin]");
});

test("a failing program is reported in its own words", async () => {
  const command = [process.execPath, "-e", "console.error('disk', 'full'); process.exit(3)"];
  await expect(measure(command)).rejects.toThrow("failed (3):\ndisk full");
});

test.runIf(process.platform === "linux")("the peak counts memory that the program filled", async () => {
  const script = "globalThis.held = Buffer.alloc(200e6, 1); setTimeout(() => {}, 500)";
  const { peakAnonymousBytes } = await measure([process.execPath, "-e", script]);
  expect(peakAnonymousBytes).toBeGreaterThan(200e6);
  expect(peakAnonymousBytes).toBeLessThan(300e6);
});
