// What the server exposes: the page's own files, which hold no data and need no token, and the socket, which needs it.
import { createServer, type Server, STATUS_CODES } from "node:http";
import express, { type ErrorRequestHandler } from "express";
import { type WebSocket, WebSocketServer } from "ws";
import { PAGE_POLICY } from "../contract/page-policy.ts";
import { MAX_MESSAGE_BYTES, PROTOCOL, SOCKET_PATH, TOKEN_PATH } from "../contract/remote.ts";
import { isLocal, isToken } from "./guards.ts";

const SOCKET_ADDRESS = new RegExp(`^${SOCKET_PATH}\\?page=([\\w-]{1,64})(&back)?$`);

interface HttpOptions {
  pageFolder: string;
  token: string;
  connect(socket: WebSocket, page: string, isBack: boolean): void;
}

export function createHttpServer({ pageFolder, token, connect }: HttpOptions): Server {
  // Express's default error handler would show a stack trace to anyone.
  const refuse: ErrorRequestHandler = (error, _request, response, _next) => {
    if (response.headersSent) response.destroy();
    else response.sendStatus(error.status ?? 500);
  };
  const app = express()
    .disable("x-powered-by")
    .use(({ headers }, response, next) => {
      if (!isLocal(headers)) return void response.sendStatus(403);
      response.set({
        "Content-Security-Policy": `${PAGE_POLICY}; connect-src 'self'`,
        "Cross-Origin-Opener-Policy": "same-origin",
        "Cross-Origin-Resource-Policy": "same-origin",
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
      });
      next();
    })
    .get(TOKEN_PATH, ({ headers }, response) => {
      response
        .set("Cache-Control", "no-store")
        .sendStatus(isToken(headers.authorization, `Bearer ${token}`) ? 204 : 401);
    })
    .use(express.static(pageFolder, { redirect: false, fallthrough: false }))
    .use(refuse);

  const sockets = new WebSocketServer({
    noServer: true,
    maxPayload: MAX_MESSAGE_BYTES,
    perMessageDeflate: { zlibDeflateOptions: { level: 1 }, serverNoContextTakeover: true },
    handleProtocols: () => PROTOCOL,
  });
  return createServer(app).on("upgrade", (request, stream, head) => {
    const { headers, url = "" } = request;
    const turnAway = (status: number): void => {
      stream.on("error", () => {});
      stream.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`, () => stream.destroy());
    };
    const [, page, back] = SOCKET_ADDRESS.exec(url) ?? [];
    if (!isLocal(headers) || headers.origin === undefined) turnAway(403);
    else if (!isToken(headers["sec-websocket-protocol"]?.replaceAll(" ", ""), `${PROTOCOL},${token}`)) turnAway(401);
    else if (page === undefined) turnAway(404);
    else sockets.handleUpgrade(request, stream, head, (socket) => connect(socket, page, back !== undefined));
  });
}
