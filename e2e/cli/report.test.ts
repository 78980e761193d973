import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { encode, joined } from "./prose.ts";
import { SEPARATOR, test } from "./run.ts";
import { DOCUMENTS, GPT2, HEALTHY, spoiled, TEXTS, VAL, VICTIM, VICTIM_IDS, validate, writeSet } from "./sets.ts";

async function pageOf(work, files, ...flags) {
  const { exit } = await validate(work, files, "--html", "report.html", ...flags);
  return { exit, page: readFileSync(work.path("report.html"), "utf8") };
}

const unescaped = (text) => text.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(Number(code)));
const marks = (page) => [...page.matchAll(/<mark>(.*?)<\/mark>/g)].map(([, text]) => unescaped(text));

test("the report has the verdict, the text at each finding, every check and shard, and charts", async ({ work }) => {
  const leaked = joined([...DOCUMENTS.slice(0, 50), DOCUMENTS[200], DOCUMENTS[200]]);
  const files = { ...spoiled(VICTIM_IDS.with(4321, 60_000)), [VAL]: leaked };
  const { exit, page } = await pageOf(work, files, ...GPT2, "--trainer", "llmc", "--threshold", "drift=0.4");
  expect(exit).toBe(1);
  for (const words of [
    "2 errors, 1 warning",
    `${VICTIM}, token 4,321`,
    "at most 50256",
    "steps an epoch",
    "drift 0.4",
  ]) {
    expect(page).toContain(words);
  }
  const [id, inVal, inTrain] = marks(page);
  expect([id, inTrain, inVal.length > 100 && TEXTS[200].startsWith(inVal)]).toEqual(["‹id 60000›", inVal, true]);
  const { checks } = await work.json("validate", "set");
  for (const { code } of checks) expect(page).toContain(`<td><code>${code}</code></td>`);
  for (const file of Object.keys(files)) expect(page).toContain(`<td><bdi>${file}</bdi></td>`);
  expect(page.match(/<svg /g)).toHaveLength(6);
  const aboutNulls = /Null rows and ids|<code>null-values<\/code>/g;
  expect(page.replace(aboutNulls, "")).not.toMatch(/NaN|Infinity|undefined|\bnull\b/);
});

test("dataset text and file names stay text, and the page needs nothing else", async ({ work }) => {
  const text = "</pre><script>x</script>\u202e";
  const name = `<img src=a> & 'b'.bin`;
  const { page } = await pageOf(work, { [name]: [SEPARATOR, 60_000, ...encode([text])[0]] }, ...GPT2);
  expect(unescaped(page)).toContain("</pre><script>x</script>⟨U+202E⟩");
  expect(unescaped(page)).toContain(name);
  expect(page).not.toMatch(/<(script|img|link|iframe|a)\b|url\(|@import|https?:|\u202e/);
  expect(page).toContain(`content="default-src 'none';`);
});

test("a report on samples says so, and has no charts even after a whole scan", async ({ work }) => {
  writeSet(work, HEALTHY);
  await work.json("stats", "set");
  await work.json("validate", "set", "--quick", "--html", "report.html");
  const page = readFileSync(work.path("report.html"), "utf8");
  expect(page).toMatch(/No problems found in samples[\s\S]+only samples were read/);
  expect(page).not.toContain("<svg");
});

test("a set with nothing to read still gets its report", async ({ work }) => {
  const { exit, page } = await pageOf(work, { [VAL]: "<!DOCTYPE html>", [VICTIM]: "" });
  expect([exit, page.includes("2 errors"), page.includes("no tokens to chart")]).toEqual([1, true, true]);
});

test("the report never replaces a shard, and a bad place is refused before the scan", async ({ work }) => {
  writeSet(work, HEALTHY);
  for (const path of [`set/${VICTIM}`, "set", "nowhere/report.html"]) {
    expect(await work.run("validate", "set", "--html", path)).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining(path),
    });
  }
  expect(work.ids(`set/${VICTIM}`)).toEqual(VICTIM_IDS);
});
