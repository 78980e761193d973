// The checks of near copies, and of benchmark items in the data.
import { expect } from "vitest";
import { encode, joined, prose, seeded } from "./prose.ts";
import { jsonl, test } from "./run.ts";
import { DOCUMENTS, GPT2, HEALTHY, setOf, TEXTS, train, validate } from "./sets.ts";

const variant = (ids, number) => [...ids, DOCUMENTS[number % 1000][2], 1000 + (number % 40_000)];
const changingLast = (count, change) => DOCUMENTS.map((ids, at) => (at < 1000 - count ? ids : change(at)));

test("near copies are a warning over a fifth of the documents, and exact copies are not counted twice", async ({
  work,
}) => {
  const near = (count) => setOf(changingLast(count, (at) => variant(DOCUMENTS[at - 400], at)));
  expect((await validate(work, near(190), ...GPT2)).of("near-duplicates")).toEqual([]);
  const { faults } = await validate(work, near(230), ...GPT2);
  expect(faults).toMatchObject([{ code: "near-duplicates", severity: "warning", other: { file: expect.any(String) } }]);
  expect(faults[0].message).toMatch(/^2[23]\d of the set's 1,000 documents/);
  const exact = await validate(work, setOf(changingLast(300, (at) => DOCUMENTS[at - 400])), ...GPT2);
  expect(exact.codes).toEqual(["duplicate-documents"]);
});

test("in a large set the share is a labelled sample's, also when all the copies are of one text", async ({ work }) => {
  const [texts, below] = [encode(prose(9000, 7)), seeded(3)];
  const files = { [train(0)]: joined(texts.map((ids, at) => (below(10) < 3 ? variant(texts[0], at) : ids))) };
  const [one, many] = [await validate(work, files, ...GPT2, "--threads", "1"), await validate(work, files, ...GPT2)];
  const [finding] = one.of("near-duplicates");
  expect(finding.message).toContain("of the sample's");
  expect(Math.abs(Number.parseFloat(finding.actual) - 30)).toBeLessThan(4);
  expect(many.of("near-duplicates")).toEqual([finding]);
  const healthy = await validate(work, { [train(0)]: joined(texts) }, ...GPT2);
  expect(healthy.check("near-duplicates")).toMatchObject({
    status: "passed",
    reason: expect.stringContaining("sample"),
  });
});

test("every item of a benchmark is found, wherever segments and shards cut it", async ({ work }) => {
  const items = TEXTS.map((text) => text.toUpperCase().replaceAll(" ", ",  "));
  const acrossDocuments = `${TEXTS[0].slice(-40)}${TEXTS[1].slice(0, 40)}`;
  work.write("all.jsonl", jsonl([...items, acrossDocuments, "Why?"]));
  work.write("none.txt", "Nothing in the data asks this question.\n");
  const ids = joined(DOCUMENTS);
  const cuts = [0, 50_000, 50_010, ids.length];
  const files = Object.fromEntries([0, 1, 2].map((at) => [train(at), ids.slice(cuts[at], cuts[at + 1])]));
  const report = await validate(work, files, ...GPT2, "--benchmark", "all.jsonl", "--benchmark", "none.txt");
  expect(report.of("contamination")).toMatchObject([
    { severity: "warning", position: 1, message: expect.stringContaining("1,000 of the 1,001 items in all.jsonl") },
  ]);
  expect(report.check("contamination").reason).toContain("1 item too short");
  const clean = await validate(work, HEALTHY, ...GPT2, "--benchmark", "none.txt");
  expect([clean.verdict, clean.check("contamination").status]).toEqual(["ok", "passed"]);
});

test("contamination never passes unchecked", async ({ work }) => {
  work.write("quiz.jsonl", jsonl([TEXTS[0]]));
  expect((await validate(work, HEALTHY, ...GPT2)).check("contamination").skipCause).toBe("not-applicable");
  const quick = await validate(work, HEALTHY, ...GPT2, "--benchmark", "quiz.jsonl", "--quick");
  expect(quick.check("contamination").skipCause).toBe("cannot-check");
  expect(await work.run("validate", "set", "--benchmark", "missing.jsonl")).toMatchObject({ code: 2 });
  const unknown = await validate(work, { [train(0)]: [7, 60_001, 60_002] }, "--benchmark", "quiz.jsonl");
  expect(unknown.unverified).toContain("contamination");
});
