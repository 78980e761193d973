// The loader's settings, as they are offered and named.
import type { LoaderSettings } from "../../../main/contract/index.ts";
import { counted, exact } from "../../../main/presentation/wording.ts";

export type Amount = Exclude<keyof LoaderSettings, "mmap" | "prefetch">;

const powers = (...exponents: number[]): number[] => exponents.map((exponent) => 2 ** exponent);

export function binarySize(bytes: number): string {
  const step = Math.min(3, Math.floor(Math.log2(bytes) / 10));
  return `${bytes / 1024 ** step} ${["B", "KiB", "MiB", "GiB"][step]}`;
}

export const AMOUNTS: Record<Amount, [label: string, values: number[], spell: (value: number) => string]> = {
  windowBytes: ["Window", powers(17, 20, 22, 24, 26), binarySize],
  maxWindowBytes: ["Largest window", powers(17, 20, 22, 24, 26, 28), binarySize],
  hotPages: ["Pages kept warm", powers(6, 8, 10, 12, 14, 16), exact],
  pageBytes: ["Page size for counters", powers(12, 14, 16, 21), binarySize],
  chunkElements: ["Chunk size", powers(14, 16, 18, 20, 22, 24), (count) => counted(count, "element")],
  maxChunks: ["Chunks kept", powers(0, 1, 2, 3, 4, 5, 6, 8), exact],
  ttlSeconds: ["Evict when idle for", [5, 30, 60, 300, 1800], (time) => (time < 60 ? `${time} s` : `${time / 60} min`)],
  cacheBytes: ["Memory limit", powers(24, 26, 27, 28, 30, 32), binarySize],
};

/** All but the prefetch strategy, on one line. */
export function settingsLine(settings: LoaderSettings): string {
  const amounts = Object.entries(AMOUNTS).map(
    ([key, [label, , spell]]) => `${label.toLowerCase()} ${spell(settings[key as Amount])}`,
  );
  return [`Read by ${settings.mmap ? "memory mapping" : "positioned reads"}`, ...amounts].join(" · ");
}
