// Each kind of log gives the same spike, and the settings that it states.
import { gzipSync } from "node:zlib";
import { expect } from "vitest";
import { HELLO_WORLD, SEPARATOR, shard, test } from "./run.ts";
import { lossCurve, megatronLine, megatronLog, range } from "./training-logs.ts";

const SPIKES = { 700: 1, 250: 2 };
const lines = (line, first = 1) => {
  const loss = lossCurve(SPIKES);
  return `${range(first, 900)
    .map((step) => line(step, loss(step).toFixed(4)))
    .join("\n")}\n`;
};
const RUN = { microBatch: 2, seqLen: 64, worldSize: 4, gradAccum: 3, steps: 900, files: ["/data/a"], spikes: SPIKES };

async function read(work, content, ...flags) {
  work.write("a.bin", shard([SEPARATOR, ...HELLO_WORLD]));
  work.write("log", content);
  const { code, stdout, stderr } = await work.run("batch", "a.bin", "--log", "log", "--json", ...flags);
  if (code !== 0) return { stderr };
  const log = JSON.parse(stdout);
  const values = Object.fromEntries(Object.entries(log.settings).map(([name, { value }]) => [name, value]));
  return { ...log, values, found: log.spikes.map(({ step }) => step) };
}

const NANOTRON = "01/02 10:00:00 [INFO|DP=0|PP=0|TP=0]: ";
test.for([
  ["megatron", megatronLog(RUN), { "micro-batch": "2", "world-size": "4", global_batch_size: "24", files: "/data/a" }],
  [
    "gpt-neox",
    `  train_micro_batch_size_per_gpu .. 4......updated\n  seq_length ........ 2048..........updated\n  train_data_paths .... ['/a', '/b']....updated\n  train_data_weights .... [1.0, 3.0]....updated\n  split .... 969, 30, 1....default\n${lines((step, loss) => ` samples/sec: 9.1 | iteration ${step}/  900 | lm_loss: ${loss}E+00 | number of nan iterations:   0 |`)}`,
    { "micro-batch": "4", "seq-len": "2048", files: "/a,/b", weights: "1.0,3.0", "train-iters": "900" },
  ],
  [
    "llmc",
    `| micro batch size B    | 64     |\n| max_sequence_length T | 4096 |\n| sequence length T     | 1024   |\n| num_processes         | 8 |\n${lines((step, loss) => `step ${step}/900 | loss ${loss} (+0.10z)| norm 1.0 (+nanz)| lr 6.00e-04\nval loss 9.9`)}`,
    { "micro-batch": "64", "seq-len": "1024", "world-size": "8" },
  ],
  ["llmc", lines((step, loss) => `s:${step - 1} tel:9.9\ns:${step - 1} trl:${loss} lr:0.000600 norm:1.00`), {}],
  ["llmc", lines((step, loss) => `step ${step}: train loss ${loss} (took 12.5 ms)`, 0), { loader: "cpu" }],
  ["llmc", lines((step, loss) => `step ${step}/900 | train loss ${loss} | norm 1.0`), { loader: "python" }],
  [
    "build-nanogpt",
    `total desired batch size: 524288\n=> calculated gradient accumulation steps: 2\n${lines((step, loss) => `step ${step} | loss: ${loss} | lr 6.0e-04`, 0)}`,
    { total_batch_size: "524288", "grad-accum": "2" },
  ],
  ["build-nanogpt", lines((step, loss) => `${step} val 9.9\n${step} train ${loss}`, 0), {}],
  [
    "nanogpt",
    `Overriding config with c.py:\nblock_size = 2 * 128 # short\nn_layer = 6\nOverriding: n_layer = 4\n${"tokens per iteration will be: 16,384\n".repeat(2)}step 0: train loss 9.9, val loss 9.9\n${lines((step, loss) => `iter ${step}: loss ${loss}, time 9.1ms, mfu 1.00%`, 0)}`,
    { "seq-len": "256", n_layer: "4", "world-size": "2", total_batch_size: "16384" },
  ],
  [
    "modded-nanogpt",
    `Running on device_name=L40S with world_size=4\ndef _load_data_shard(file):\n  end = min(stop, cur + max_seq_len, room)\n    num_scheduled_iterations: int = 890\n    num_extension_iterations: int = 10\nTRAINING_STAGES = [\n    TrainingStage(duration=1/4, train_max_seq_len=896, batch_size=8 * 64),\n    TrainingStage(duration=3/4, train_max_seq_len=2048, batch_size=1024),\n    TrainingStage(train_max_seq_len=2048, batch_size=2048),\n]\n${lines((step, loss) => `step:${step}/900 val_loss:${loss} train_time:9ms`)}`,
    { loader: "packed", "world-size": "4", schedule: "222:512:896,890:1024:2048,900:2048:2048" },
  ],
  [
    "nanotron",
    `${["Config(parallelism=ParallelismArgs(dp=2,", "tokens=TokensArgs(sequence_length=256,", "start_training_step=1,", "dataset_folder=['/a',", "'/b'],", "dataset_weights=[0.25,", "0.75],", "seed=6,", "num_loading_workers=1)"].map((line) => NANOTRON + line).join("\n")}\n${lines((step, loss) => `${NANOTRON}iteration: ${step} / 900 | consumed_tokens: 1.02K | lm_loss: ${Number(loss).toPrecision(3)} | lr: 0.0003`)}`,
    { "world-size": "2", "seq-len": "256", files: "/a,/b", weights: "0.25,0.75", seed: "6" },
  ],
  [
    "olmo-core",
    `sequence_length=4096,\nglobal_batch_size=65536,\n  seed=34521,\nrank_microbatch_size=8192,\n${lines((step, loss) => `INFO [step=${step}/900,epoch=1,eta=1h]\n    optim/LR=3.0E-04\n    train/CE loss=${loss}`)}`,
    { "seq-len": "4096", "micro-batch": "2", seed: "34521" },
  ],
  [
    "olmo",
    `TrainConfig(run_name='a', seed=6198, max_sequence_length=2048, data=DataConfig(paths=['/a.npy', '/b.npy'], timeout=0, seed=9), global_train_batch_size=16)\n${lines((step, loss) => `[step=${step}/900,epoch=0]\n    train/CrossEntropyLoss=${loss}`)}`,
    { "seq-len": "2048", seed: "9", files: "/a.npy,/b.npy", global_batch_size: "16" },
  ],
])("the log of %s (%#)", async ([trainer, content, values], { work }) => {
  expect(await read(work, content)).toMatchObject({ trainer, found: [250, 700], values });
});

