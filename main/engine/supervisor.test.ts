import { expect, test } from "vitest";
import type { Failure, Reply, Request } from "../contract/index.ts";
import { exitFailure } from "./exit-failure.ts";
import { type EngineListener, Supervisor } from "./supervisor.ts";

const failure: Failure = { code: "file-changed", message: "a.bin: it shrank.", hint: "Open it again." };
const call = (id: number): Request => ({ type: "call", id, method: "read", params: null });
const ended = (id: number): Reply => ({ type: "end", id, outcome: { ok: true, value: null } });

function supervise() {
  const engines: Array<EngineListener & { got: Request[] }> = [];
  const heard: Array<Reply | Failure> = [];
  const supervisor = new Supervisor(
    (listener) => {
      const got: Request[] = [];
      engines.push({ ...listener, got });
      return { send: (request) => got.push(request), kill: () => listener.died(failure) };
    },
    { reply: (reply) => heard.push(reply), died: (failure) => heard.push(failure) },
  );
  return { supervisor, engines, heard };
}

test("a death ends each unfinished call once, and the next call gets a new engine", () => {
  const { supervisor, engines, heard } = supervise();
  supervisor.send(call(1));
  supervisor.send(call(2));
  engines[0]?.reply(ended(1));
  engines[0]?.died(failure);
  engines[0]?.reply(ended(2));
  expect(heard).toEqual([ended(1), failure, { type: "end", id: 2, outcome: { ok: false, failure } }]);

  supervisor.send({ type: "cancel", id: 2 });
  expect(engines).toHaveLength(1);
  supervisor.send(call(3));
  expect(engines[1]?.got).toEqual([call(3)]);
});

test("stopping the engine on purpose is not reported as a death", () => {
  const { supervisor, heard } = supervise();
  supervisor.send(call(1));
  supervisor.stop();
  expect(heard).toEqual([]);
});

test("the engine's last error message becomes the failure", () => {
  expect(exitFailure(2, "noise\nerror[file-changed] a.bin: it shrank.\n  Open it again.\n")).toEqual(failure);
  expect(exitFailure(9, "noise\n")).toMatchObject({ code: "engine-stopped", message: expect.stringContaining("9") });
});
