import { resolve } from "node:path";

/** The paths among the app's arguments. When run by a stock Electron, the first of them is the app itself. */
export function launchPaths(argv: string[], stockElectron: boolean, cwd: string): string[] {
  return argv
    .slice(1)
    .filter((argument) => argument !== "" && !argument.startsWith("-"))
    .slice(stockElectron ? 1 : 0)
    .map((path) => resolve(cwd, path));
}
