// How figures and untrusted text are put into words, the same in the window and the terminal.
import type { Piece, Progress } from "../contract/index.ts";

/** 1234567 as "1,234,567". */
export function exact(count: number): string {
  // Not Intl: loading its locale data would add to the start-up of every command.
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** "1 shard", "1,024 shards". */
export function counted(count: number, noun: string): string {
  return `${exact(count)} ${noun}${count === 1 ? "" : "s"}`;
}

function scaled(value: number, units: readonly string[]): string {
  let step = 0;
  let rest = value;
  while (rest >= 999.5 && step < units.length - 1) {
    rest /= 1000;
    step += 1;
  }
  return `${step === 0 || rest >= 999.5 ? exact(rest) : rest.toPrecision(3)} ${units[step]}`.trimEnd();
}

/** 10300000000 as "10.3 B". Below 100,000 the exact figure is as short. */
export function compact(count: number): string {
  return count < 100_000 ? exact(count) : scaled(count, ["", "K", "M", "B", "T"]);
}

/** In decimal units: "126 MB". */
export function byteSize(bytes: number): string {
  return scaled(bytes, ["B", "kB", "MB", "GB", "TB", "PB"]);
}

/** A share from 0 to 1. It never rounds to 0% or 100% when it is neither. */
export function percent(share: number): string {
  if (share > 0 && share < 0.0001) return "<0.01%";
  if (share < 1 && share >= 0.9995) return ">99.9%";
  const digits = share === 0 || share === 1 ? 0 : share < 0.1 ? 2 : 1;
  return `${(share * 100).toFixed(digits)}%`;
}

/** "0:42", "1:05:00". */
export function clock(seconds: number): string {
  const whole = Math.ceil(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const padded = (part: number): string => String(part).padStart(2, "0");
  return `${hours > 0 ? `${hours}:${padded(minutes)}` : minutes}:${padded(whole % 60)}`;
}

export interface Pace {
  share: number;
  bytesPerSecond: number;
  /** Null until there is a rate to go by. */
  secondsLeft: number | null;
}

/** The share includes what an earlier run did. The speed, and so the time left, is of this run alone. */
export function pace({ phase, bytesDone, bytesBefore, bytesTotal, elapsedSeconds }: Progress): Pace {
  const bytesPerSecond = elapsedSeconds > 0 ? Math.max(0, bytesDone - bytesBefore) / elapsedSeconds : 0;
  // These are the bytes of the finished shards, which say nothing about the work that is left.
  if (phase === "verifying") return { share: 0, bytesPerSecond, secondsLeft: null };
  return {
    share: bytesTotal > 0 ? Math.min(1, bytesDone / bytesTotal) : 0,
    bytesPerSecond,
    secondsLeft: bytesPerSecond > 0 ? Math.max(0, bytesTotal - bytesDone) / bytesPerSecond : null,
  };
}

const STEERING = /[^\P{Cc}\n\t]|[\p{Bidi_Control}\u2028\u2029\ufeff]/gu;

/** Replaces control and bidirectional characters with visible symbols. Newlines and tabs stay. */
export function visible(text: string): string {
  return text.replace(STEERING, (character) => {
    const code = character.charCodeAt(0);
    if (code < 0x20) return String.fromCharCode(0x2400 + code);
    return code === 0x7f ? "\u2421" : `⟨U+${code.toString(16).toUpperCase().padStart(4, "0")}⟩`;
  });
}

/** A token on one line, with its whitespace drawn: for tables and axes. */
export function tokenLabel(text: string): string {
  return visible(text).replaceAll(" ", "·").replaceAll("\n", "↵").replaceAll("\t", "→");
}

/** A piece as plain text, in which damage still leaves a trace. */
export function pieceText({ kind, text }: Piece): string {
  return kind === "invalid" ? "\ufffd" : kind === "unknown" ? `⟨id ${text}⟩` : text;
}
