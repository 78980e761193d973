// The rows that `batch` gives, against those of Megatron Core's and OLMo-core's own loaders on the same files.
import { basename } from "node:path";
import { describe, expect } from "vitest";
import { endsOf, megatron, olmo } from "../cli/format-files.ts";
import { test } from "../cli/run.ts";
import { withMakers } from "./makers.ts";

/** The command's options, which loader_batches.py takes too. */
interface Settings {
  microBatch: number;
  seqLen: number;
  worldSize: number;
  gradAccum: number;
  seed: number;
  trainIters: number;
  dataSplit?: string;
  weights?: number[];
  dataCache?: string;
  set?: Record<string, number>;
}

/** Input ids by rank, micro-step and row. */
type Step = number[][][][];

const BATCH = { microBatch: 2, worldSize: 3, gradAccum: 2 };
const RUN = { ...BATCH, seqLen: 8, seed: 1234 };
const LENGTHS = [5, 13, 2, 9, 21, 3, 7, 1, 11, 4, 17, 6, 8];
const IDS_PER_FILE = 4000;

/** No id occurs twice in or across files, so equal ids are equal positions. */
function sequences(file: number, count: number, lengths = LENGTHS): number[][] {
  let id = file * IDS_PER_FILE;
  return Array.from({ length: count }, (_, at) =>
    Array.from({ length: lengths[(at + file) % lengths.length] ?? 0 }, () => id++),
  );
}

function optionsOf({ set = {}, ...settings }: Partial<Settings>): string[] {
  const flag = (name: string) => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  return [
    ...Object.entries(settings).flatMap(([name, value]) => [flag(name), String(value)]),
    ...Object.entries(set).flatMap(([name, value]) => ["--set", `${name}=${value}`]),
  ];
}

const rowsOf = (step: Step = []) =>
  step.flatMap((microSteps, rank) =>
    microSteps.flatMap((rows, microStep) => rows.map((ids, row) => ({ rank, microStep, row, ids }))),
  );

type Place = { step?: number; rank: number; microStep: number; row: number };
const byPlace = (a: Place, b: Place) =>
  (a.step ?? 0) - (b.step ?? 0) || a.rank - b.rank || a.microStep - b.microStep || a.row - b.row;

/** Files for one trainer, which its loader and the command both read. */
class TrainingData {
  readonly paths: string[] = [];
  readonly idsByStem = new Map<string, number[]>();
  readonly work;
  readonly trainer: "megatron" | "olmo-core";

  constructor(work, trainer: "megatron" | "olmo-core") {
    this.work = work;
    this.trainer = trainer;
  }

  /** Adds a file, or rewrites the one of this name. */
  write(stem: string, rows: number[][], table?: number[]): this {
    const isMegatron = this.trainer === "megatron";
    const files = isMegatron ? megatron(stem, rows, { table }) : olmo(stem, rows);
    for (const [name, content] of Object.entries(files)) this.work.write(`data/${name}`, content);
    if (!this.idsByStem.has(stem)) this.paths.push(this.work.path(`data/${stem}${isMegatron ? ".idx" : ".npy"}`));
    this.idsByStem.set(stem, rows.flat());
    return this;
  }

  /** Runs the real loader. Megatron leaves its index files in `dataCache`, or else beside the data. */
  async train(settings: Settings): Promise<{ steps: Step[]; separatesLastEpoch?: boolean }> {
    const json = JSON.stringify({ paths: this.paths, ...settings });
    return JSON.parse(await withMakers("loader_batches.py", this.trainer, json));
  }

  /** The same, with the index files where the command does not look, so that it has to work the order out. */
  trainElsewhere(settings: Settings) {
    return this.train({ ...settings, dataCache: this.work.path("elsewhere") });
  }

  arguments(settings: Partial<Settings>, ...more: Array<string | number>): string[] {
    return ["batch", ...this.paths, "--trainer", this.trainer, ...optionsOf(settings), ...more.map(String)];
  }