const CSV = `step,loss\n${lines((step, loss) => `${step},${loss}`)}`;
test.for([
  ["plain", CSV],
  ["with a BOM and CRLF", `\ufeff${CSV.replaceAll("\n", "\r\n")}`],
  ["in UTF-16 with tabs", Buffer.from(`\ufeff${CSV.replaceAll(",", "\t")}`, "utf16le")],
  ["with decimal commas", CSV.replaceAll(",", ";").replaceAll(".", ",")],
  ["with the latest step on top", `step,loss\n${CSV.trim().split("\n").slice(1).reverse().join("\n")}`],
  ["with a cell that has no value", `${CSV}901,n/a\n`],
  ["with no names", lines((step, loss) => `${step}, ${loss}`)],
  ["of TensorBoard", `Wall time,Step,Value\n${lines((step, loss) => `1.7e9,${step},${loss}`)}`],
  [
    "of Weights & Biases",
    `"Step","trainer/global_step","a - val/loss","a - train/loss","a - train/loss__MAX"\n${lines((step, loss) => `"${2 * step}","${step}.0","","${loss}","99"\n"0","","9",""`)}`,
  ],
])("a table %s", async ([, content], { work }) => {
  expect(await read(work, content)).toMatchObject({ trainer: null, found: [250, 700], points: 900, restarts: 0 });
});

