// Moving through the stream by document.
import type { DocumentPlace, Outcome } from "../../main/contract/index.ts";
import { call } from "../client.ts";
import { type Dataset, markLostOnFailure, useDataset } from "./dataset.ts";
import { select, showToken, useNavigation } from "./navigation.ts";
import { valueOrNotify } from "./notice.ts";
import { selectionOf } from "./place.ts";
import { useStatistics } from "./statistics.ts";

type Located = Promise<Outcome<DocumentPlace>>;

export function locate({ info, lifetime: { signal } }: Dataset, at: number): Located {
  return call("locate", { dataset: info.id, at }, { signal });
}

export function numbered({ info, lifetime: { signal } }: Dataset, document: number): Located {
  return call("document", { dataset: info.id, document }, { signal });
}

export function showDocument({ at }: Pick<DocumentPlace, "at">): void {
  showToken(at, 1, { align: 0 });
}

let moves = Promise.resolve();

/** Each move waits for the one before, so that a key pressed twice goes two documents. */
function move(
  find: (dataset: Dataset, focus: number) => Located,
  then: (place: DocumentPlace, dataset: Dataset) => void,
): void {
  moves = moves.then(async () => {
    const { dataset } = useDataset.getState();
    if (!dataset || dataset.lost || dataset.info.tokens === 0) return;
    const outcome = await find(dataset, useNavigation.getState().focus);
    if (dataset.lifetime.signal.aborted) return;
    if (!outcome.ok) markLostOnFailure(dataset, outcome.failure);
    const place = valueOrNotify(outcome);
    if (place) then(place, dataset);
  });
}

export function nextDocument(): void {
  move(locate, ({ at, tokens }, { info }) => at + tokens < info.tokens && showDocument({ at: at + tokens }));
}

export function previousDocument(): void {
  move(async (dataset, focus) => {
    const here = await locate(dataset, focus);
    return here.ok && here.value.at > 0 ? locate(dataset, here.value.at - 1) : here;
  }, showDocument);
}

/** Until the documents are counted, this picks a random token, which favours long documents. */
export function randomDocument(): void {
  const below = (count: number): number => Math.floor(Math.random() * count);
  move((dataset) => {
    const { stats } = useStatistics.getState();
    if (stats?.documents && !stats.partial) return numbered(dataset, below(stats.documents));
    return locate(dataset, below(dataset.info.tokens));
  }, showDocument);
}

export function selectDocument(): void {
  move(locate, ({ at, tokens }) => select(selectionOf(at, tokens)));
}
