import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { host, scratch, until } from "../../e2e/stores/page.ts";
import { greetings, writeCharacterSet, writeShard } from "../../e2e/window/data.ts";
import { chooseSide, openAsSide, refreshOthers, runComparison, showOccurrences, useComparison } from "./comparison.ts";
import { reopenDataset, useDataset } from "./dataset.ts";
import { stepHistory } from "./history.ts";
import { useNotice } from "./notice.ts";
import { closeCurrent, openPaths } from "./open-paths.ts";
import { useSearch } from "./search.ts";
import { showPane } from "./token-view.ts";

const dataset = () => useDataset.getState().dataset;
const sides = () => useComparison.getState().sides;
const plays = writeCharacterSet(join(scratch, "plays"), "to be or not to be ".repeat(40));
const zoo = writeCharacterSet(join(scratch, "zoo"), "a zebra to be ".repeat(40));

async function compare(open, against) {
  await openPaths([open]);
  showPane("compare");
  host.chosen = [against];
  await openAsSide(dataset(), "b", "folder");
  await runComparison(dataset());
  return useComparison.getState().outcome.value;
}

test("a tokenizer that is chosen for side A does not reach side B, and the sides stay", async () => {
  await compare(writeShard(join(scratch, "a.bin"), greetings(5)), zoo);
  await reopenDataset({ tokenizer: "gpt2" });
  await until(sides);
  expect(useComparison.getState().outcome).toBeNull();
  expect([sides().a.info.tokenizer.name, sides().b.info.tokenizer.name]).toEqual(["gpt2", "meta.pkl"]);
});

test("a token that only side B has leads to B, and Back to the comparison", async () => {
  const { differences } = await compare(plays, zoo);
  await showOccurrences(sides().b, differences.find(({ text }) => text === "z").idB);
  await until(() => useSearch.getState().search?.counted);
  expect([dataset().info.name, useSearch.getState().search.count]).toEqual(["zoo", 40]);
  stepHistory("back");
  await until(sides);
  expect([sides().a.info.name, sides().b.info.name]).toEqual(["plays", "zoo"]);
});

test("a result goes with its sides, and a second dataset is closed once no side uses it", async () => {
  await compare(plays, zoo);
  const late = runComparison(dataset());
  chooseSide("b", { other: null, shards: null });
  await late;
  expect(useComparison.getState().outcome).toBeNull();
  await until(() => host.openDatasets.size === 1);
  await compare(plays, zoo);
  closeCurrent();
  await until(() => host.openDatasets.size === 0);
  expect(sides()).toBeNull();
});

test("a second dataset is read again when its files change, or when it is chosen again", async () => {
  const growing = join(scratch, "growing");
  await compare(plays, writeCharacterSet(growing, "to be ".repeat(40)));
  writeCharacterSet(growing, "to be ".repeat(50));
  await refreshOthers();
  expect([useComparison.getState().outcome, sides().b.info.tokens]).toEqual([null, 300]);
  rmSync(growing, { recursive: true });
  await refreshOthers();
  expect([useNotice.getState().failure.code, sides().b.shards]).toEqual(["not-found", []]);
  writeCharacterSet(growing, "to be ".repeat(60));
  await openAsSide(dataset(), "b", "folder");
  expect([useNotice.getState().failure, sides().b.info.tokens]).toEqual([null, 360]);
});

test("sides never come to stand for other shards", async () => {
  const [first] = [0, 1, 2].map((number) =>
    writeShard(join(scratch, "set", `a_train_00000${number}.bin`), greetings(2)),
  );
  await openPaths([join(scratch, "set")]);
  showPane("compare");
  chooseSide("b", { shards: [1] });
  rmSync(first);
  await reopenDataset();
  expect([sides().a.shards, sides().b.shards]).toEqual([[], []]);
  expect(useNotice.getState().note).toContain("list of shards has changed");
});
