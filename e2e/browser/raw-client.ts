// Speaks to the server from inside a real page, to send what the renderer never would.
import type { Page } from "@playwright/test";
import type { Method, Outcome, Params, Result } from "../../main/contract/index.ts";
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

export async function rawClient(page: Page, { port, token }: Server): Promise<Call> {
  await page.goto(`http://127.0.0.1:${port}/`);
  const call = await page.evaluateHandle(async (token) => {
    const socket = new WebSocket(`ws://${location.host}/socket?page=${crypto.randomUUID()}`, ["shardscope", token]);
    await new Promise((resolve) => socket.addEventListener("open", resolve));
    let [received, lastId] = [0, 0];
    return (method: string, params: unknown) =>
      new Promise((resolve) => {
        const id = ++lastId;
        socket.addEventListener("message", ({ data }) => {
          const { number = received, message } = JSON.parse(data);
          received = number;
          if (message?.type === "end" && message.id === id) resolve(message.outcome);
        });
        socket.send(JSON.stringify({ received, number: id, message: { type: "call", id, method, params } }));
      });
  }, token);
  return (method, params) => call.evaluate((call, [method, params]) => call(method, params), [method, params]);
}
