import fc from "fast-check";
import { expect, test } from "vitest";
import { type Frame, Link } from "./link.ts";

const end = () => ({ link: new Link<number, number>(), inFlight: [] as Frame<number>[], sent: 0, got: [] as number[] });
const step = fc.tuple(fc.constantFrom("send", "send", "deliver", "deliver", "drop", "connect"), fc.boolean());

test("every message arrives once and in order, wherever connections drop", () => {
  fc.assert(
    fc.property(fc.array(step, { maxLength: 200, size: "max" }), (steps) => {
      const ends = [end(), end()] as const;
      const reset = (connects: boolean): void => {
        for (const side of ends) {
          side.inFlight = [];
          if (connects) side.link.attach((frame) => side.inFlight.push(frame));
          else side.link.detach();
        }
      };
      const deliver = (from: (typeof ends)[0], to: (typeof ends)[0]): void => {
        const frame = from.inFlight.shift();
        const message = frame && to.link.accept(frame);
        if (message !== undefined) to.got.push(message);
      };
      for (const [action, isFirst] of steps) {
        const [from, to] = isFirst ? ends : [ends[1], ends[0]];
        if (action === "send") from.link.send(from.sent++);
        else if (action === "deliver") deliver(from, to);
        else reset(action === "connect");
        const acknowledged = from.sent - from.link.backlog;
        expect(acknowledged).toBeLessThanOrEqual(to.got.length);
      }
      reset(true);
      const [a, b] = ends;
      while (a.inFlight.length + b.inFlight.length > 0) {
        deliver(a, b);
        deliver(b, a);
      }
      expect([a.got, b.got]).toEqual([b, a].map(({ sent }) => [...Array(sent).keys()]));
      expect([a.link.backlog, b.link.backlog]).toEqual([0, 0]);
    }),
    { seed: 9 },
  );
});
