import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { cliFile, root } from "../../../build/project.mjs";
import { ensurePython } from "../../../build/setup/python.mjs";
import type { CleanReport, DocumentList } from "../../../main/contract/index.ts";
import { exact, percent } from "../../../main/presentation/wording.ts";
import { gpt2, newerPython, OURS } from "../contenders.ts";
import { ensureCorpus, ensureLargeCorpus, warm } from "../corpus.ts";
import { measure } from "../measure.ts";
import { type Race, runRace } from "../race.ts";
import { atLeast, megabytes, type RaceResult, table, timingsTable, verdict } from "../report.ts";
import type { BenchSettings, Suite } from "../suite.ts";

const PLANTED = 1000;
const NEAR = ["--flag", "near-duplicate", "--json"];
const SIZES = [
  ["mixed", 5e6],
  ["mixed", 5e7],
  ["copies", 1e6],
  ["variants", 1e6],
] as const;

const ours = (...args: string[]): string[] => [process.execPath, cliFile, ...args];
const script = async (...args: string[]) => [await newerPython(), join(root, "e2e", "bench", "copies.py"), ...args];

async function printed<Value>(command: string[], file: string) {
  const measurement = await measure(command, file);
  return { ...measurement, value: JSON.parse(readFileSync(file, "utf8")) as Value };
}

async function onCorpus(title: string, inputs: string[], settings: BenchSettings): Promise<[RaceResult[], string[]]> {
  const at = (name: string): string => join(settings.scratch, name);
  const [planted, shards, flagged, judged] = [at("planted.jsonl"), at("shards"), at("flagged"), at("judged")];
  await measure(await script("plant", planted, ...inputs));
  await measure(ours("tokenize", ...inputs, "--val-every", "0", "--out", shards));
  // Appended, so that each copy comes after its original and is the one that is flagged.
  await measure(ours("tokenize", planted, "--append", "--out", shards));
  await warm(shards);

  const { value: list } = await printed<DocumentList>(ours("documents", shards, ...NEAR, "--limit", "65536"), flagged);
  const found = list.documents.filter(({ source }) => source?.file === planted).length / PLANTED;
  const { value: similarities } = await printed<number[]>(await script("judge", shards, flagged, gpt2.file), judged);
  const sound = similarities.filter((similarity) => similarity >= 0.75).length / similarities.length;

  // The peer does other work: it checks no candidate's similarity, and keeps whitespace in its shingles.
  const peer = await script("peer", shards);
  const races: Omit<Race, "difference">[] = [
    {
      title: `${title}, near-duplicates`,
      baseline: { name: "NumPy and rensa", command: () => peer, prints: true },
      challengers: [{ name: OURS, command: () => ours("documents", shards, ...NEAR), prints: true, unchecked: true }],
    },
    {
      title: `${title}, writing`,
      baseline: { name: "convert", command: (out) => ours("convert", shards, "--format", "llmc", "--out", out) },
      challengers: [
        {
          name: "clean --drop duplicate",
          command: (out) => ours("clean", shards, "--drop", "duplicate", "--out", out),
          unchecked: true,
        },
      ],
    },
  ];
  const results: RaceResult[] = [];
  for (const race of races)
    results.push({ title: race.title, timings: await runRace({ ...race, difference: () => undefined }, settings) });
  rmSync(shards, { recursive: true });
  return [
    results,
    [
      verdict(`${title}, 98% of ${exact(PLANTED)} planted copies found`, percent(found), found >= 0.98),
      verdict(`${title}, 99% of ${exact(similarities.length)} pairs at 0.75 or more`, percent(sound), sound >= 0.99),
      ...results.map(({ title, timings }, index) => atLeast(title, index === 0 ? 1.5 : 0.5, timings[1]?.speedUp)),
    ],
  ];
}

async function atSize(kind: string, count: number, { scratch }: BenchSettings): Promise<string[]> {
  const shards = join(scratch, "short");
  await measure(await script("write", shards, `${count}`, kind));
  const command = ours("documents", shards, "--tokenizer", "gpt2", ...NEAR);
  const { value, seconds, peakAnonymousBytes } = await printed<DocumentList>(command, join(scratch, "flagged"));
  rmSync(shards, { recursive: true });
  return [kind, exact(count), exact(value.count), `${seconds.toFixed(1)} s`, megabytes(peakAnonymousBytes)];
}

/** From text to deduplicated output, once, since the peer takes minutes. Its words are not our tokens. */
async function againstDatatrove(corpus: string, { scratch }: BenchSettings): Promise<string> {
  const at = (name: string): string => join(scratch, name);
  const [work, shards, clean, report] = [at("datatrove"), at("shards"), at("clean"), at("report")];
  const python = await ensurePython("e2e/bench/requirements-datatrove.txt");
  const theirs = await printed<{ removed: number }>(
    [python, join(root, "e2e", "bench", "datatrove_minhash.py"), corpus, work],
    report,
  );
  const tokenizing = await measure(ours("tokenize", corpus, "--val-every", "0", "--out", shards));
  const cleaned = await printed<CleanReport>(
    ours("clean", shards, "--drop", "near-duplicate", "--out", clean, "--json"),
    report,
  );
  for (const folder of [work, shards, clean]) rmSync(folder, { recursive: true });
  const seconds = tokenizing.seconds + cleaned.seconds;
  return table(
    ["Small corpus, whole job", "Time", "Speed", "Documents removed"],
    [
      ["datatrove's MinHash, text to text", `${theirs.seconds.toFixed(1)} s`, "1x", exact(theirs.value.removed)],
      [
        "tokenize and clean",
        `${seconds.toFixed(1)} s`,
        `${(theirs.seconds / seconds).toFixed(0)}x`,
        exact(cleaned.value.removed["near-duplicate"] ?? 0),
      ],
    ],
  );
}

export const cleaning: Suite = {
  summary: "finding near-duplicates against rensa and datatrove, their quality, and 50 million documents",
  async run(settings) {
    const large = await ensureLargeCorpus();
    const corpora = [
      await onCorpus("Small corpus", [(await ensureCorpus()).jsonl], settings),
      await onCorpus(
        "Large corpus",
        readdirSync(large).map((name) => join(large, name)),
        settings,
      ),
    ];
    const sizes = [];
    for (const [kind, count] of SIZES) sizes.push(await atSize(kind, count, settings));
    return [
      timingsTable(corpora.flatMap(([races]) => races)),
      `Targets:\n${corpora.flatMap(([, targets]) => targets).join("\n")}`,
      "Documents of 24 tokens, one run each. Of mixed ones a fifth are copies, half of them exact.",
      table(["Kind", "Documents", "Flagged", "Time", "Peak anonymous memory"], sizes),
      await againstDatatrove((await ensureCorpus()).jsonl, settings),
    ].join("\n\n");
  },
};
