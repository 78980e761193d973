// Speaks to the server from inside a real page, to send what the renderer never would.
import type { Page } from "@playwright/test";
import type { Method, Outcome, Params, Result } from "../../main/contract/index.ts";
import type { JobRequest } from "../../main/contract/jobs.ts";
import type { ToPage } from "../../main/contract/remote.ts";
import type { Server } from "./fixture.ts";

/** Sends the frames on a socket of their own. Gives the code that it closed with, or "open" if it answered them. */
export function sendFrames(page: Page, port: number, protocols: string[], frames: Array<string | number[]> = []) {
  return page.evaluate(
    ([port, protocols, frames]) =>
      new Promise<number | "open">((resolve) => {
        const socket = new WebSocket(`ws://127.0.0.1:${port}/socket?page=${crypto.randomUUID()}`, protocols);
        const last = { type: "ask", id: 1, question: { method: "recent", params: null } };
        socket.onopen = () => {
          for (const frame of frames) socket.send(typeof frame === "string" ? frame : new Uint8Array(frame));
          socket.send(JSON.stringify({ received: 0, message: last }));
        };
        socket.onmessage = ({ data }) => JSON.parse(data).message?.type === "answer" && resolve("open");
        socket.onclose = ({ code }) => resolve(code);
      }),
    [port, protocols, frames] as const,
  );
}

export type Call = <M extends Method>(method: M, params: Params<M>) => Promise<Outcome<Result<M>>>;

/** Adds a job to the queue and waits for it to end. */
export type RunJob = (job: Omit<JobRequest, "id">) => Promise<Outcome<unknown>>;

export interface RawClient {
  call: Call;
  runJob: RunJob;
}

export async function rawClient(page: Page, { port, token }: Server): Promise<RawClient> {
  await page.goto(`http://127.0.0.1:${port}/`);
  const client = await page.evaluateHandle(async (token) => {
    const socket = new WebSocket(`ws://${location.host}/socket?page=${crypto.randomUUID()}`, ["shardscope", token]);
    await new Promise((resolve) => socket.addEventListener("open", resolve));
    let [received, lastId] = [0, 0];
    const send = (request: object, listener: (message: ToPage, id: number) => void): void => {
      const id = ++lastId;
      socket.addEventListener("message", ({ data }) => {
        const { number = received, message } = JSON.parse(data);
        received = number;
        if (message) listener(message, id);
      });
      socket.send(JSON.stringify({ received, number: id, message: { ...request, id } }));
    };
    const call = (method: string, params: unknown) =>
      new Promise((resolve) =>
        send({ type: "call", method, params }, (message, id) => {
          if (message.type === "end" && message.id === id) resolve(message.outcome);
        }),
      );
    const runJob = (job: object) =>
      new Promise((resolve) => {
        const params = { ...job, id: crypto.randomUUID() };
        send({ type: "ask", question: { method: "addJob", params } }, (message, id) => {
          if (message.type === "answer" && message.id === id && !message.outcome.ok) resolve(message.outcome);
          const change = message.type === "event" && message.event.type === "queue" ? message.event.change : null;
          if (change?.type !== "job-changed" || change.job.id !== params.id) return;
          const { state } = change.job;
          if (state.is === "finished") resolve({ ok: true, value: state.report });
          if ("failure" in state) resolve({ ok: false, failure: state.failure });
        });
      });
    return { call, runJob };
  }, token);
  return {
    call: ((method: string, params: unknown) =>
      client.evaluate(({ call }, args) => call(...args), [method, params] as const)) as Call,
    runJob: (job) => client.evaluate(({ runJob }, job) => runJob(job), job) as ReturnType<RunJob>,
  };
}
