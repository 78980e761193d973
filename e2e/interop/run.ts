import { execFile } from "node:child_process";
import { promisify } from "node:util";

export async function run([program = "", ...args]: string[]): Promise<string> {
  return (await promisify(execFile)(program, args)).stdout;
}
