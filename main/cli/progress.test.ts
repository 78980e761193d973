import { expect, onTestFinished, test, vi } from "vitest";
import { ProgressDisplay } from "./progress.ts";

test("a resumed job shows its own speed and time left", () => {
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  const counts = { bytesDone: 820, bytesBefore: 800, bytesTotal: 1000, documents: 0, tokens: 0, tokensBefore: 0 };
  new ProgressDisplay().update({ ...counts, phase: "tokenizing", elapsedSeconds: 2, partial: null });
  expect(write).toHaveBeenCalledWith(expect.stringContaining("82%  10 B/s  0:18 left"));
});
