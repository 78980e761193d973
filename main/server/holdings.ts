import type { RecentDataset } from "../contract/host.ts";
import type { DatasetInfo, Method, OpenOptions, TextInfo } from "../contract/index.ts";
import type { SharedEngine } from "./shared-engine.ts";

/** What one page has open in the engine, so that it uses no other page's, and leaves nothing behind. */
export class Holdings {
  readonly #datasets = new Map<unknown, RecentDataset>();
  readonly #texts = new Set<unknown>();

  dataset(id: unknown): RecentDataset | undefined {
    return this.#datasets.get(id);
  }

  /** A restarted engine gives out the same ids again, perhaps while this page is away. */
  covers(method: Method, { dataset, text }: Record<string, unknown>): boolean {
    if (method === "close") return this.#datasets.delete(dataset);
    if (method === "close_text") return this.#texts.delete(text);
    return (
      (dataset === undefined || this.#datasets.has(dataset)) && (typeof text !== "number" || this.#texts.has(text))
    );
  }

  /** For each call that has succeeded, so the engine has vouched for the types. */
  note(method: Method, params: unknown, result: unknown): void {
    if (method === "open_text") this.#texts.add((result as TextInfo).id);
    if (method !== "open") return;
    const [{ id, name, paths }, { tokenizer, separator, readAs }] = [result as DatasetInfo, params as OpenOptions];
    this.#datasets.set(id, { name, paths, tokenizer, separator, ...(readAs && { readAs }) });
  }

  release(engine: SharedEngine): void {
    for (const dataset of this.#datasets.keys()) engine.call("close", { dataset });
    for (const text of this.#texts) engine.call("close_text", { text });
    this.clear();
  }

  clear(): void {
    this.#datasets.clear();
    this.#texts.clear();
  }
}
