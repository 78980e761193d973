import { execFile } from "node:child_process";
import { promisify } from "node:util";

export async function run([program = "", ...args]: string[], env?: NodeJS.ProcessEnv): Promise<string> {
  return (await promisify(execFile)(program, args, { env: { ...process.env, ...env }, maxBuffer: 256 << 20 })).stdout;
}
