import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { host, scratch, until } from "../../e2e/stores/page.ts";
import { GPT2, greetings, writeShard } from "../../e2e/window/data.ts";
import { reopenDataset } from "./dataset.ts";
import { submitQuery, toggleIds, toggleSetting, typeQuery, useFindForm } from "./find-form.ts";
import { stepHistory } from "./history.ts";
import { showView, useNavigation } from "./navigation.ts";
import { openPaths } from "./open-paths.ts";
import { closeSearch, find, showHit, stepHit, useSearch } from "./search.ts";
import { findToken } from "./token-view.ts";

const shard = writeShard(join(scratch, "a.bin"), greetings(100));
const other = writeShard(join(scratch, "b.bin"), greetings(3));

async function settled() {
  await until(() => useSearch.getState().search?.counted && !useSearch.getState().search.task);
  return useSearch.getState().search;
}

function enter(text) {
  typeQuery(text);
  submitQuery();
}

beforeEach(async () => {
  await openPaths([other]);
  await openPaths([shard]);
});

test("a click on a token does not leave Find searching by ids", async () => {
  findToken({ id: GPT2.world });
  expect(useFindForm.getState()).toMatchObject({ text: "995", byId: true });
  enter("995, 13");
  expect((await settled()).query).toEqual({ kind: "ids", ids: [995, 13] });
  findToken({ id: GPT2.hello });
  enter("2024");
  expect((await settled()).query).toMatchObject({ kind: "text", text: "2024" });
  findToken({ id: GPT2.hello });
  find({ kind: "documents", shortest: 1, longest: 100 });
  expect(useFindForm.getState()).toMatchObject({ text: "", byId: false });
});

test("neither a mode, a refusal nor hits pass to the next dataset", async () => {
  toggleIds();
  enter("995");
  enter("words");
  expect(useFindForm.getState().isRefused).toBe(true);
  await openPaths([other]);
  expect(useFindForm.getState()).toMatchObject({ text: "", byId: false, isRefused: false });
  expect(useSearch.getState().search).toBeNull();
});

test("Match case counts again", async () => {
  enter("hello");
  expect((await settled()).count).toBe(0);
  toggleSetting("ignoreCase");
  expect((await settled()).count).toBe(3300);
});

test("only the latest of several queries answers", async () => {
  for (const text of ["Hello", "l", "nowhere", "."]) enter(text);
  expect(await settled()).toMatchObject({ query: { text: "." }, count: 3300 });
  enter("l");
  closeSearch();
  await reopenDataset();
  expect(useSearch.getState().search).toBeNull();
});

test.each([
  ["spread evenly", greetings(100), 9998],
  ["all near the start", [...greetings(30), ...Array(500_000).fill(GPT2.the)], 2998],
])("the hit before the first of thousands is the last, when they are %s", async (name, ids, last) => {
  await openPaths([writeShard(join(scratch, `${name}.bin`), ids)]);
  find({ kind: "ids", ids: [GPT2.world] });
  await settled();
  stepHit(-1);
  await until(() => useNavigation.getState().focus === last && !useSearch.getState().search.task);
  stepHit(1);
  await until(() => useNavigation.getState().focus === 2);
});

test("Back returns to an earlier list as it was, without reading the data again", async () => {
  enter("Hello");
  await settled();
  showHit(40);
  showView("checks");
  enter("world");
  await settled();
  host.calls.length = 0;
  stepHistory("back");
  stepHistory("back");
  expect(useSearch.getState().search).toMatchObject({ query: { text: "Hello" }, current: 40, count: 3300 });
  expect(useFindForm.getState().text).toBe("Hello");
  expect(host.calls).not.toContain("search");
});

test("hits are counted again when the files are reopened", async () => {
  const growing = writeShard(join(scratch, "growing.bin"), greetings(1));
  await openPaths([growing]);
  findToken({ id: GPT2.separator });
  await settled();
  writeShard(growing, greetings(4));
  await reopenDataset();
  expect((await settled()).count).toBe(4);
});
