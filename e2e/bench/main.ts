import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { constants } from "node:os";
import { join, resolve } from "node:path";
import { Argument, Command, InvalidArgumentError } from "commander";
import { cacheFolder } from "../../build/cache-folder.mjs";
import { exitWith } from "../../build/failure.mjs";
import { wholeNumber } from "../../main/cli/flags.ts";
import { describeMachine } from "./machine.ts";
import { SAMPLE_INTERVAL_MS } from "./measure.ts";
import type { BenchSettings, Suite } from "./suite.ts";
import { cleaning } from "./suites/cleaning.ts";
import { families } from "./suites/families.ts";
import { large } from "./suites/large.ts";
import { memory } from "./suites/memory.ts";
import { mixing } from "./suites/mixing.ts";
import { peers } from "./suites/peers.ts";
import { release } from "./suites/release.ts";
import { replay } from "./suites/replay.ts";
import { scaling } from "./suites/scaling.ts";
import { search } from "./suites/search.ts";
import { serial } from "./suites/serial.ts";
import { FULL_SIZE, stats } from "./suites/stats.ts";
import { tokenize } from "./suites/tokenize.ts";
import { window } from "./suites/window.ts";

const SUITES: Record<string, Suite> = {
  large,
  tokenize,
  peers,
  families,
  scaling,
  serial,
  stats,
  search,
  cleaning,
  mixing,
  replay,
  memory,
  window,
  release,
};

function parseInput(text: string): string {
  const path = resolve(process.env.INIT_CWD ?? "", text);
  if (!existsSync(path)) throw new InvalidArgumentError(`${path} does not exist.`);
  return path;
}

/** In the cache folder, because the temporary folder may live in memory, where syncing is free. */
function makeScratch(): string {
  mkdirSync(cacheFolder(), { recursive: true });
  const scratch = mkdtempSync(join(cacheFolder(), "bench-"));
  process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    process.on(signal, () => process.exit(128 + constants.signals[signal]));
  }
  return scratch;
}

async function benchmark(names: string[], options: Omit<BenchSettings, "scratch">): Promise<void> {
  const settings = { ...options, scratch: makeScratch() };
  console.log(describeMachine());
  console.log(`- Method: whole fresh processes, alternated, ${settings.runs} each`);
  console.log(`- Memory: the highest RssAnon, sampled every ${SAMPLE_INTERVAL_MS} ms`);
  for (const [name, suite] of Object.entries(SUITES)) {
    if (names.length === 0 || names.includes(name)) console.log(`\n## ${name}\n\n${await suite.run(settings)}`);
  }
}

const summaries = Object.entries(SUITES).map(([name, { summary }]) => `  ${name}: ${summary}`);

await new Command("npm run bench --")
  .addArgument(new Argument("[suite...]", "all of them by default").choices(Object.keys(SUITES)))
  .option("--runs <count>", "runs of each program", wholeNumber(1), 3)
  .option(
    "--input <path>",
    "your own corpus for tokenize and peers: a .jsonl or .parquet file, or a folder of .parquet files",
    parseInput,
  )
  .option("--release <checkout>", "a built checkout of an earlier release, for the release suite", parseInput)
  .option(
    "--tokens <count>",
    "the size of the dataset for stats, mixing, replay and memory, such as 1e8",
    wholeNumber(1e6),
    FULL_SIZE,
  )
  .option("--gigabytes <count>", "size of the window suite's large shard set", wholeNumber(1), 20)
  .addHelpText("after", `\nSuites:\n${summaries.join("\n")}`)
  .action(benchmark)
  .parseAsync()
  .catch((error: unknown) => exitWith(error, 1));
