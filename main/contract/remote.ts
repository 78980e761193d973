// What a page in a browser and `shardscope serve` say to each other, inside the frames of link.ts.
import type { HostEvent, HostMethod, HostParams } from "./host.ts";
import type { Outcome, Reply, Request } from "./index.ts";

export const SOCKET_PATH = "/socket";
/** Answers 204 to the right token. A browser does not tell a page why its socket was refused. */
export const TOKEN_PATH = "/token";
/** A page can set no header on a socket, so it offers the token as a second protocol after this one. */
export const PROTOCOL = "shardscope";
/** The close code for a page that comes back when the server has forgotten it. */
export const FORGOTTEN = 4000;

/** The limit on a message from a page. The playground's longest text fits however it is escaped. */
export const MAX_MESSAGE_BYTES = 2 << 20;
export const HEARTBEAT_MS = 5000;

export interface ServedPath {
  /** With symbolic links resolved. */
  path: string;
  isFolder: boolean;
}

export interface ServerInfo {
  machine: string;
  served: ServedPath[];
}

/** The host methods that go to the server. The page answers the others itself. */
export type ServerMethod = Exclude<HostMethod, "choose" | "save" | "copy" | "offerViews">;
export type Question = { [M in ServerMethod]: { method: M; params: HostParams<M> } }[ServerMethod];

export type ToServer = Request | { type: "ask"; id: number; question: Question };

export type ToPage =
  | Reply
  | { type: "answer"; id: number; outcome: Outcome<unknown> }
  | { type: "event"; event: HostEvent }
  | { type: "hello"; server: ServerInfo };
