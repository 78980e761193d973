/** The IPC channels between main and the preload. */
export const channels = {
  request: "engine:request",
  reply: "engine:reply",
  ask: "host:ask",
  event: "host:event",
} as const;
