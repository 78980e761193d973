import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { constants } from "node:os";
import { join, resolve } from "node:path";
import { findElectron, hasDisplay, isDesktopApp } from "../../build/desktop.mjs";
import { shellWord } from "../presentation/command.ts";
import { isLink } from "../presentation/link.ts";
import { oneLine } from "./terminal.ts";

const COULD_NOT_RUN = 2;
const INTERRUPTS: NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP"];

function offerCommandLine(code: string, cause: string, nextStep: string, paths: string[]): number {
  const program = process.env.npm_lifecycle_event === "start" ? "npm start --" : "shardscope";
  const examples = ["tokenize corpus/ --out shards/", "validate shards/", "--help"];
  const served = paths.length > 0 && !paths.some(isLink) ? paths.map((path) => resolve(path)) : ["."];
  const lines = [
    `error[${code}] ${cause}`,
    `  ${nextStep} Or show the same window in a browser, here or on another computer:`,
    oneLine(`    ${program} serve ${served.map(shellWord).join(" ")}`),
    "  The command line does the same work without a window:",
    ...examples.map((example) => `    ${program} ${example}`),
  ];
  process.stderr.write(`${lines.join("\n")}\n`);
  return COULD_NOT_RUN;
}

function runElectron(executable: string, args: string[], paths: string[]): Promise<number> {
  // Editors built on Electron leave this set in their terminals, and it turns Electron into plain Node.
  const { ELECTRON_RUN_AS_NODE: _, ...env } = process.env;
  return new Promise((finish) => {
    const electron = spawn(executable, args, { env, stdio: "inherit" });
    const passOn = (signal: NodeJS.Signals): void => void electron.kill(signal);
    for (const signal of INTERRUPTS) process.on(signal, passOn);
    let reason: string | undefined;
    electron.on("error", (error) => {
      reason = error.message;
    });
    electron.on("close", (code, signal) => {
      for (const interrupt of INTERRUPTS) process.off(interrupt, passOn);
      if (code === 0) return finish(0);
      if (signal && INTERRUPTS.includes(signal)) return finish(128 + constants.signals[signal]);
      const cause = `Electron failed (${reason ?? signal ?? `exit code ${code}`}).`;
      finish(offerCommandLine("electron-failed", cause, "Any reason it gave is printed above.", paths));
    });
  });
}

/** Opens the window on `paths` and gives the exit code once it closes. `root` is the folder that holds `out/`. */
export async function openWindow(root: string, paths: string[]): Promise<number> {
  if (!hasDisplay()) {
    return offerCommandLine("no-display", "There is no display to open a window on.", "Run this on a desktop.", paths);
  }
  // Chromium refuses to run its sandbox as root. Paths are absolute, so that no file name can be taken for a switch.
  const args = [
    ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    ...paths.map((path) => (isLink(path) ? path : resolve(path))),
  ];
  if (isDesktopApp(root)) return runElectron(process.execPath, args, paths);
  const electron = findElectron(root);
  if (!electron) {
    const chosen = process.env.ELECTRON_OVERRIDE_DIST_PATH;
    const [cause, nextStep] = chosen
      ? [`ELECTRON_OVERRIDE_DIST_PATH names ${chosen}, which holds no Electron.`, "Correct or unset it."]
      : [
          "The window needs Electron, which is not installed.",
          "The desktop app includes it, and `npm start` in a checkout installs it.",
        ];
    return offerCommandLine("no-electron", cause, nextStep, paths);
  }
  if (!existsSync(join(root, "out", "main", "index.js"))) {
    return offerCommandLine(
      "no-window",
      "The window has not been built.",
      "`npm start` in a checkout builds it.",
      paths,
    );
  }
  return runElectron(electron.executable, [root, ...args], paths);
}
