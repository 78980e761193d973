// Processor time by thread, from Linux's /proc.
import { readdirSync, readFileSync } from "node:fs";
import { measure } from "./measure.ts";

const TICKS_PER_SECOND = 100;

export interface ThreadTimes {
  workers: number;
  /** Of every other thread: Node's, and the one that writes. */
  otherUser: number;
  otherSystem: number;
}

export async function threadTimes(command: string[]): Promise<ThreadTimes> {
  const latest = new Map<string, string>();
  await measure(command, undefined, (pid) => {
    try {
      for (const id of readdirSync(`/proc/${pid}/task`))
        latest.set(id, readFileSync(`/proc/${pid}/task/${id}/stat`, "latin1"));
    } catch {
      // A thread has just ended, and its last sample stands.
    }
  });
  const times = { workers: 0, otherUser: 0, otherSystem: 0 };
  for (const stat of latest.values()) {
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const [user = 0, system = 0] = fields.slice(11, 13).map((ticks) => Number(ticks) / TICKS_PER_SECOND);
    if (stat.includes("(worker)")) {
      times.workers += user + system;
    } else {
      times.otherUser += user;
      times.otherSystem += system;
    }
  }
  return times;
}
