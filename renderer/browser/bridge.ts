// The transport for a page that `shardscope serve` has given to a browser.
import { answer, type Bridge, FailureError, type Host, type HostMethod } from "../../main/contract/host.ts";
import type { Failure, Outcome, Reply } from "../../main/contract/index.ts";
import { MAX_MESSAGE_BYTES, type Question, type ServerMethod, type ToServer } from "../../main/contract/remote.ts";
import { byteSize } from "../../main/presentation/wording.ts";
import { openLink } from "./socket.ts";
import { announce, eventListeners, pick, useBrowser } from "./state.ts";
import { takeToken } from "./token.ts";

const FRAME_BYTES = 100;
const DOWNLOAD_START_MS = 60_000;

const TOO_LARGE: Failure = {
  code: "over-limit",
  message: `A request to the server can be ${byteSize(MAX_MESSAGE_BYTES)} at most.`,
  hint: "Give less text, or a folder in place of its files.",
};

const OWN: Omit<Host, ServerMethod> = {
  choose: ({ what }) => pick(what),
  save: ({ name, text }) => {
    const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_START_MS);
    return null;
  },
  copy: async ({ text }) => {
    await navigator.clipboard.writeText(text).catch(() => {
      const hint = "Try again, or allow this site the clipboard in the browser's settings.";
      throw new FailureError({ code: "unwritable", message: "The browser did not let the page copy.", hint });
    });
    return null;
  },
  offerViews: ({ views }) => {
    useBrowser.setState({ views });
    return null;
  },
};

const isOwn = (method: HostMethod): method is keyof typeof OWN => Object.hasOwn(OWN, method);

export function browserBridge(): Bridge<File> {
  const replyListeners: Array<(reply: Reply) => void> = [];
  const questions = new Map<number, (outcome: Outcome<unknown>) => void>();
  let lastQuestion = 0;

  const reply = (reply: Reply): void => {
    for (const listener of replyListeners) listener(reply);
  };
  const link = openLink(takeToken(), (message) => {
    if (message.type === "hello") useBrowser.setState({ server: message.server });
    else if (message.type === "event") announce(message.event);
    else if (message.type !== "answer") reply(message);
    else {
      questions.get(message.id)?.(message.outcome);
      questions.delete(message.id);
    }
  });
  /** The server would drop the page for a message that is too large. */
  const send = (message: ToServer, refuse: (outcome: Outcome<never>) => void): void => {
    if (new Blob([JSON.stringify(message)]).size <= MAX_MESSAGE_BYTES - FRAME_BYTES) link.send(message);
    else refuse({ ok: false, failure: TOO_LARGE });
  };
  const ask = (method: HostMethod, params: unknown): Promise<Outcome<unknown>> =>
    isOwn(method)
      ? answer(method, () => OWN[method](params as never))
      : new Promise((resolve) => {
          questions.set(++lastQuestion, resolve);
          send({ type: "ask", id: lastQuestion, question: { method, params } as Question }, resolve);
        });

  return {
    send: (request) =>
      send(request, (outcome) => queueMicrotask(() => reply({ type: "end", id: request.id, outcome }))),
    onReply: (listener) => void replyListeners.push(listener),
    ask: ask as Bridge<File>["ask"],
    onEvent: (listener) => void eventListeners.push(listener),
    pathOf: () => "",
  };
}
