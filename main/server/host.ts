// What the server answers without the engine. It reads no file for a page, and remembers nothing on disk.
import { constants, copyFile, lstat, mkdir, realpath } from "node:fs/promises";
import { dirname, join, sep } from "node:path";
import { sampleOptions } from "../contract/defaults.ts";
import { FailureError, type Host, type RecentDataset } from "../contract/host.ts";
import { withLatest } from "../contract/recent.ts";
import type { ServedPath, ServerMethod } from "../contract/remote.ts";
import { type JobQueue, queueMethods } from "../engine/job-queue.ts";
import { isWritable, outputChoices } from "../engine/output-folder.ts";

const SAMPLE_FOLDER = "shardscope-sample";

function ignoreExisting(error: NodeJS.ErrnoException): void {
  if (error.code !== "EEXIST") throw error;
}

export function createHost(
  root: string,
  served: ServedPath[],
  launchPaths: string[],
  queue: JobQueue,
): Pick<Host, ServerMethod> {
  const folders = served.filter(({ isFolder }) => isFolder).map(({ path }) => path);
  let recent: RecentDataset[] = [];

  async function mayWriteIn(folder: string): Promise<boolean> {
    const real = await realpath(folder).catch(() => "");
    return folders.some((served) => join(real, sep).startsWith(join(served, sep))) && isWritable(real);
  }

  /** The built-in corpus is outside the served folders, so it is copied into one. */
  async function copySample(): Promise<string> {
    for (const parent of folders) {
      if (!(await isWritable(parent))) continue;
      const folder = join(parent, SAMPLE_FOLDER);
      await mkdir(folder).catch(ignoreExisting);
      if (!(await lstat(folder)).isDirectory()) continue;
      const sample = join(root, "resources", "sample", "sample.jsonl");
      await copyFile(sample, join(folder, "sample.jsonl"), constants.COPYFILE_EXCL).catch(ignoreExisting);
      return folder;
    }
    const message = "The sample needs a served folder that you can write to.";
    const hint = "Start `shardscope serve` again with such a folder too.";
    throw new FailureError({ code: "unwritable", message, hint });
  }

  return {
    ...queueMethods(queue),
    takeLaunchPaths: () => launchPaths.splice(0),
    sample: async () => {
      const folder = await copySample();
      return sampleOptions(join(folder, "sample.jsonl"), join(folder, "sample-shards"));
    },
    proposeOutput: async ({ paths }) => {
      // A folder inside an input comes last. It is allowed, since a job skips its own output and there may be nowhere else.
      const choices = outputChoices(paths, folders).sort((a, b) => Number(a.insideInput) - Number(b.insideInput));
      for (const { folder } of choices) if (await mayWriteIn(dirname(folder))) return folder;
      return "";
    },
    recent: () => recent,
    remember: (dataset) => (recent = withLatest(recent, dataset)),
    clearRecent: () => (recent = []),
  };
}
