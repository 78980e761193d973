import type { Calls, Failure, Progress } from "./generated.ts";

export type * from "./generated.ts";

export type Method = keyof Calls;
export type Params<M extends Method> = Calls[M]["params"];
export type Result<M extends Method> = Calls[M]["result"];
/** What `Progress.partial` holds during a call. */
export type ResultSoFar<M extends Method> = Calls[M]["partial"];

/** Failures travel as values, because a thrown error loses its fields across IPC. */
export type Outcome<T> = { ok: true; value: T } | { ok: false; failure: Failure };

/** What a client sends to the engine. The client chooses the id. */
export type Request = { type: "call"; id: number; method: Method; params: unknown } | { type: "cancel"; id: number };

/** What the engine sends back. Every call ends with exactly one `end`. */
export type Reply =
  { type: "progress"; id: number; progress: Progress } | { type: "end"; id: number; outcome: Outcome<unknown> };
