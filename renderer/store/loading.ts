import { create } from "zustand";
import type { LoaderSettings } from "../../main/contract/index.ts";

/** What the person has changed. It holds for every dataset until the window closes. */
export const useLoading = create<{ chosen: Partial<LoaderSettings> }>(() => ({ chosen: {} }));
