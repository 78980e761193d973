import { renameSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { host, scratch, until } from "../../e2e/stores/page.ts";
import { greetings, writeJsonl, writeShard, writeWordTokenizer } from "../../e2e/window/data.ts";
import { reopenDataset, useDataset } from "./dataset.ts";
import { editDraft, useDraft } from "./draft.ts";
import { currentPlace, distanceTo, newEntry, restoreHistory, stepHistory, useHistory } from "./history.ts";
import { setVisibleSpan, showToken, showView, useNavigation } from "./navigation.ts";
import { useNotice } from "./notice.ts";
import { closeCurrent, openPaths } from "./open-paths.ts";
import { showVocabulary } from "./token-view.ts";

const first = writeShard(join(scratch, "first.bin"), greetings(10));
const second = writeShard(join(scratch, "second.bin"), greetings(2));

async function go(way) {
  stepHistory(way);
  await until(() => !useDataset.getState().opening);
  return currentPlace();
}

beforeEach(() => restoreHistory({ entries: [newEntry(null)], index: 0 }));

test("Back and Forward retrace views, positions, filters and datasets", async () => {
  const trail = [currentPlace()];
  for (const move of [
    () => openPaths([first]),
    () => showVocabulary({ filter: "wor" }),
    () => showToken(700, 3),
    () => showView("checks"),
    () => openPaths([second]),
    closeCurrent,
  ]) {
    await move();
    trail.push(currentPlace());
  }
  for (const place of trail.slice(0, -1).reverse()) expect(await go("back")).toEqual(place);
  expect(distanceTo("back", useHistory.getState())).toBe(0);
  for (const place of trail.slice(1)) expect(await go("forward")).toEqual(place);
  await until(() => host.openDatasets.size === 0);
});

test("scrolling and a repeated click add no step, and a new step ends the way forward", async () => {
  await openPaths([first]);
  showView("browse");
  showView("browse");
  setVisibleSpan({ at: 400, end: 500 });
  showView("memory");
  expect((await go("back")).spot).toMatchObject({ view: "browse", top: 400 });
  expect((await go("back")).spot.view).toBe("overview");
  showView("tokens");
  expect(distanceTo("forward", useHistory.getState())).toBe(0);
});

test("a tokenizer that was chosen later is not undone by Back", async () => {
  const tokenizer = writeWordTokenizer(join(scratch, "words.json"), ["one"]);
  await openPaths([first]);
  showToken(5);
  await reopenDataset({ tokenizer });
  const { lifetime } = useDataset.getState().dataset;
  expect(await go("back")).toMatchObject({ source: { tokenizer }, spot: { view: "overview" } });
  expect(useDataset.getState().dataset.lifetime).toBe(lifetime);
});

test("a place whose files are gone says so, and opens once they are back", async () => {
  await openPaths([first]);
  showToken(700);
  await openPaths([second]);
  renameSync(first, `${first}.away`);
  expect(await go("back")).toBeNull();
  expect(useNotice.getState().failure.code).toBe("not-found");
  renameSync(`${first}.away`, first);
  await go("forward");
  expect((await go("back")).spot.top).toBe(700);
});

test("a place past the end of files that have shrunk is brought inside them", async () => {
  const shrinking = writeShard(join(scratch, "shrinking.bin"), greetings(10));
  await openPaths([shrinking]);
  showToken(900);
  await openPaths([second]);
  writeShard(shrinking, greetings(1));
  expect((await go("back")).spot).toMatchObject({ top: 99, selection: null });
});

test("Back leaves a form, and Forward brings back what was typed", async () => {
  await openPaths([first]);
  await openPaths([writeJsonl(join(scratch, "news.jsonl"), [{ text: "Hello" }])]);
  editDraft({ name: "typed" });
  await go("back");
  expect([useDraft.getState().draft, useNavigation.getState().view]).toEqual([null, "overview"]);
  await go("forward");
  expect(useDraft.getState().draft.options.name).toBe("typed");
  closeCurrent();
  expect(await go("back")).toBeNull();
});
