import { FlaskConical } from "lucide-react";
import { Bar, BarChart, LabelList, ResponsiveContainer, XAxis, YAxis } from "recharts";
import type { ReadPattern, ReplayRun } from "../../../main/contract/index.ts";
import { hitRate, READ_PATTERNS, STRATEGIES } from "../../../main/presentation/reading.ts";
import { byteSize, counted, exact, percent } from "../../../main/presentation/wording.ts";
import { Banner } from "../../components/Banner.tsx";
import { Placeholder } from "../../components/Placeholder.tsx";
import { type Column, Table } from "../../components/Table.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { runExperiment, useMemory } from "../../store/memory.ts";
import { INKS, Legend, TICK } from "./Legend.tsx";
import { settingsLine } from "./settings.ts";

const TITLES: Record<ReadPattern, string> = { sequential: "Sequential", strided: "Strided", random: "Random" };
/** Above this share in memory, a run cannot be called cold. */
const MAX_COLD_RESIDENT_SHARE = 0.01;

const RUNS = 2 * READ_PATTERNS.length * STRATEGIES.length;

const speed = ({ bytes, seconds }: ReplayRun): number => bytes / seconds;
const speedText = (value: unknown): string => (typeof value === "number" ? `${byteSize(value)}/s` : "");

function figure(title: string, of: (run: ReplayRun) => number | null | undefined, spell = exact): Column<ReplayRun> {
  const cell = (run: ReplayRun): string => {
    const value = of(run);
    return typeof value === "number" ? spell(value) : "unknown";
  };
  return { title, width: `minmax(${title.length > 10 ? 78 : 60}px, 1fr)`, numeric: true, cell };
}

const COLUMNS: Column<ReplayRun>[] = [
  { title: "Pattern", width: "116px", cell: ({ pattern, cold }) => `${TITLES[pattern]}, ${cold ? "cold" : "warm"}` },
  { title: "Prefetch", width: "72px", cell: ({ strategy }) => strategy },
  figure("Speed", speed, speedText),
  figure("Hit rate", ({ loader }) => hitRate(loader), percent),
  figure("Prefetched", ({ loader }) => loader.pagesPrefetched),
  figure("Prefetch used", ({ loader }) => loader.prefetchedUsed),
  figure("Major faults", ({ faults }) => faults?.major),
  figure("From disk", ({ faults }) => faults?.storageBytes, byteSize),
  {
    title: "Chunk hits",
    width: "minmax(92px, 1fr)",
    numeric: true,
    cell: ({ cache: { hits, misses } }) =>
      hits + misses > 0 ? `${exact(hits)} of ${exact(hits + misses)}` : "not used",
  },
];

/** Cold and warm have a scale each, since warm reads would flatten the differences between cold ones. */
function Speeds({ pattern, cold, runs }: { pattern: ReadPattern; cold: boolean; runs: ReplayRun[] }) {
  const alike = runs.filter((run) => run.cold === cold);
  const data = STRATEGIES.map((strategy) => {
    const run = alike.find((run) => run.pattern === pattern && run.strategy === strategy);
    return { strategy, speed: run && speed(run) };
  });
  const title = `${TITLES[pattern]}, ${cold ? "cold" : "warm"}`;
  return (
    <section className="chart-card" aria-label={title}>
      <Legend title={title} names={[]} />
      <figure className="plot">
        <ResponsiveContainer>
          <BarChart
            data={data}
            layout="vertical"
            aria-label={title}
            margin={{ top: 4, right: 66 }}
            barCategoryGap="20%"
          >
            <XAxis type="number" hide domain={[0, Math.max(1, ...alike.map(speed))]} />
            <YAxis
              type="category"
              dataKey="strategy"
              width={68}
              interval={0}
              tickLine={false}
              stroke="var(--line-strong)"
              tick={TICK}
            />
            <Bar dataKey="speed" fill={INKS[cold ? 0 : 1]} minPointSize={1} isAnimationActive={false}>
              <LabelList
                content={({ x, y, width, height, value }) => (
                  <text {...TICK} x={Number(x) + Number(width) + 5} y={Number(y) + Number(height) / 2 + 4}>
                    {speedText(value)}
                  </text>
                )}
              />
            </Bar>
          </BarChart>
        </ResponsiveContainer>
      </figure>
    </section>
  );
}

export function Experiment({ dataset, busy }: { dataset: Dataset; busy: boolean }) {
  const experiment = useMemory((state) => state.experiment);
  const { shards, bytes } = dataset.info;
  const start = (label: string, className: string) => (
    <button type="button" className={className} disabled={busy} onClick={() => void runExperiment(dataset)}>
      {label}
    </button>
  );
  if (!experiment) {
    const method =
      "Replays a trainer's sequential, strided and random batch reads under each strategy, cold and then warm.";
    const warning = `This will evict ${shards.length === 1 ? "this file" : `these ${exact(shards.length)} files`} (${byteSize(bytes)}) from the page cache, which slows any job that is reading them.`;
    return (
      <Placeholder icon={FlaskConical} title="Which prefetch strategy suits this disk?" detail={method}>
        <p>{warning}</p>
        {start("Evict and run", "primary")}
      </Placeholder>
    );
  }
  const {
    replay: { runs, batches, batchTokens },
    settings,
    state,
  } = experiment;
  const usesChunks = runs.some(({ cache }) => cache.hits + cache.misses > 0);
  const left = runs.filter((run) => run.cold).map((run) => run.residentBefore);
  const mostLeft = Math.max(...left.map((share) => share ?? 0));
  return (
    <>
      {(state === "cancelled" || state === "failed") && (
        <Banner
          status="note"
          title={`The experiment ${state === "failed" ? "failed" : "was cancelled"} after ${runs.length} of ${RUNS} runs.`}
        />
      )}
      {left.includes(null) && (
        <Banner
          status="note"
          title="The system does not report whether the files had left the page cache before the cold runs."
        />
      )}
      {mostLeft > MAX_COLD_RESIDENT_SHARE && (
        <Banner
          status="note"
          title={`The cold runs were not cold: up to ${percent(mostLeft)} stayed in memory.`}
          details={["Another process has these files mapped, or their file system lives in memory."]}
        />
      )}
      <div className="toolbar">
        <span className="muted clipped">
          {runs.length > 0 &&
            `${counted(batches, "read")} of ${counted(batchTokens, "token")}, measured once. A warm run repeats the cold one.`}
        </span>
        {start("Evict and run again", "push")}
      </div>
      <p className="experiment-settings muted">
        {settingsLine(settings)}.
        {runs.length > 0 && !usesChunks && " Mapped data does not pass through the chunk cache."}
      </p>
      <div className="activity speeds">
        {[true, false].flatMap((cold) =>
          READ_PATTERNS.map((pattern) => (
            <Speeds key={`${pattern}${cold}`} pattern={pattern} cold={cold} runs={runs} />
          )),
        )}
      </div>
      <Table label="Runs" items={runs.toSorted((a, b) => Number(b.cold) - Number(a.cold))} columns={COLUMNS} />
    </>
  );
}
