// The `shardscope` command: with a command name it runs headless, and without one it opens the window.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { Command, CommanderError } from "commander";
import { version } from "../../package.json";
import { FailureError } from "../contract/host.ts";
import { isLink } from "../presentation/link.ts";
import { batch } from "./commands/batch.ts";
import { clean } from "./commands/clean.ts";
import { compare } from "./commands/compare.ts";
import { convert } from "./commands/convert.ts";
import { documents } from "./commands/documents.ts";
import { encode } from "./commands/encode.ts";
import { merge } from "./commands/merge.ts";
import { mix } from "./commands/mix.ts";
import { pages } from "./commands/pages.ts";
import { search } from "./commands/search.ts";
import { serve } from "./commands/serve.ts";
import { show } from "./commands/show.ts";
import { slurm } from "./commands/slurm.ts";
import { source } from "./commands/source.ts";
import { stats } from "./commands/stats.ts";
import { tokenize } from "./commands/tokenize.ts";
import { validate } from "./commands/validate.ts";
import { vocabulary } from "./commands/vocabulary.ts";
import { openWindow } from "./launch.ts";
import { COULD_NOT_RUN, DATA_HAS_ERRORS, Session } from "./session.ts";
import { printFailure, quitQuietlyOnClosedPipe } from "./terminal.ts";

const COMMANDS = [
  tokenize,
  validate,
  stats,
  vocabulary,
  compare,
  show,
  source,
  search,
  documents,
  clean,
  mix,
  batch,
  encode,
  pages,
  convert,
  serve,
  slurm,
  merge,
];

const root = join(__dirname, "..", "..");

const program = new Command("shardscope")
  .description("Tokenize, browse and validate the shards that language models are trained on.")
  .version(version)
  .usage("[path...] | <command> [options]")
  .argument("[path...]", "shards, a corpus or a copied link to open in the window")
  .helpCommand(true)
  .enablePositionalOptions()
  .addHelpText("after", "\nExit codes: 0 fine, 1 the data has errors, 2 could not run or finish.")
  .configureOutput({ outputError: () => {} })
  .exitOverride()
  .action(async (paths: string[]) => {
    const missing = paths.find((path) => !isLink(path) && !existsSync(path));
    if (missing !== undefined) {
      const hint = `The commands are ${program.commands.map((command) => command.name()).join(", ")}.`;
      throw new FailureError({ code: "not-found", message: `"${missing}" is neither a command nor a file.`, hint });
    }
    process.exitCode = await openWindow(root, paths);
  });

function reportStop(error: unknown): void {
  if (error instanceof CommanderError && error.exitCode === 0) return;
  process.exitCode = COULD_NOT_RUN;
  if (error instanceof FailureError) {
    if (["corrupt-frame", "damaged-input"].includes(error.failure.code)) process.exitCode = DATA_HAS_ERRORS;
    printFailure(error.failure);
  } else if (error instanceof CommanderError) {
    const command = program.commands.find((candidate) => candidate.name() === process.argv[2]);
    const hint = `\`shardscope ${command ? `${command.name()} ` : ""}--help\` lists the options.`;
    printFailure({ code: "bad-option", message: error.message.replace(/^error: /, "").replaceAll("\n", " "), hint });
  } else {
    const message = error instanceof Error ? error.message : String(error);
    printFailure({
      code: "internal",
      message,
      hint: "Rebuild or reinstall Shardscope. If that does not help, please report this.",
    });
  }
}

quitQuietlyOnClosedPipe();
const session = new Session(root);
for (const register of COMMANDS) register(program, session);
// Left to itself, Commander misreads the arguments when the desktop app's Electron stands in for Node.
program.parseAsync(process.argv).catch(reportStop);
