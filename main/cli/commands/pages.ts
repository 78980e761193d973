import { type Command, Option } from "commander";
import type { FilePages, ReadPattern, Replay, ReplayRun } from "../../contract/index.ts";
import { READ_PATTERNS, STRATEGIES } from "../../presentation/reading.ts";
import { byteSize, counted, exact, percent } from "../../presentation/wording.ts";
import { type DatasetFlags, wholeNumber, withDatasetFlags } from "../flags.ts";
import type { Session } from "../session.ts";
import { errorStyle, oneLine, print, printJson, style, table } from "../terminal.ts";

interface PagesFlags extends DatasetFlags {
  warm?: boolean;
  evict?: boolean;
  replay?: ReadPattern;
  batchTokens?: number;
  batches?: number;
}

const known = (count: number | null | undefined, spell = exact): string =>
  typeof count === "number" ? spell(count) : "unknown";

const COUNTERS: [string, (run: ReplayRun) => string][] = [
  ["cached at the start", (run) => known(run.residentBefore, percent)],
  ["time", (run) => `${(run.seconds * 1000).toFixed(1)} ms`],
  ["throughput", (run) => `${byteSize(run.bytes / run.seconds)}/s`],
  ["batches", (run) => exact(run.batches)],
  ["reads", (run) => exact(run.loader.reads)],
  ["bytes read", (run) => exact(run.loader.bytesRead)],
  ["page hits", (run) => known(run.loader.pageHits)],
  ["page misses", (run) => known(run.loader.pageMisses)],
  ["pages loaded", (run) => known(run.loader.pagesLoaded)],
  ["pages prefetched", (run) => known(run.loader.pagesPrefetched)],
  ["prefetched and used", (run) => known(run.loader.prefetchedUsed)],
  ["major faults", (run) => known(run.faults?.major)],
  ["from storage", (run) => known(run.faults?.storageBytes, byteSize)],
  ["chunk hits", (run) => exact(run.cache.hits)],
  ["chunk misses", (run) => exact(run.cache.misses)],
  ["chunks held", (run) => `${exact(run.cache.chunks)} (${byteSize(run.cache.bytes)})`],
  ["evicted for count", (run) => exact(run.cache.evictions.count)],
  ["evicted for memory", (run) => exact(run.cache.evictions.memory)],
  ["evicted as idle", (run) => exact(run.cache.evictions.idle)],
];

export function pages(program: Command, session: Session): void {
  const replays = "evict the files, then time batch reads, cold and warm, under --prefetch or else each strategy";
  const command = program
    .command("pages")
    .description("measure how much of each shard is in the page cache, change that, or time reads")
    .argument("<path...>", "shards, or folders of them")
    .addOption(new Option("--warm", "read the files into the page cache").conflicts(["evict", "replay"]))
    .option("--evict", "drop the files from the page cache")
    .addOption(new Option("--replay <pattern>", replays).choices(READ_PATTERNS))
    .option("--batch-tokens <n>", "the size of a replayed batch (default: 16384)", wholeNumber(1))
    .option("--batches <n>", "the most batches to replay (default: 1024)", wholeNumber(1));

  withDatasetFlags(command, "shards/ --replay strided").action(async (paths: string[], flags: PagesFlags) => {
    const { id: dataset } = await session.openAndWarn(paths, { ...flags, traceless: true });
    if (flags.warm) await session.call("warm", { dataset });
    if (flags.evict) await session.call("evict", { dataset });
    const replay = flags.replay && (await runReplay(session, dataset, flags.replay, flags));
    const { files } = await session.call("pages", { dataset });
    if (flags.json) return printJson({ files, ...replay });
    print(...table("lrrrl", [["file", "pages", "cached", "share"], ...files.map(row)]));
    if (replay) print(...describeReplay(replay));
    if (flags.evict && !replay && files.some((file) => file.residentPages)) {
      note("Some pages stayed: another process has them mapped, or their file system lives in memory.");
    }
  });
}

function note(text: string): void {
  process.stderr.write(`${errorStyle("accent", "note:")} ${oneLine(text)}\n`);
}

function runReplay(session: Session, dataset: number, pattern: ReadPattern, flags: PagesFlags): Promise<Replay> {
  note("This evicts these files from the page cache.");
  const { prefetch, batchTokens = null, batches = null } = flags;
  const strategies = prefetch ? [prefetch] : STRATEGIES;
  return session.call("replay", { dataset, patterns: [pattern], strategies, batchTokens, batches });
}

function describeReplay({ batchTokens, runs }: Replay): string[] {
  const part = (cold: boolean): string[] => {
    const chosen = runs.filter((run) => run.cold === cold);
    const rows = COUNTERS.map(([name, figure]) => [name, ...chosen.map(figure)]);
    const title = `${cold ? "Cold" : "Warm"} ${runs[0]?.pattern} reads of ${counted(batchTokens, "token")}`;
    const head = ["prefetch", ...chosen.map((run) => run.strategy)];
    return ["", style("bold", title), ...table(`l${"r".repeat(chosen.length)}`, [head, ...rows])];
  };
  const reasons = new Set(runs.flatMap((run) => run.loader.unknownBecause ?? []));
  return [...part(true), ...part(false), ...[...reasons].map((reason) => style("dim", reason))];
}

function row({ file, pages, residentPages, unknownBecause }: FilePages): string[] {
  const isKnown = pages !== null && residentPages !== null;
  const figures = isKnown ? [exact(residentPages), percent(residentPages / Math.max(pages, 1))] : ["unknown", ""];
  return [oneLine(file), pages === null ? "" : exact(pages), ...figures, oneLine(unknownBecause ?? "")];
}
