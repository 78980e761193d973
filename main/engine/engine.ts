import type { MentionNames, Method, Outcome, Params, Progress, Result } from "../contract/index.ts";
import { loadNativeEngine, type NativeEngine } from "./addon.ts";
import { parseReply } from "./text.ts";

const PROGRESS_INTERVAL_MS = 100;

export interface CallOptions {
  onProgress?: (progress: Progress) => void;
  signal?: AbortSignal;
}

export class Engine {
  readonly #native: NativeEngine;
  readonly #names: MentionNames;

  /** `root` is the folder that holds `out/` and `resources/`. With `served`, it can reach no other files. */
  constructor(root: string, names: MentionNames, served?: string[]) {
    this.#names = names;
    this.#native = loadNativeEngine(root, served);
  }

  /** Never rejects: a failure, cancellation included, is an outcome. */
  call<M extends Method>(method: M, params: Params<M>, options: CallOptions = {}): Promise<Outcome<Result<M>>> {
    const { onProgress, signal } = options;
    const parse = <T>(json: string): T => parseReply(json, this.#names, method);
    return new Promise((resolve) => {
      const call = this.#native.start(method, JSON.stringify(params ?? null), (outcome) => {
        clearInterval(sampler);
        signal?.removeEventListener("abort", cancel);
        resolve(parse(outcome));
      });
      const cancel = (): void => call.cancel();
      const sampler = onProgress && setInterval(() => onProgress(parse(call.poll())), PROGRESS_INTERVAL_MS);
      if (signal?.aborted) cancel();
      signal?.addEventListener("abort", cancel);
    });
  }
}
