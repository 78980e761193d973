// Cargo draws its progress bar only on a terminal. A log gets a line for each tenth of the build instead.
import { stripVTControlCharacters } from "node:util";
import { announce } from "./failure.mjs";

const BAR = /^\s*Building \[[^\]]*\] (\d+)\/(\d+)/;

/** @returns {import("./subprocess.mjs").RunOptions} */
export function cargoProgress() {
  if (process.stderr.isTTY) return {};
  let tenths = 0;
  return {
    env: { CARGO_TERM_PROGRESS_WHEN: "always", CARGO_TERM_PROGRESS_WIDTH: "80", CARGO_TERM_COLOR: "never" },
    onErrorLine(raw) {
      const line = stripVTControlCharacters(raw).trimEnd();
      const [, done, total] = BAR.exec(line) ?? [];
      if (total === undefined) {
        if (line !== "" && !/^\s*Compiling /.test(line)) process.stderr.write(`${line}\n`);
        return;
      }
      const reached = Math.floor((10 * Number(done)) / Number(total));
      if (reached > tenths) announce(`${done} of ${total} build steps are done.`);
      tenths = Math.max(tenths, reached);
    },
  };
}