  /** Compares these steps, or else the first, the middle and the last. */
  async expectSteps(settings: Partial<Settings>, steps: Step[], numbers?: number[]): Promise<void> {
    for (const step of numbers ?? [1, Math.ceil(steps.length / 2), steps.length]) {
      const { exit, rows } = await this.work.json(...this.arguments(settings, "--step", step));
      expect(exit).toBe(0);
      expect(rows.toSorted(byPlace), `step ${step}`).toMatchObject(rowsOf(steps[step - 1]));
      for (const { ids, pieces } of rows) {
        const stored = pieces.flatMap(({ file, tokenOffset, tokens }) =>
          this.idsByStem.get(basename(file).replace(/\.\w+$/, ""))?.slice(tokenOffset, tokenOffset + tokens),
        );
        expect(stored, `the pieces of step ${step}`).toEqual(ids);
      }
    }
  }

  /** Compares where a document is read, and gives how many of its tokens are read at least once. */
  async expectReads(settings: Partial<Settings>, steps: Step[], document: number, own: number[] = []): Promise<number> {
    const reads = steps
      .flatMap((rows, at) => rowsOf(rows).map((row) => ({ step: at + 1, ...row })))
      .map(({ ids, ...place }) => ({ ...place, tokens: ids.filter((id) => own.includes(id)).length }))
      .filter(({ tokens }) => tokens > 0);
    const trainedOn = new Set(steps.flat(4));
    const tokensRead = own.filter((id) => trainedOn.has(id)).length;
    const ours = await this.work.json(...this.arguments(settings, "--document", document));
    expect({ ...ours, reads: ours.reads.toSorted(byPlace) }, `document ${document}`).toMatchObject({
      steps: [...new Set(reads.map(({ step }) => step))],
      reads,
      tokensRead,
    });
    return tokensRead;
  }

  async expectRefusal(settings: Partial<Settings>, step: number): Promise<void> {
    const { code, stdout, stderr } = await this.work.run(...this.arguments(settings, "--step", step));
    expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
    expect(stderr).not.toBe("");
  }

  async findings(): Promise<string[]> {
    const { findings } = await this.work.json("validate", ...this.paths, "--trainer", this.trainer);
    return findings.map(({ code }) => code);
  }
}

const single = (work) => new TrainingData(work, "megatron").write("web", sequences(0, 125));

/** Members of unequal sizes, whose names sort in reverse. */
function blend(work, members: number): TrainingData {
  const data = new TrainingData(work, "megatron");
  for (let at = 0; at < members; at += 1) data.write(`set${99 - at}`, sequences(at, 40 + ((at * 37) % 90)));
  return data;
}

