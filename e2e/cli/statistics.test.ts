import { existsSync, readdirSync, statSync, utimesSync } from "node:fs";
import { expect } from "vitest";
import {
  countsOf,
  distance,
  divergences,
  documentLengths,
  entropy,
  GPT2_BYTES,
  kindOf,
  parseCsv,
  ranked,
  sampleTexts,
  sum,
  textOf,
} from "./oracle.ts";
import { HELLO_WORLD, jsonl, SEPARATOR, shard, test } from "./run.ts";

const GPT2 = ["--tokenizer", "gpt2"];
const TEXTS = [...sampleTexts(), "Маяк стоит на скале, и свет его виден далеко в море."];
const near = (value) => expect.closeTo(value, 9);

/** Real text in several shards, with documents that run from one into the next. */
async function realSet(work) {
  work.write("corpus.jsonl", jsonl(TEXTS));
  const flags = ["--out", "set", "--shard-tokens", "2500", "--val-every", "10"];
  await work.json("tokenize", "corpus.jsonl", ...flags);
  const files = readdirSync(work.path("set")).sort();
  const [val, train] = ["_val_", "_train_"].map((split) => files.filter((file) => file.includes(split)));
  const idsOf = (names) => names.flatMap((file) => work.ids(`set/${file}`));
  return { files: [...val, ...train], val: idsOf(val), train: idsOf(train), ids: idsOf([...val, ...train]) };
}

/** Bins have to adjoin, and to hold every value between them. */
function expectBins(bins, values) {
  expect(bins.slice(1).map(({ first }) => first)).toEqual(bins.slice(0, -1).map(({ last }) => last + 1));
  const inside = ({ first, last }) => values.filter((value) => value >= first && value <= last).length;
  expect(bins.map(({ count }) => count)).toEqual(bins.map(inside));
  expect(sum(bins.map(inside))).toBe(values.length);
}

test("every total and distribution of real text equals an independent count", async ({ work }) => {
  const { files, ids, train, val } = await realSet(work);
  const { distributions, ...stats } = await work.json("stats", "set", "--distributions", "--top", "100000");
  const [order, lengths] = [ranked(ids), documentLengths(ids)];
  const ordinary = ids.filter((id) => id !== SEPARATOR);
  expect(stats).toMatchObject({
    partial: false,
    tokens: ids.length,
    documents: TEXTS.length,
    distinctTokens: order.length,
    entropyBits: near(entropy(ids)),
    bytesPerToken: near(Buffer.byteLength(TEXTS.join("")) / ordinary.length),
    vocabularyUse: near(order.length / 50257),
    splits: { train: train.length, val: val.length },
    topTokens: order.map(([id, count]) => ({ id, count })),
    shards: files.map((file) => {
      const own = work.ids(`set/${file}`);
      return {
        file,
        tokens: own.length,
        documents: countsOf(own).get(SEPARATOR) ?? 0,
        entropyBits: near(entropy(own)),
      };
    }),
  });

  const { ranks, byId, lengthPercentiles, kinds, stream } = distributions;
  expect([ranks[0].rank, ranks.at(-1).rank]).toEqual([1, order.length]);
  for (const { rank, id, count, coverage } of ranks) {
    expect([id, count]).toEqual(order[rank - 1]);
    expect(coverage).toEqual(near(sum(order.slice(0, rank).map(([, count]) => count)) / ids.length));
  }
  expectBins(byId, ids);
  expectBins(distributions.lengths, lengths);
  expect(lengthPercentiles).toEqual(
    [0, 1, 5, 25, 50, 75, 95, 99, 100].map((percent) => ({
      percent,
      tokens: lengths[Math.max(0, Math.ceil((percent * lengths.length) / 100) - 1)],
    })),
  );
  expect(kinds.map(({ kind }) => kind)).toEqual(expect.arrayContaining(["latin", "cyrillic", "cjk", "partial-bytes"]));
  expect(sum(kinds.map(({ tokens }) => tokens))).toBe(ids.length);
  for (const { kind, tokens, distinct } of kinds) {
    const own = ids.filter((id) => kindOf(id) === kind);
    expect([kind, tokens, distinct]).toEqual([kind, own.length, new Set(own).size]);
  }
  const folded = (ids) => ids.map((id) => id % 256);
  expect(stream.map(({ at, tokens }) => at + tokens)).toEqual([...stream.slice(1).map(({ at }) => at), ids.length]);
  for (const { at, tokens, entropyBits, drift } of stream) {
    const stretch = ids.slice(at, at + tokens);
    expect([entropyBits, drift]).toEqual([near(entropy(stretch)), near(distance(folded(stretch), folded(ids)))]);
  }

  const { stdout } = await work.run("stats", "set", "--distributions");
  expect(stdout).toContain(`${stats.bytesPerToken.toFixed(3)} bytes a token`);
  expect(stdout).toContain(`min ${lengths[0]}  p1`);
  expect(stdout).toMatch(
    new RegExp(`Validation +${val.length.toLocaleString("en")} tokens.+Document lengths.+Cyrillic`, "s"),
  );
});

