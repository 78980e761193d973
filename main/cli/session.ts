// The engine as a command uses it: progress is drawn, Ctrl-C cancels, and a failure ends the command.
import { FailureError } from "../contract/host.ts";
import type { DatasetInfo, Finding, Method, OpenOptions, Params, Result, ResultSoFar } from "../contract/index.ts";
import { Engine } from "../engine/engine.ts";
import { loadFailure } from "../engine/load-failure.ts";
import { nameInTerminal } from "../presentation/mentions.ts";
import { overruledReading } from "../presentation/reading.ts";
import { describeFinding } from "./findings.ts";
import type { DatasetFlags } from "./flags.ts";
import { ProgressDisplay } from "./progress.ts";
import { readingOptions } from "./reading-flags.ts";
import { errorStyle, oneLine, tell } from "./terminal.ts";

export const DATA_HAS_ERRORS = 1;
export const COULD_NOT_RUN = 2;

const MAX_NAMES = 20;
export const REPEAT_MS = 300;
export const INTERRUPTS: NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP"];

type Opening = DatasetFlags & Pick<OpenOptions, "traceless">;

function loadEngine(root: string): Engine {
  try {
    return new Engine(root, { shown: nameInTerminal });
  } catch (error) {
    throw new FailureError(loadFailure(error));
  }
}

export class Session {
  /** The folder that holds `out/` and `resources/`. */
  readonly root: string;
  #engine: Engine | undefined;

  constructor(root: string) {
    this.root = root;
  }

  async call<M extends Method>(
    method: M,
    params: Params<M>,
    onPartial?: (partial: ResultSoFar<M>) => void,
  ): Promise<Result<M>> {
    this.#engine ??= loadEngine(this.root);
    const [interrupt, display] = [new AbortController(), new ProgressDisplay()];
    let cancelledAt: number | undefined;
    const cancel = (): void => {
      cancelledAt ??= performance.now();
      // A second Ctrl-C ends the process at once. Under npm a single one can arrive twice.
      if (performance.now() - cancelledAt > REPEAT_MS) process.exit(COULD_NOT_RUN);
      interrupt.abort();
    };
    for (const signal of INTERRUPTS) process.on(signal, cancel);
    const outcome = await this.#engine.call(method, params, {
      signal: interrupt.signal,
      onProgress: (progress) => {
        if (onPartial && progress.partial !== null) {
          display.clear();
          onPartial(progress.partial as ResultSoFar<M>);
        }
        display.update(progress);
      },
    });
    for (const signal of INTERRUPTS) process.off(signal, cancel);
    display.clear();
    if (!outcome.ok) throw new FailureError(outcome.failure);
    return outcome.value;
  }

  async open(paths: string[], flags: Opening): Promise<DatasetInfo> {
    const { tokenizer, separator, threads, cache, traceless } = flags;
    const dataset = await this.call("open", {
      paths,
      tokenizer: tokenizer ?? null,
      separator: separator ?? null,
      threads: threads ?? null,
      cache,
      traceless,
      ...readingOptions(flags),
    });
    const { dtype, dtypeGuessed, evidence } = dataset;
    if (dtypeGuessed && !traceless) {
      const note = `The ids are taken as ${dtype}. ${evidence.dtype} --dtype overrides it.`;
      process.stderr.write(`${errorStyle("accent", "note:")} ${oneLine(note)}\n`);
    }
    const overruled = overruledReading(dataset, readingOptions(flags).readAs ?? {});
    if (overruled) tell("note", [`${overruled} To pass over the header, add --input-format raw and --offset.`]);
    return dataset;
  }

  /** For commands that go on with what is left of damaged data: they say so, and their exit code shows it. */
  async openAndWarn(paths: string[], flags: Opening): Promise<DatasetInfo> {
    const dataset = await this.open(paths, flags);
    warnOf(dataset.findings);
    const { name, names = [] } = dataset.shards[0]?.tensor ?? {};
    if (names.length > 1 && flags.tensor === undefined && !flags.traceless) {
      const others = `${names.slice(0, MAX_NAMES).join(", ")}${names.length > MAX_NAMES ? ", ..." : ""}`;
      const note = `${name ? `This is ${name}. ` : ""}--tensor chooses among ${names.length} tensors: ${others}`;
      process.stderr.write(`${errorStyle("accent", "note:")} ${oneLine(note)}\n`);
    }
    return dataset;
  }
}

function warnOf(findings: Finding[]): void {
  for (const finding of findings) process.stderr.write(`${describeFinding(finding, errorStyle)}\n`);
  if (findings.some((finding) => finding.severity === "error")) process.exitCode = DATA_HAS_ERRORS;
}
