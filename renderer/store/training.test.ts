import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { prose } from "../../e2e/cli/prose.ts";
import { writeSpikedRun } from "../../e2e/cli/spiked-run.ts";
import { host, scratch, until } from "../../e2e/stores/page.ts";
import { useDraft } from "./draft.ts";
import { useNotice } from "./notice.ts";
import { openPaths } from "./open-paths.ts";
import { amendTraining, editSetting, showLog, showStep, useTraining } from "./training.ts";

const { set, log, step } = writeSpikedRun(scratch, prose(3000));
const asked = () => host.calls.filter((method) => method === "batch").length;
const batch = () => useTraining.getState().batch;

test("a log with no set open is offered as a corpus, with a note on where it belongs", async () => {
  await openPaths([log]);
  expect(useDraft.getState().draft.options.inputs).toEqual([log]);
  expect(useNotice.getState().note).toContain("“train.log” looks like a training log");
  await openPaths([join(scratch, "crawl.jsonl")]);
  expect(useNotice.getState().note).toBeNull();
});

test("the largest spike's step is worked out before it is clicked, and is shown only then", async () => {
  host.calls.length = 0;
  await openPaths([set]);
  expect(host.calls).not.toContain("is_log");
  showLog([log]);
  await until(() => asked() === 1);
  expect(batch()).toEqual({ value: null, failure: null, pending: null });
  showStep(step);
  expect(asked()).toBe(1);
  await until(() => batch().value);
  expect(batch().value).toMatchObject({ step, comparison: { standsOut: true } });

  amendTraining({ step: null });
  expect(batch().value).toBeNull();
  editSetting("seed", "7");
  showStep(step);
  await until(() => batch().value);
  expect(batch().value.run.settings.seed.value).toBe("7");
});

test("work that nobody asked for is given up, and after a cancellation another step is enough", async () => {
  amendTraining({ step: null });
  vi.useFakeTimers();
  editSetting("seed", "8");
  const before = asked();
  vi.advanceTimersByTime(3000);
  vi.useRealTimers();
  amendTraining({ row: null });
  expect(asked()).toBe(before);
  showStep(step);
  expect(asked()).toBe(before + 1);
  batch().pending.abort();
  await until(() => !batch().pending);
  showStep(2);
  await until(() => batch().value?.step === 2);
});
