import { create } from "zustand";
import { showView } from "./navigation.ts";

/** The path of the file that the Values view shows. One that is not in the open dataset means its first. */
export const useTensor = create<{ path: string | null }>(() => ({ path: null }));

export function showTensor(path: string): void {
  useTensor.setState({ path });
  showView("values");
}
