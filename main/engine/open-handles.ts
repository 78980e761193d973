import type { DatasetInfo, Method, ShardGroup, TextInfo } from "../contract/index.ts";
import type { SharedEngine } from "./shared-engine.ts";

/** What one page has open in the engine, so that it cannot use what others opened and leaves nothing behind. */
export class OpenHandles {
  readonly #datasets = new Set<unknown>();
  readonly #texts = new Set<unknown>();

  /** Whether the call names only this page's handles. A closing call also gives its handle up. */
  admit(method: Method, { dataset, text, a, b }: Record<string, unknown>): boolean {
    if (method === "close") return this.#datasets.delete(dataset);
    if (method === "close_text") return this.#texts.delete(text);
    // The core also reads a side that is given as a list, so a comparison must name both datasets plainly.
    const sides = [a, b].map((side) => (side as Partial<ShardGroup> | null | undefined)?.dataset);
    const named = ["compare", "compare_documents"].includes(method) ? sides : dataset === undefined ? [] : [dataset];
    const ownsDatasets = named.every((id) => this.#datasets.has(id));
    return ownsDatasets && (typeof text !== "number" || this.#texts.has(text));
  }

  /** Takes the result of each call that succeeded. */
  record(method: Method, result: unknown): void {
    if (method === "open") this.#datasets.add((result as DatasetInfo).id);
    if (method === "open_text") this.#texts.add((result as TextInfo).id);
  }

  closeAll(engine: SharedEngine): void {
    for (const dataset of this.#datasets) engine.call("close", { dataset });
    for (const text of this.#texts) engine.call("close_text", { text });
    this.clear();
  }

  clear(): void {
    this.#datasets.clear();
    this.#texts.clear();
  }
}
