import { create } from "zustand";

export const MODES = ["tokens", "text", "ids"] as const;
export type Mode = (typeof MODES)[number];

/** How Browse draws the stream. It outlasts a dataset. */
export const useAppearance = create<{ mode: Mode; whitespace: boolean }>(() => ({ mode: "tokens", whitespace: false }));

export function nextMode(): void {
  useAppearance.setState(({ mode }) => ({ mode: MODES[MODES.indexOf(mode) + 1] ?? MODES[0] }));
}

export function toggleWhitespace(): void {
  useAppearance.setState(({ whitespace }) => ({ whitespace: !whitespace }));
}
