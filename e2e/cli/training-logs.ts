// Logs in the shapes that trainers write, with a made-up loss.
import { seeded } from "./prose.ts";

/** A falling curve with seeded noise. `spikes` gives what is added at some steps. */
export function lossCurve(spikes: Record<number, number> = {}, seed = 1): (step: number) => number {
  const below = seeded(seed);
  const noise = (): number => (below(1000) + below(1000) + below(1000) - 1500) / 30_000;
  return (step) => 2.6 + 8.2 / (1 + step / 15) ** 0.8 + noise() + (spikes[step] ?? 0);
}

export const range = (first: number, last: number): number[] =>
  Array.from({ length: last - first + 1 }, (_, index) => first + index);

interface MegatronRun {
  microBatch: number;
  seqLen: number;
  worldSize: number;
  gradAccum: number;
  steps: number;
  /** The words of `--data-path`. */
  files: string[];
  spikes?: Record<number, number>;
  /** Further arguments, or others in place of the usual ones. */
  args?: Record<string, string | number>;
  /** The steps that get a line. All by default. */
  logged?: number[];
}

export function megatronLine(step: number, steps: number, consumed: number, batch: number, loss: number): string {
  const padded = (count: number, width: number): string => String(count).padStart(width);
  const fields = [
    ` [2026-03-14 09:26:53] iteration ${padded(step, 8)}/${padded(steps, 8)}`,
    `consumed samples: ${padded(consumed, 12)}`,
    "elapsed time per iteration (ms): 412.7",
    `global batch size: ${padded(batch, 5)}`,
    ...(Number.isNaN(loss) ? [] : [`lm loss: ${loss.toExponential(6).toUpperCase()}`]),
    "loss scale: 1.0",
    `number of nan iterations: ${padded(Number(Number.isNaN(loss)), 3)} |`,
  ];
  return fields.join(" | ");
}

export function megatronLog(run: MegatronRun): string {
  const { microBatch, seqLen, worldSize, gradAccum, steps, files, spikes, logged = range(1, steps) } = run;
  const [batch, loss] = [microBatch * worldSize * gradAccum, lossCurve(spikes)];
  const args = {
    data_cache_path: "None",
    data_parallel_size: worldSize,
    data_path: `[${files.map((file) => `'${file}'`).join(", ")}]`,
    dataloader_type: "single",
    global_batch_size: batch,
    micro_batch_size: microBatch,
    seed: 1234,
    seq_length: seqLen,
    split: "100,0,0",
    train_iters: steps,
    train_samples: "None",
    ...run.args,
  };
  const listed = Object.entries(args).map(([name, value]) => `  ${name} ${".".repeat(48 - name.length)} ${value}`);
  const lines = logged.map((step) => megatronLine(step, steps, step * batch, batch, loss(step)));
  return `${[...listed, ...lines].join("\n")}\n`;
}
