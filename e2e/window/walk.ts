// A seeded random walk over the window's actions, beside a model of what it should show.
import { join } from "node:path";
import { expect, type Page, test } from "@playwright/test";
import fc from "fast-check";
import { writeCharacterSet } from "./data.ts";
import { find, findField, results, tally } from "./find.ts";
import { figure, openTab, stream } from "./fixture.ts";

const STEPS = 90;
const TEXTS: Record<string, string> = {
  beads: "abed.bead.dab.".repeat(30),
  cafes: "cafe.face.fee.ace.".repeat(41),
  hedges: "hedge.aged.head.".repeat(57),
};
/** The other tokenizer, which reads the same ids as other text. */
const CAPITALS = "ABCDEFGHIJ";
const QUERIES = ["a", "ea", "e.", "d", "B", "CD", "E"];
const VIEWS = ["Overview", "Browse", "Tokens", "Checks", "Memory"];
const ACTIONS = [
  "open",
  "view",
  "view",
  "search",
  "search",
  "case",
  "back",
  "back",
  "back",
  "forward",
  "tokenizer",
  "reload",
];

/** What differs between the desktop and a browser. */
interface Driver {
  open(path: string): Promise<unknown>;
  chooseTokenizer(path: string): Promise<unknown>;
  travel(way: "back" | "forward"): Promise<unknown>;
}

interface Place {
  set: string;
  view: string;
  query: { text: string; ignoreCase: boolean } | null;
}

function textOf(set: string, isInCapitals: boolean): string {
  const text = TEXTS[set] ?? "";
  const characters = [...new Set(text)].sort();
  return isInCapitals ? Array.from(text, (it) => CAPITALS[characters.indexOf(it)]).join("") : text;
}

async function expectShown(page: Page, { set, view, query }: Place, text: string): Promise<void> {
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(set);
  await expect(page.getByRole("tab", { selected: true })).toHaveText(new RegExp(`^${view}`));
  await expect(page.getByRole("main")).toHaveAttribute("aria-busy", "false");
  const panel = page.getByRole("tabpanel");
  if (view === "Overview") {
    await expect(figure(page, "Tokens")).toContainText(`Tokens${text.length}in`);
    await expect(page.getByRole("region", { name: "First lines" })).toContainText(text.slice(0, 30));
  }
  if (view === "Tokens") {
    const labels = page.getByRole("figure", { name: "Most frequent" }).getByText(/^[a-zA-Z.]$/);
    await expect.poll(async () => (await labels.allTextContents()).sort()).toEqual([...new Set(text)].sort());
  }
  if (view === "Checks") await expect(panel).toContainText(`1 shard, ${text.length} tokens`);
  if (view === "Browse") await expect(stream(page)).toContainText(text.slice(0, 14));
  if (query) await expect(findField(page)).toHaveValue(query.text);
  if (view === "Browse" && query) {
    const pattern = new RegExp(`(?=${query.text.replace(".", "\\.")})`, query.ignoreCase ? "gi" : "g");
    await expect(tally(page)).toHaveText(new RegExp(`(^| )${text.match(pattern)?.length ?? 0} hits$`));
  } else await expect(results(page)).toBeHidden();
  await expect(page.getByRole("alert")).toHaveCount(0);
}

export async function walk(page: Page, folder: string, seed: number, driver: Driver): Promise<void> {
  test.slow();
  for (const [set, text] of Object.entries(TEXTS)) writeCharacterSet(join(folder, set), text);
  const capitals = join(writeCharacterSet(join(folder, "capitals"), CAPITALS), "meta.pkl");
  const inCapitals = new Set<string>();
  let [trail, index]: [Place[], number] = [[{ set: "beads", view: "Overview", query: null }], 0];
  await driver.open(join(folder, "beads"));

  async function act(action: string, chance: number, here: Place): Promise<void> {
    const other = (all: string[], now?: string): string =>
      all.filter((it) => it !== now)[chance % (all.length - 1)] ?? "";
    const step = (change: Partial<Place>): Place => {
      const next = { ...here, ...change };
      trail = [...trail.slice(0, ++index), next];
      return next;
    };
    const matchCase = page.getByRole("button", { name: "Match case" });
    if (action === "open") {
      const { set } = step({ set: other(Object.keys(TEXTS), here.set), view: "Overview", query: null });
      inCapitals.delete(set);
      await driver.open(join(folder, set));
    } else if (action === "view") await openTab(page, step({ view: other(VIEWS, here.view) }).view);
    else if (action === "search") {
      // A narrow field shows its buttons only while it has the focus.
      await findField(page).focus();
      const ignoreCase = (await matchCase.getAttribute("aria-pressed")) === "false";
      const query = { text: other(QUERIES, here.query?.text), ignoreCase };
      step({ view: "Browse", query });
      await find(page, query.text);
    } else if (action === "case" && here.view === "Browse" && here.query) {
      step({ query: { ...here.query, ignoreCase: !here.query.ignoreCase } });
      await findField(page).focus();
      await matchCase.click();
    } else if ((action === "back" && index > 0) || (action === "forward" && index < trail.length - 1)) {
      index += action === "back" ? -1 : 1;
      await driver.travel(action);
    } else if (action === "tokenizer" && inCapitals.delete(here.set)) {
      await page.getByRole("button", { name: /^Tokenizer: / }).click();
      await page.getByRole("menuitem", { name: "Detect from the data" }).click();
    } else if (action === "tokenizer") {
      inCapitals.add(here.set);
      await driver.chooseTokenizer(capitals);
    } else if (action === "reload") await page.reload();
  }

  const moves = fc.sample(fc.noBias(fc.tuple(fc.constantFrom(...ACTIONS), fc.nat())), { seed, numRuns: STEPS });
  for (const [number, [action, chance]] of [["start", 0] as const, ...moves].entries()) {
    await test.step(`${number}: ${action}`, async () => {
      await act(action, chance, trail[index] as Place);
      const here = trail[index] as Place;
      await expectShown(page, here, textOf(here.set, inCapitals.has(here.set)));
    });
  }
}
