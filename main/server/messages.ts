// What a page may send. A call's own parameters are checked by the core, against the types that it declares.
import { z } from "zod";
import type { Method, ReadAs } from "../contract/index.ts";
import type { JobMethod, JobRequest } from "../contract/jobs.ts";
import type { Frame } from "../contract/link.ts";
import type { ToServer } from "../contract/remote.ts";

const MAX_DEPTH = 8;

/** JSON of any depth parses, but passing it on would overflow the stack. */
function isShallow(value: unknown, depth = MAX_DEPTH): boolean {
  if (typeof value !== "object" || value === null) return true;
  return depth > 0 && Object.values(value).every((inner) => isShallow(inner, depth - 1));
}

const count = z.int().nonnegative();
const fields = z.record(z.string(), z.unknown()).refine(isShallow);
const path = z.string().max(4096);
const paths = z.array(path).min(1);

const recentDataset = z.object({
  name: path,
  paths,
  tokenizer: path.nullable(),
  separator: path.nullable(),
  readAs: fields.transform((readAs) => readAs as ReadAs).exactOptional(),
});

const jobId = z.string().regex(/^[\w-]{1,64}$/);

/** Every page shows a job before the core has checked it, so the options that pages read are checked here. */
const JOB_OPTIONS: Record<JobMethod, { options: z.ZodRawShape; datasets: z.ZodType }> = {
  tokenize: { options: { inputs: z.array(path), valInputs: z.array(path) }, datasets: z.tuple([]) },
  mix: { options: { sets: z.array(path), weights: z.array(z.number()).nullable() }, datasets: z.tuple([]) },
  convert: {
    options: { format: path, preset: path, outDtype: path.nullable(), retokenize: path.nullable() },
    datasets: z.tuple([recentDataset]),
  },
  clean: {
    options: {
      format: path.nullable(),
      drop: z.looseObject({ flags: z.array(path), documents: z.array(count), except: z.array(count) }),
      flagging: z.looseObject({ benchmarks: z.array(path), against: z.array(path) }),
    },
    datasets: z.tuple([recentDataset]),
  },
};

const job = z
  .union(
    Object.entries(JOB_OPTIONS).map(([method, { options, datasets }]) =>
      z.strictObject({
        id: jobId,
        method: z.literal(method),
        options: z.looseObject({ ...options, out: path, resume: z.boolean() }).refine(isShallow),
        datasets,
      }),
    ),
  )
  .transform((request) => request as unknown as JobRequest);

const question = z.discriminatedUnion("method", [
  z.strictObject({ method: z.enum(["takeLaunchPaths", "sample", "recent", "clearRecent"]), params: z.null() }),
  z.strictObject({ method: z.literal("proposeOutput"), params: z.strictObject({ paths }) }),
  z.strictObject({ method: z.literal("remember"), params: recentDataset }),
  z.strictObject({ method: z.literal("addJob"), params: job }),
  z.strictObject({ method: z.enum(["cancelJob", "dismissJob"]), params: z.strictObject({ id: jobId }) }),
]);

const method = z
  .string()
  .regex(/^[a-z_]{1,40}$/)
  .transform((name) => name as Method);

const call = z.strictObject({ type: z.literal("call"), id: count, method, params: fields });

const frame: z.ZodType<Frame<ToServer>> = z.strictObject({
  received: count,
  number: count.optional(),
  message: z
    .discriminatedUnion("type", [
      call,
      z.strictObject({ type: z.literal("cancel"), id: count }),
      z.strictObject({ type: z.literal("ask"), id: count, question }),
    ])
    .optional(),
});

/** Throws for anything else. */
export function parseFrame(text: string): Frame<ToServer> {
  return frame.parse(JSON.parse(text));
}
