import { create } from "zustand";
import type { LoaderSettings } from "../../main/contract/index.ts";

/** What the user has changed. It holds for every dataset until the window closes. */
export const useLoaderSettings = create<{ chosen: Partial<LoaderSettings> }>(() => ({ chosen: {} }));