/** Event files as TensorFlow 2 writes a scalar, in a tensor, or as PyTorch does. */
function events(scalars, asTensor) {
  const varint = (value) => (value < 128 ? [value] : [128 | (value & 127), ...varint(value >> 7)]);
  const field = (number, bytes) => [(number << 3) | 2, ...varint(bytes.length), ...bytes];
  const withCheck = (bytes) => {
    let crc = ~0;
    for (const byte of bytes) {
      crc ^= byte;
      for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0x82f63b78 : 0);
    }
    return [...bytes, ...new Uint8Array(Uint32Array.of(((~crc >>> 15) | (~crc << 17)) + 0xa282ead8).buffer)];
  };
  const record = ([tag, step, value]) => {
    const float = [...new Uint8Array(Float32Array.of(value).buffer)];
    const content = asTensor ? field(8, [8, 1, ...field(4, float)]) : [21, ...float];
    const event = [16, ...varint(step), ...field(5, field(1, [...field(1, Buffer.from(tag)), ...content]))];
    return [...withCheck([event.length, ...Array(7).fill(0)]), ...withCheck(event)];
  };
  return Buffer.from(scalars.flatMap(record));
}

test.for([false, true])("an event file that is still being written (tensors: %s)", async (asTensor, { work }) => {
  const loss = lossCurve(SPIKES);
  const scalars = range(1, 900).flatMap((step) => [
    ["loss-scale", step, 1],
    ["lm loss vs samples", 8 * step, 1],
    ["lm loss", step, loss(step)],
  ]);
  const log = await read(work, events(scalars, asTensor).subarray(0, -3));
  expect(log).toMatchObject({
    trainer: "megatron",
    found: [250, 700],
    lastStep: 899,
    notes: [expect.stringContaining("unfinished")],
  });
});

test("a long log with colours, ranks, noise, a restart, NaN and a cut line", async ({ work }) => {
  const attempt = (steps, spikes) => {
    const loss = lossCurve(spikes, steps[0]);
    const line = (step) => megatronLine(step, 200_000, 8 * step, 8, loss(step));
    return steps
      .map(
        (step) =>
          `3: \x1b[32m${line(step)}\x1b[0m\n${step % 50 ? "" : `NCCL WARN iteration 5\r 40%|██| loss: 99\r7: ${line(step)}\n`}`,
      )
      .join("");
  };
  const first = attempt(range(1, 60_000), { 41200: 0.9, 59000: 3 });
  const second = attempt(range(55_001, 100_000), { 70000: 1.5, 80000: Number.NaN, 80001: Number.NaN });
  const cut = megatronLine(100_001, 200_000, 800_008, 8, 0.3).replace(/E-1.*/, "");
  expect(
    await read(work, Buffer.concat([Buffer.from(first), Buffer.of(0xff, 0, 10), Buffer.from(second + cut)])),
  ).toMatchObject({
    points: 100_000,
    restarts: 1,
    found: [70_000, 41_200],
    replacedSpikes: [{ step: 59_000 }],
    nonFinite: [[80_000, 80_001]],
  });
});

test.for([
  ["", "There is no step with a loss"],
  ["Some prose, with a step.\n", "There is no step with a loss"],
  [gzipSync(CSV), "it is compressed"],
  ["step,a - loss,b - loss\n1,2,3\n", 'Choose one with --metric: "a - loss", "b - loss"'],
  ["step,lr\n1,2\n", "No column of the log is named like a training loss"],
  ["step,loss\n1,3.5\n2,oops\n", 'line 3: "oops" is not a loss'],
  ["run,step,loss\na,1,3\nb,1,4\n", 'line 3: "b" is a second run'],
  ["step,loss\n1,3,5\n", "decimal commas"],
  ["step;loss\n41.200;3,5\n", '"41.200" is not a step'],
])("what is no log, or is ambiguous, is told why (%#)", async ([content, message], { work }) => {
  expect((await read(work, content)).stderr).toContain(message);
});

test("--metric chooses the column, and a table does not name its trainer", async ({ work }) => {
  const table = `step,a - loss,b - loss\n${lines((step, loss) => `${step},3,${loss}`)}`;
  expect((await read(work, table, "--metric", "b - loss")).found).toEqual([250, 700]);
  expect((await read(work, CSV, "--step", "1")).stderr).toContain("Name it with --trainer");
});