test("the vocabulary lists every id with its bytes, kind and count", async ({ work }) => {
  const { ids } = await realSet(work);
  const counts = countsOf(ids);
  const { total, tokens, rows } = await work.json("vocabulary", "set", "--sort", "id");
  expect([total, tokens]).toEqual([50257, ids.length]);
  const line = (id, bytes, kind, count) => [id, bytes.toLowerCase().replaceAll(" ", ""), kind, count].join();
  expect(rows.map(({ id, bytes, kind, count }) => line(id, bytes, kind, count))).toEqual(
    GPT2_BYTES.map((bytes, id) => line(id, bytes.toString("hex"), kindOf(id), counts.get(id) ?? 0)),
  );

  const listed = async (...flags) => (await work.json("vocabulary", "set", ...flags)).rows.map(({ id }) => id);
  const [everyId, used] = [[...GPT2_BYTES.keys()], ranked(ids).map(([id]) => id)];
  expect(await listed("--used")).toEqual(used);
  expect(await listed("--used", "--reverse", "--limit", "5")).toEqual(used.toReversed().slice(0, 5));
  expect(await listed("--unused", "--ids", "200-900")).toEqual(everyId.slice(200, 901).filter((id) => !counts.has(id)));
  expect(await listed("--used", "--kind", "cyrillic")).toEqual(used.filter((id) => kindOf(id) === "cyrillic"));
  expect(await listed("--filter", "LIGHT", "--sort", "text")).toEqual(
    everyId.filter((id) => /light/i.test(textOf(id) ?? "")).sort((a, b) => GPT2_BYTES[a].compare(GPT2_BYTES[b])),
  );
  expect((await work.run("vocabulary", "set")).stdout).toContain("These are the first 50");
});

test("CSV keeps every token's text, and none becomes a formula", async ({ work }) => {
  work.write("a.bin", shard([SEPARATOR, ...HELLO_WORLD]));
  const rows = parseCsv((await work.run("vocabulary", "a.bin", "--csv", "--sort", "id", ...GPT2)).stdout);
  expect(rows).toHaveLength(50257);
  expect(rows.filter(({ text }) => /^\s*[=+\-@]/.test(text))).toEqual([]);
  expect(rows.filter(({ text }, id) => textOf(id) !== null && text.replace(/^'/, "") !== textOf(id))).toEqual([]);
  expect([28, 188, 201, 2634].map((id) => rows[id].text)).toEqual(["'=", "\0", "'\r", "é"]);
});

test("more ids than fit in one reply are all listed, with no tokenizer", async ({ work }) => {
  const ids = Array.from({ length: 70_000 }, (_, index) => 300_000 + index * 3);
  work.write("a.bin", shard(ids, { magic: 20240801, version: 7, Type: Uint32Array }));
  expect((await work.json("vocabulary", "a.bin", "--sort", "id")).rows.map(({ id }) => id)).toEqual(ids);
  expect(await work.run("vocabulary", "a.bin", "--unused")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--tokenizer"),
  });
});

test("compare measures train against validation, two shards, or two sets", async ({ work }) => {
  const { files, train, val } = await realSet(work);
  const [, first, second, third] = files.map((file) => `set/${file}`);
  const cases = [
    [["set"], train, val],
    [[first, second], work.ids(first), work.ids(second)],
    [[first, third, "--against", second], [...work.ids(first), ...work.ids(third)], work.ids(second)],
  ];
  for (const [paths, a, b] of cases) {
    const result = await work.json("compare", ...paths, "--top", "60000", ...GPT2);
    const [terms, inA, inB] = [divergences(a, b), countsOf(a), countsOf(b)];
    expect(result).toMatchObject({ exit: 0, tokensA: a.length, tokensB: b.length, distance: near(distance(a, b)) });
    expect(result.differences.map(({ divergence }) => divergence)).toEqual(
      [...terms.values()].sort((x, y) => y - x).map(near),
    );
    for (const { id, countA, countB, divergence } of result.differences) {
      expect([countA, countB, divergence]).toEqual([inA.get(id) ?? 0, inB.get(id) ?? 0, near(terms.get(id))]);
    }
  }
  expect(await work.json("compare", first, first)).toMatchObject({ distance: 0 });
  expect(parseCsv((await work.run("compare", "set", "--csv", "--top", "7")).stdout)).toHaveLength(7);
  expect((await work.run("compare", "set")).stdout).toContain(distance(train, val).toFixed(4));
});

test("a table that cannot be made says what to do", async ({ work }) => {
  work.write("a.bin", shard([SEPARATOR, ...HELLO_WORLD]));
  for (const [args, advice] of [
    [["compare", "a.bin"], "Name a second shard"],
    [["compare", "a.bin", "a.bin", "a.bin"], "--against"],
    [["vocabulary", "a.bin", "--ids", "9-3"], "rising range"],
    [["vocabulary", "a.bin", "--csv", "--json"], "cannot be used with"],
  ]) {
    expect(await work.run(...args)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(advice) });
  }
});

test("cached results equal fresh ones, and --no-cache neither reads nor writes them", async ({ work }) => {
  await realSet(work);
  const stats = (...flags) => work.json("stats", "set", "--distributions", ...flags);
  const fresh = await stats("--no-cache");
  for (const command of ["vocabulary", "compare", "validate"]) await work.json(command, "set", "--no-cache");
  expect(existsSync(work.path(".cache"))).toBe(false);
  expect(await stats("--threads", "1")).toEqual({ ...fresh, fromCache: false });
  expect(await stats()).toEqual({ ...fresh, fromCache: true });
  expect(await stats("--no-cache")).toEqual({ ...fresh, fromCache: false });
  expect(await work.json("compare", "set")).toEqual(await work.json("compare", "set", "--no-cache"));
});

test("a changed file misses the cache, even at the same size", async ({ work }) => {
  const top = async () => {
    const { fromCache, topTokens } = await work.json("stats", "a.bin", ...GPT2);
    return [fromCache, topTokens[0].id];
  };
  work.write("a.bin", shard([SEPARATOR, 995, 995]));
  expect([await top(), await top()]).toEqual([
    [false, 995],
    [true, 995],
  ]);
  const { atime, mtimeMs } = statSync(work.path("a.bin"));
  work.write("a.bin", shard([SEPARATOR, 262, 262]));
  utimesSync(work.path("a.bin"), atime, new Date(mtimeMs + 2000));
  expect(await top()).toEqual([false, 262]);
});