describe("Megatron Core", () => {
  test.for([
    { name: "within an epoch", trainIters: 9, separates: false },
    { name: "with a separate last epoch", trainIters: 22, separates: true },
    { name: "with all epochs shuffled together", trainIters: 28, separates: false },
  ])("one dataset with a split, $name", async ({ trainIters, separates }, { work }) => {
    const data = single(work);
    const settings = { ...RUN, trainIters, dataSplit: "90,8,2" };
    const { steps, separatesLastEpoch } = await data.trainElsewhere(settings);
    expect(separatesLastEpoch).toBe(separates);
    await data.expectSteps(settings, steps);
    await data.expectRefusal(settings, trainIters + 40);
  });

  test("documents of several sequences, some of them empty, with no split", async ({ work }) => {
    const rows = sequences(0, 150, [0, 9, 0, 0, 8, 16, 3, 0, 1, 25, 7]);
    const data = new TrainingData(work, "megatron").write("web", rows, [0, 2, 3, 10, 11, 60, 149, 150]);
    const settings = { ...RUN, seed: 7, trainIters: 14 };
    await data.expectSteps(settings, (await data.trainElsewhere(settings)).steps);
  });

  test.for([
    { name: "three members", weights: [60, 25, 15], dataSplit: "90,10,0" },
    // NumPy's pairwise sum of these differs from a plain one in the last bit, which changes every step.
    { name: "nine members", weights: [0.5, 0.3, 0.2, 0.5, 0.3, 0.2, 0.2, 0.3, 0.8] },
    { name: "twelve members", weights: [0.2, 0.6, 0.8, 0.7, 0.5, 0.5, 0.1, 0.2, 0.1, 0.1, 0.3, 0.1], dataSplit: "9,1" },
  ])("a weighted blend of $name", async ({ name, ...mixture }, { work }) => {
    const data = blend(work, mixture.weights.length);
    const settings = { ...RUN, trainIters: 45, ...mixture };
    await data.expectSteps(settings, (await data.trainElsewhere(settings)).steps, [1, 2, 15, 30, 45]);
  });

  // The run fills one epoch exactly, so a blend's surplus brings in a second.
  test.for([
    { name: "is a blend when it has a split", split: { dataSplit: "100,0,0" }, separates: true },
    { name: "is no blend when it has none", split: {}, separates: false },
  ])("one dataset with a weight $name", async ({ split, separates }, { work }) => {
    const data = new TrainingData(work, "megatron").write("web", sequences(0, 107, [9]));
    const settings = { ...RUN, trainIters: 10, weights: [3], ...split };
    const { steps, separatesLastEpoch } = await data.trainElsewhere(settings);
    expect(separatesLastEpoch).toBe(separates);
    await data.expectSteps(settings, steps, [1, 10]);
  });

  test("a blend with no weights, which ends after one epoch", async ({ work }) => {
    const data = blend(work, 3);
    const settings = { ...RUN, trainIters: 40, dataSplit: "90,10,0" };
    const { steps } = await data.trainElsewhere(settings);
    expect(steps.length).toBeLessThan(settings.trainIters);
    await data.expectSteps(settings, steps);
    await data.expectRefusal(settings, steps.length + 1);
  });

  test("the steps that read a document", async ({ work }) => {
    const rows = sequences(0, 126);
    const table = Array.from({ length: 64 }, (_, document) => 2 * document);
    const data = new TrainingData(work, "megatron").write("web", rows, table);
    const settings = { ...RUN, trainIters: 22, dataSplit: "90,10,0" };
    const { steps } = await data.trainElsewhere(settings);
    const read = (document: number) =>
      data.expectReads(settings, steps, document, rows.slice(2 * document, 2 * document + 2).flat());
    expect(await read(0)).toBeGreaterThan(0);
    // The split falls between this document's two sequences, and the last document is all validation.
    expect(await read(56)).toBeGreaterThan(0);
    expect(await read(62)).toBe(0);
  });

  test("the steps that read a document of a blend's second member", async ({ work }) => {
    const [first, second] = [sequences(0, 90), sequences(1, 30)];
    const data = new TrainingData(work, "megatron").write("a", first).write("b", second);
    const settings = { ...RUN, trainIters: 20, weights: [2, 1] };
    const { steps } = await data.trainElsewhere(settings);
    expect(await data.expectReads(settings, steps, first.length + 3, second[3])).toBeGreaterThan(0);
  });
});

