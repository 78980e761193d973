import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { jsonl, test } from "./run.ts";

const texts = Array.from({ length: 30_000 }, (_, n) => `Document ${n} says ${"word ".repeat(n % 23)}and ends.`);

test.skipIf(process.platform !== "linux")(
  "a file system that refuses maps gives the same results",
  async ({ work }) => {
    execFileSync("cc", ["-shared", "-fPIC", "-o", work.path("refuse.so"), join(import.meta.dirname, "refuse-maps.c")]);
    work.write("in/a.jsonl", jsonl(texts));
    work.write("in/b.txt", texts.join("<|endoftext|>"));
    const files = (out) =>
      readdirSync(work.path(out)).map((name) => [name, readFileSync(work.path(`${out}/${name}`), "hex")]);
    const results = async (out) => {
      const job = ["tokenize", "in", "--format", "megatron", "--shuffle", "1", "--shard-tokens", "300000"];
      await work.json(...job, "--out", `${out}/one`);
      for (const task of ["0/3", "1/3", "2/3"]) await work.json(...job, "--task", task, "--out", `${out}/tasks`);
      await work.json("merge", `${out}/tasks`);
      await work.json("convert", `${out}/one`, "--format", "npy", "--out", `${out}/npy`);
      const { verdict, checks } = await work.json("validate", `${out}/one`);
      const printed = [
        ["source", `${out}/one`, "--document", "7"],
        ["encode", "in/b.txt"],
      ].map((args) => work.run(...args));
      const answers = (await Promise.all(printed)).map(({ code, stdout }) => [code, stdout]);
      return { verdict, checks, answers, files: ["one", "tasks", "npy"].map((name) => files(`${out}/${name}`)) };
    };

    const mapped = await results("mapped");
    expect(mapped.answers.map(([code]) => code)).toEqual([0, 0]);
    work.env = { LD_PRELOAD: work.path("refuse.so"), REFUSE_MAPS: `${work.folder}/` };
    expect(await results("unmapped")).toEqual(mapped);
    expect((await work.run("pages", "mapped/one")).stdout).toContain("refuses to map");
  },
);
