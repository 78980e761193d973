// What the view fetches besides the validation: the text at findings, and the rest of a report.
import type { Failure } from "../../../main/contract/index.ts";
import type { ReadTokens } from "../../../main/presentation/excerpt.ts";
import { htmlReport } from "../../../main/presentation/report.ts";
import { ask, call } from "../../client.ts";
import { type Dataset, markLostOnFailure, useDataset } from "../../store/dataset.ts";
import { hasChanged } from "../../store/disk-changes.ts";
import { notify, valueOrNotify } from "../../store/notice.ts";

const CHANGED: Failure = {
  code: "file-changed",
  message: "No report was saved, because the files changed after they were checked.",
  hint: "Run the checks again first.",
};

export function tokenReader({ info, lifetime }: Pick<Dataset, "info" | "lifetime">): ReadTokens {
  return async (at, count) => {
    if (lifetime.signal.aborted) return null;
    const outcome = await call("read", { dataset: info.id, at, count }, lifetime);
    if (outcome.ok) return outcome.value;
    const { dataset } = useDataset.getState();
    if (dataset?.lifetime === lifetime) markLostOnFailure(dataset, outcome.failure);
    return null;
  };
}

export async function saveReport(dataset: Dataset): Promise<void> {
  const { info, validation, lifetime } = dataset;
  if (!validation) return;
  const distributions = valueOrNotify(await call("distributions", { dataset: info.id }, lifetime));
  const text = await htmlReport({ info, validation, distributions, read: tokenReader(dataset) });
  if (useDataset.getState().dataset?.lost?.code === "file-changed" || (await hasChanged(dataset)))
    return notify(CHANGED);
  if (lifetime.signal.aborted) return;
  const failure = valueOrNotify(await ask("save", { name: `${info.name}-report.html`, text }));
  if (failure) notify(failure);
}
