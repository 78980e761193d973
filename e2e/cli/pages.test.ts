import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, closeSync, cpSync, openSync, readSync, statfsSync, truncateSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { root, shard, test } from "./run.ts";

const TMPFS = 0x01021994;
const NOBODY = 65534;
const canEvict = process.platform === "linux" && statfsSync(tmpdir()).type !== TMPFS;
const hasFincore = spawnSync("fincore", ["--version"]).status === 0;

function writeLarge(work) {
  work.write("a.bin", Buffer.concat([shard([], { count: 2 ** 24 }), Buffer.alloc(2 ** 25, "shardscope!")]));
}

describe.runIf(canEvict)("the page cache", () => {
  test.runIf(hasFincore)("residency is fincore's, and looking does not change it", async ({ work }) => {
    writeLarge(work);
    const theirs = () => Number(execFileSync("fincore", ["-nro", "PAGES", work.path("a.bin")], { encoding: "utf8" }));
    const ours = async (...flags) => (await work.json("pages", "a.bin", ...flags)).files[0];
    expect([(await ours("--evict")).residentPages, (await ours()).residentPages, theirs()]).toEqual([0, 0, 0]);

    const file = openSync(work.path("a.bin"));
    readSync(file, Buffer.alloc(100_000), 0, 100_000, 2 ** 24);
    closeSync(file);
    await expect.poll(async () => (await ours()).residentPages - theirs(), { timeout: 60_000 }).toBe(0);
    const part = await ours();
    expect(part.residentPages > 0 && part.residentPages < part.pages / 2).toBe(true);

    expect([(await ours("--warm")).residentPages, theirs()]).toEqual([part.pages, part.pages]);
  });

  test("a replay reads the same bytes under every strategy, and counts what each did", async ({ work }) => {
    writeLarge(work);
    const { runs, batches } = await work.json("pages", "a.bin", "--replay", "strided");
    const run = (strategy, cold) => runs.find((run) => run.strategy === strategy && run.cold === cold);
    expect([runs.length, new Set(runs.map(({ checksum }) => checksum)).size]).toEqual([8, 1]);
    expect(run("random", true)).toMatchObject({ residentBefore: 0, loader: { reads: batches, pageHits: 0 } });
    expect(run("random", false).loader).toMatchObject({ pageMisses: 0, pagesLoaded: 0 });
    const { pagesPrefetched, prefetchedUsed, direction } = run("adaptive", true).loader;
    expect([direction, prefetchedUsed / pagesPrefetched > 0.9]).toEqual(["strided", true]);

    const flags = ["--replay", "strided", "--prefetch", "none", "--no-mmap", "--max-chunks", "2"];
    const [cold] = (await work.json("pages", "a.bin", ...flags)).runs;
    expect(cold.checksum).toBe(runs[0].checksum);
    expect(cold.cache).toMatchObject({ chunks: 2, misses: 16, hits: batches - 16, evictions: { count: 14 } });
    const { stdout, stderr } = await work.run("pages", "a.bin", ...flags);
    expect([stderr, stdout]).toEqual([expect.stringContaining("evicts"), expect.stringMatching(/chunk misses +16\n/)]);
  });

  test.runIf(process.getuid?.() === 0)("it is unknown to a user who may only read the file", ({ work }) => {
    writeLarge(work);
    // That user may be unable to reach the checkout, or the Node that runs this test.
    for (const part of ["out/cli", "out/native"]) cpSync(join(root, part), work.path(part), { recursive: true });
    cpSync(process.execPath, work.path("node"), { dereference: true });
    chmodSync(work.folder, 0o755);
    const args = ["out/cli/shardscope.cjs", "pages", "a.bin", "--replay", "random", "--prefetch", "adaptive", "--json"];
    const { files, runs } = JSON.parse(
      execFileSync("./node", args, { cwd: work.folder, uid: NOBODY, gid: NOBODY, stdio: "pipe" }),
    );
    expect(files[0]).toMatchObject({ residentPages: null, unknownBecause: expect.stringContaining("owner") });
    expect(runs[0]).toMatchObject({ residentBefore: null, loader: { pageHits: null, pageMisses: null } });
  });

  test("showing a few tokens of a terabyte brings in a few pages", async ({ work }) => {
    work.write("a.dat", "");
    truncateSync(work.path("a.dat"), 2 ** 40);
    const told = ["a.dat", "--dtype", "float32"];
    expect((await work.json("show", ...told, "--at", String(2 ** 37), "--count", "3")).values).toEqual([0, 0, 0]);
    expect((await work.json("pages", ...told)).files[0].residentPages).toBeLessThan(16);
  });
});
