import { expect, test } from "vitest";
import type { Progress } from "../contract/index.ts";
import { pace } from "./wording.ts";

const resumed: Progress = {
  phase: "tokenizing",
  bytesDone: 820,
  bytesBefore: 800,
  bytesTotal: 1000,
  documents: 0,
  tokens: 0,
  tokensBefore: 0,
  elapsedSeconds: 2,
  partial: null,
};

test("an earlier run's work counts towards the share, and not towards the speed", () => {
  expect(pace(resumed)).toEqual({ share: 0.82, bytesPerSecond: 10, secondsLeft: 18 });
  expect(pace({ ...resumed, bytesDone: 800 })).toEqual({ share: 0.8, bytesPerSecond: 0, secondsLeft: null });
});

test("checking the finished shards promises no time", () => {
  expect(pace({ ...resumed, phase: "verifying" })).toMatchObject({ share: 0, secondsLeft: null });
});
