// The current place as a link or a command, for somebody else.

import { documentsCommand } from "../../main/presentation/cleaning.ts";
import {
  datasetCommand,
  pagesCommand,
  scanCommand,
  searchCommand,
  shellWord,
} from "../../main/presentation/command.ts";
import { DESKTOP_LINK } from "../../main/presentation/link.ts";
import { compareCommand, vocabularyCommand } from "../../main/presentation/table-commands.ts";
import { batchCommand } from "../../main/presentation/training.ts";
import { isServed } from "../client.ts";
import { copy } from "./clipboard.ts";
import { DIFFERENCES_LISTED, useComparison } from "./comparison.ts";
import { type Dataset, useDataset } from "./dataset.ts";
import { encodePlace } from "./link.ts";
import { experimentCommand } from "./memory.ts";
import { currentSpot, useNavigation } from "./navigation.ts";
import { type Spot, spanOf } from "./place.ts";
import { useSearch } from "./search.ts";

/** Another window has another size, so this keeps the selection if it is on screen, and else the first token. */
function sharedSpot(): Spot {
  const spot = currentSpot();
  const at = spot.selection && spanOf(spot.selection).at;
  return at === useNavigation.getState().focus ? { ...spot, top: at } : { ...spot, selection: null };
}

function linkTo({ source }: Dataset, spot: Spot): string {
  return (isServed ? `${location.origin}/#` : DESKTOP_LINK) + encodePlace({ source, spot });
}

function browseCommand({ source }: Dataset, { top, selection }: Spot): string {
  const { search } = useSearch.getState();
  const { at, end } = selection ? spanOf(selection) : { at: top, end: top };
  const isOnHit = search?.hits[search.current ?? -1]?.at === at;
  if (search && (isOnHit || search.count === 0)) {
    const isFirst = search.count === 0 || (search.from === 0 && search.current === 0);
    return searchCommand(source, search.query, isFirst ? 0 : at);
  }
  return datasetCommand("show", source, ["--at", `${at}`, ...(end > at + 1 ? ["--count", `${end - at}`] : [])]);
}

function valuesCommand({ source, info }: Dataset, { file, tensor, element }: Spot): string {
  const path = (info.shards.find(({ path }) => path === file) ?? info.shards[0])?.path;
  const shown = {
    ...source,
    ...(path && { paths: [path] }),
    readAs: { ...source.readAs, ...(tensor !== null && { tensor }) },
  };
  return element === null ? datasetCommand("stats", shown, []) : datasetCommand("show", shown, ["--at", `${element}`]);
}

/** The command that prints what the view shows. */
function commandFor(dataset: Dataset, spot: Spot): string {
  const [{ source, settings }, { view, tokenPane }, { sides }] = [dataset, spot, useComparison.getState()];
  if (view === "browse") return browseCommand(dataset, spot);
  if (view === "documents")
    return documentsCommand(source, spot.documents.filter, spot.documents.flagging, spot.documents);
  if (view === "checks") return scanCommand(source, settings);
  const { run, step } = spot.training;
  if (view === "training" && (run.log || (run.trainer && step !== null)))
    return batchCommand(source, run, step === null ? [] : ["--step", `${step}`]);
  if (view === "memory") return spot.memoryPane === "experiment" ? experimentCommand(source) : pagesCommand(source);
  if (view === "values") return valuesCommand(dataset, spot);
  if (view === "overview") return datasetCommand("stats", source, []);
  // No command prints the other views, so this one opens them.
  if (view !== "tokens") return `shardscope ${shellWord(DESKTOP_LINK + encodePlace({ source, spot }))}`;
  if (tokenPane === "vocabulary") return vocabularyCommand(source, spot.vocabulary);
  if (tokenPane === "compare" && sides?.a.shards.length && sides.b.shards.length)
    return compareCommand(sides.a, sides.b, DIFFERENCES_LISTED, spot.overlapList !== null);
  return datasetCommand("stats", source, ["--distributions"]);
}

export async function copyPlace(as: "link" | "command"): Promise<void> {
  const { dataset } = useDataset.getState();
  if (dataset) await copy((as === "link" ? linkTo : commandFor)(dataset, sharedSpot()), as);
}
