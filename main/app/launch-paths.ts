import { resolve } from "node:path";
import { isLink } from "../presentation/link.ts";

/** The paths and links among the app's arguments. When run by a stock Electron, the first of them is the app itself. */
export function launchPaths(argv: string[], stockElectron: boolean, cwd: string): string[] {
  return argv
    .slice(1)
    .filter((argument) => argument !== "" && !argument.startsWith("-"))
    .slice(stockElectron ? 1 : 0)
    .map((path) => (isLink(path) ? path : resolve(cwd, path)));
}
