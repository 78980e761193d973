import { create } from "zustand";

/** Those that belong to no dataset. */
export type DialogName = "open-link" | "basics" | "shortcuts" | "about";

export const useDialog = create<{ dialog: DialogName | null }>(() => ({ dialog: null }));

export function showDialog(dialog: DialogName | null): void {
  useDialog.setState({ dialog });
}
