import { useEffect, useState } from "react";
import type { Method, Outcome, Params, Result } from "../../main/contract/index.ts";
import { call } from "../client.ts";

/** The engine's answer to these very parameters. Null until it has come. */
export function useAnswer<M extends Method>(
  method: M,
  params: Params<M>,
  lifetime: AbortSignal,
): Outcome<Result<M>> | null {
  const question = JSON.stringify(params);
  const [answer, setAnswer] = useState<{ question: string; outcome: Outcome<Result<M>> } | null>(null);
  useEffect(() => {
    const superseded = new AbortController();
    const signal = AbortSignal.any([superseded.signal, lifetime]);
    if (!signal.aborted) {
      void call(method, JSON.parse(question), { signal }).then(
        (outcome) => signal.aborted || setAnswer({ question, outcome }),
      );
    }
    return () => superseded.abort();
  }, [method, question, lifetime]);
  return answer?.question === question ? answer.outcome : null;
}
