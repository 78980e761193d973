import { existsSync } from "node:fs";
import { resolve } from "node:path";

const PRINTS_AND_EXITS = ["-h", "--help", "-V", "--version"];

/**
 * Tells whether Electron is worth setting up; the command line itself decides what the arguments mean.
 * Any plain word that names no file counts as a command, so a new command needs no entry here.
 * @param {string[]} args
 * @param {string} cwd
 */
export function opensWindow(args, cwd) {
  if (args.some((arg) => PRINTS_AND_EXITS.includes(arg))) return false;
  const first = args.find((arg) => !arg.startsWith("-"));
  return first === undefined || !/^[a-z]+$/.test(first) || existsSync(resolve(cwd, first));
}