describe("Megatron Core's index files", () => {
  const settings = { ...RUN, seed: 99, trainIters: 22, dataSplit: "90,8,2" };

  test("beside the data, they supply the settings and are not taken for shards", async ({ work }) => {
    const data = single(work);
    const before = await work.json("stats", "data");
    const findings = await data.findings();
    const { steps } = await data.train(settings);
    expect(work.names("data/web/cache/GPTDataset_indices")).toHaveLength(12);

    await data.expectSteps(BATCH, steps);
    await data.expectReads(BATCH, steps, 4, sequences(0, 5)[4]);
    expect(await data.findings()).toEqual(findings);
    expect(await work.json("stats", "data")).toMatchObject({ exit: 0, tokens: before.tokens });
    expect(before.tokens).toBe(endsOf(sequences(0, 125)).at(-1));
  });

  test("of two runs, the settings choose one", async ({ work }) => {
    const data = single(work);
    const runs = [await data.train(settings), await data.train({ ...settings, seed: 5 })];
    await data.expectSteps({ ...BATCH, seed: 99 }, runs[0].steps, [22]);
    await data.expectSteps({ ...BATCH, seed: 5 }, runs[1].steps, [22]);
    await data.expectRefusal(BATCH, 1);
  });

  test("of another run, they are passed over", async ({ work }) => {
    const data = single(work);
    await data.train(settings);
    const longer = { ...settings, trainIters: 28 };
    await data.expectSteps(longer, (await data.trainElsewhere(longer)).steps, [1, 28]);
  });

  test.for([{ weights: [60, 25, 15] }, {}])(
    "of a blend (%j), they supply the weights too",
    async (mixture, { work }) => {
      const data = blend(work, 3);
      const dataCache = work.path("cache");
      const { steps } = await data.train({ ...settings, ...mixture, dataSplit: "90,10,0", trainIters: 15, dataCache });
      await data.expectSteps({ ...BATCH, dataCache }, steps);
    },
  );

  test("of a blend's members alone, they serve with the weights given", async ({ work }) => {
    const data = blend(work, 3);
    const blended = { ...settings, dataSplit: "90,10,0", weights: [60, 25, 15] };
    await data.expectSteps(blended, (await data.train(blended)).steps);
  });

  test("they still fit when only the ids change", async ({ work }) => {
    const data = single(work);
    await data.train(settings);
    data.write(
      "web",
      sequences(0, 125).map((ids) => ids.toReversed()),
    );
    expect(await data.findings()).not.toContain("stale-index-cache");
    await data.expectSteps(BATCH, (await data.train(settings)).steps, [22]);
  });

  test.for([
    { change: "sequences are added", rows: sequences(0, 160) },
    { change: "sequences are removed", rows: sequences(0, 100) },
    { change: "the sequences have other lengths", rows: sequences(0, 125, [9, 4, 15]) },
    { change: "the same sequences are in another order", rows: sequences(0, 125).toReversed() },
  ])("they are stale when $change", async ({ rows }, { work }) => {
    const data = single(work);
    await data.train(settings);
    data.write("web", rows);
    expect(await data.findings()).toContain("stale-index-cache");
    await data.expectRefusal(settings, 1);
  });
});

describe("OLMo-core", () => {
  const parts = (work) =>
    new TrainingData(work, "olmo-core")
      .write("part-2", sequences(0, 50))
      .write("part-0", sequences(1, 31))
      .write("part-1", sequences(2, 22));

  test.for([
    { name: "three ranks", settings: { ...RUN, seed: 34521 } },
    { name: "one rank", settings: { microBatch: 5, seqLen: 16, worldSize: 1, gradAccum: 1, seed: 0 } },
    { name: "a longer target length", settings: { ...RUN, set: { max_target_sequence_length: 32 } } },
  ])("$name, into the third epoch", async ({ settings }, { work }) => {
    const data = parts(work);
    const { steps } = await data.train({ ...settings, trainIters: 24 });
    await data.expectSteps(settings, steps, [1, 8, 9, 10, 11, 24]);
  });

  test("the steps that read a document", async ({ work }) => {
    const [first, second] = [sequences(0, 50), sequences(1, 31)];
    const data = new TrainingData(work, "olmo-core").write("part-0", first).write("part-1", second);
    const settings = { ...RUN, trainIters: 20 };
    const { steps } = await data.train(settings);
    expect(await data.expectReads(settings, steps, first.length + 3, second[3])).toBeGreaterThan(0);
  });
});
