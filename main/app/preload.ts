import { contextBridge, ipcRenderer, webUtils } from "electron";
import type { Bridge } from "../contract/host.ts";
import { channels } from "./channels.ts";

const bridge: Bridge<Parameters<typeof webUtils.getPathForFile>[0]> = {
  send: (request) => ipcRenderer.send(channels.request, request),
  onReply: (listener) => void ipcRenderer.on(channels.reply, (_event, reply) => listener(reply)),
  ask: (method, params) => ipcRenderer.invoke(channels.ask, method, params),
  onEvent: (listener) => void ipcRenderer.on(channels.event, (_event, event) => listener(event)),
  pathOf: (file) => webUtils.getPathForFile(file),
};

contextBridge.exposeInMainWorld("shardscope", bridge);
