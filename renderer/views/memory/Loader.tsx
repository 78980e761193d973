import type { LoaderSettings, MemoryStatus, Strategy } from "../../../main/contract/index.ts";
import { STRATEGIES } from "../../../main/presentation/reading.ts";
import { byteSize, clock, exact } from "../../../main/presentation/wording.ts";
import { Choice } from "../../components/Choice.tsx";
import { ShardName } from "../../components/ShardName.tsx";
import { Table } from "../../components/Table.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { adjust, changeSettings } from "../../store/memory.ts";
import { showToken } from "../../store/navigation.ts";
import { AMOUNTS, type Amount, binarySize } from "./settings.ts";

const STRATEGY_NOTES: Record<Strategy, [note: string, amount: Amount | null]> = {
  none: ["No prefetching: the kernel reads ahead as it would for any program.", null],
  sequential: ["Prefetches the window of bytes that follows each read.", "windowBytes"],
  random: ["Read-ahead is off, and the most used pages are fetched again if they are evicted.", "hotPages"],
  adaptive: ["Follows forward, backward and strided reads, with a window that grows and shrinks.", "maxWindowBytes"],
};

function Counters({ counts }: { counts: Record<string, number | string | null> }) {
  return (
    <dl className="counters">
      {Object.entries(counts).map(([name, count]) => (
        <div key={name}>
          <dt className="muted">{name}</dt>
          <dd>{typeof count === "number" ? exact(count) : (count ?? "unknown")}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Loader({ dataset, status }: { dataset: Dataset; status: MemoryStatus }) {
  const { settings, loader, cache, chunks } = status;
  const disabled = dataset.lost !== null;
  const change = (part: Partial<LoaderSettings>): void => void changeSettings(dataset, part);
  const [note, tunable] = STRATEGY_NOTES[settings.prefetch];

  function amount(key: Amount) {
    const [label, values, spell] = AMOUNTS[key];
    const offered = [...new Set([...values, settings[key]])].sort((a, b) => a - b);
    return (
      <Choice
        label={label}
        options={offered.map((value) => [String(value), spell(value)])}
        value={String(settings[key])}
        disabled={disabled}
        onChange={(value) => change({ [key]: Number(value) })}
      />
    );
  }

  return (
    <>
      <div className="tuning">
        <section aria-label="Loader">
          <header className="actions">
            <h2>Loader</h2>
            <button
              type="button"
              className="quiet push"
              disabled={disabled}
              onClick={() => void adjust(dataset, { resetCounters: true })}
            >
              Reset counters
            </button>
          </header>
          <div className="tuning-fields">
            <Choice
              label="Read by"
              options={[
                ["mmap", "Memory mapping"],
                ["pread", "Positioned reads"],
              ]}
              value={settings.mmap ? "mmap" : "pread"}
              disabled={disabled}
              onChange={(way) => change({ mmap: way === "mmap" })}
            />
            {amount("pageBytes")}
            <Choice
              label="Prefetch"
              options={STRATEGIES.map((strategy) => [strategy, strategy])}
              value={settings.prefetch}
              disabled={disabled}
              onChange={(prefetch) => change({ prefetch })}
            />
            {tunable && amount(tunable)}
          </div>
          <p className="muted">{loader.unknownBecause ?? note}</p>
          <Counters
            counts={{
              Reads: loader.reads,
              "Bytes read": byteSize(loader.bytesRead),
              "Page hits": loader.pageHits,
              "Page misses": loader.pageMisses,
              "Pages loaded": loader.pagesLoaded,
              Prefetched: loader.pagesPrefetched,
              "Prefetch used": loader.prefetchedUsed,
              ...(loader.direction && {
                "Read direction": loader.direction,
                "Window now": binarySize(loader.windowBytes ?? 1),
              }),
            }}
          />
        </section>
        <section aria-label="Chunk cache">
          <header className="actions">
            <h2>Chunk cache</h2>
            <button
              type="button"
              className="quiet push"
              disabled={disabled}
              onClick={() => void adjust(dataset, { clearCache: true })}
            >
              Clear
            </button>
          </header>
          <div className="tuning-fields">
            {amount("chunkElements")}
            {amount("maxChunks")}
            {amount("ttlSeconds")}
            {amount("cacheBytes")}
          </div>
          <p className="muted">Caches data that is not memory-mapped: positioned reads and decompressed frames.</p>
          <Counters
            counts={{
              Chunks: cache.chunks,
              Elements: cache.elements,
              Memory: byteSize(cache.bytes),
              Hits: cache.hits,
              Misses: cache.misses,
              Cleared: cache.evictions.cleared,
              "Evicted: count": cache.evictions.count,
              "Evicted: memory": cache.evictions.memory,
              "Evicted: idle": cache.evictions.idle,
            }}
          />
        </section>
      </div>
      {chunks.length === 0 ? (
        <p className="chart-nothing muted">No chunk is cached.</p>
      ) : (
        <Table
          label="Cached chunks"
          items={chunks}
          onRowClick={({ file, firstElement }) => {
            const shard = dataset.info.shards.find((shard) => shard.file === file);
            if (shard && firstElement < shard.tokens) showToken(shard.start + firstElement);
          }}
          columns={[
            {
              title: "Shard (last used first)",
              width: "minmax(120px, 1fr)",
              cell: ({ file }) => <ShardName file={file} />,
            },
            { title: "From element", width: "110px", numeric: true, cell: ({ firstElement }) => exact(firstElement) },
            { title: "Elements", width: "90px", numeric: true, cell: ({ elements }) => exact(elements) },
            { title: "Memory", width: "70px", numeric: true, cell: ({ bytes }) => byteSize(bytes) },
            { title: "Hits", width: "60px", numeric: true, cell: ({ hits }) => exact(hits) },
            { title: "Idle", width: "50px", numeric: true, cell: ({ idleSeconds }) => clock(idleSeconds) },
          ]}
        />
      )}
    </>
  );
}
