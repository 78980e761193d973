// What the window remembers between runs. A stored format: e2e/fixtures holds a file of each version.
import { copyFileSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { RecentDataset } from "../contract/host.ts";
import { MAX_RECENT_DATASETS } from "../contract/recent.ts";

const VERSION = 1;
const MAX_PIXELS = 100_000;

export interface WindowPlace {
  x: number;
  y: number;
  width: number;
  height: number;
  maximized: boolean;
}

export interface Settings {
  window: WindowPlace | null;
  /** The latest first. */
  recent: RecentDataset[];
}

type Fields = Record<string, unknown>;

const isFields = (value: unknown): value is Fields => typeof value === "object" && value !== null;
const isText = (value: unknown): value is string => typeof value === "string";

function isPlace(value: unknown): value is WindowPlace {
  if (!isFields(value) || typeof value.maximized !== "boolean") return false;
  const within = (min: number) => (pixels: unknown) =>
    Number.isInteger(pixels) && Number(pixels) >= min && Number(pixels) <= MAX_PIXELS;
  return [value.x, value.y].every(within(-MAX_PIXELS)) && [value.width, value.height].every(within(1));
}

function isRecent(value: unknown): value is RecentDataset {
  if (!isFields(value) || !isText(value.name) || !Array.isArray(value.paths)) return false;
  const choices = [value.tokenizer, value.separator];
  return value.paths.length > 0 && value.paths.every(isText) && choices.every((it) => it === null || isText(it));
}

/** Null for a file that is missing or is not settings at all. */
function readFields(file: string): Fields | null {
  try {
    const stored: unknown = JSON.parse(readFileSync(file, "utf8"));
    return isFields(stored) && Number.isInteger(stored.version) ? stored : null;
  } catch {
    return null;
  }
}

/** Keeps each field that is valid and gives the others their defaults. */
function toSettings(stored: Fields | null): Settings {
  const { window, recent }: Fields = stored?.version === VERSION ? stored : {};
  return {
    window: isPlace(window) ? window : null,
    recent: Array.isArray(recent) ? recent.filter(isRecent).slice(0, MAX_RECENT_DATASETS) : [],
  };
}

export function readSettings(file: string): Settings {
  return toSettings(readFields(file));
}

/** Starts from the file and not from memory, since another window may have written it. Never throws. */
export function changeSettings(file: string, change: (settings: Settings) => Partial<Settings>): Settings {
  const stored = readFields(file);
  const before = toSettings(stored);
  const settings = { ...before, ...change(before) };
  // Never overwrite settings that a later release wrote.
  if (Number(stored?.version) > VERSION) return settings;
  try {
    mkdirSync(dirname(file), { recursive: true });
    if (!stored) setAside(file);
    const unfinished = `${file}.${process.pid}.tmp`;
    writeFileSync(unfinished, `${JSON.stringify({ version: VERSION, ...settings }, null, 2)}\n`, { flush: true });
    renameSync(unfinished, file);
  } catch (error) {
    process.stderr.write(`warning: the settings were not saved: ${error instanceof Error ? error.message : error}\n`);
  }
  return settings;
}

function setAside(file: string): void {
  try {
    copyFileSync(file, `${file}.damaged`);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
  }
}
