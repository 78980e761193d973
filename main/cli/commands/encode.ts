import { once } from "node:events";
import { type Command, Option } from "commander";
import { tokenizeDefaults } from "../../contract/defaults.ts";
import type { SpecialText } from "../../contract/index.ts";
import { counted, exact, percent } from "../../presentation/wording.ts";
import { wholeNumber } from "../flags.ts";
import type { Session } from "../session.ts";
import { errorStyle } from "../terminal.ts";

const PAGE_BYTES = 1 << 20;

interface EncodeFlags {
  tokenizer: string;
  specialText: SpecialText;
  offsets?: boolean;
}

export function encode(program: Command, session: Session): void {
  program
    .command("encode")
    .description("print the ids of a text file, taken as one document, one a line")
    .argument("<file>", "a plain text file of any size")
    .option("--offsets", "follow each id with a tab and the byte offset at which its token starts")
    .option("--tokenizer <source>", "gpt2, a file, a folder, a tiktoken or Hub name", tokenizeDefaults.tokenizer)
    .addOption(
      new Option("--special-text <how>", "special tokens spelled out in the text stay text, or become their ids")
        .choices(["plain", "parse"])
        .default(tokenizeDefaults.specialText),
    )
    // Scripts pass these to every command. This one has a single thread and keeps no cache.
    .addOption(new Option("--threads <n>").argParser(wholeNumber(1)).hideHelp())
    .addOption(new Option("--no-cache").hideHelp())
    .addHelpText("after", "\nExample:\n  shardscope encode book.txt --tokenizer vocab.txt --offsets")
    .action(async (path: string, { tokenizer, specialText, offsets = false }: EncodeFlags) => {
      const text = await session.call("open_text", { path, tokenizer, specialText });
      let [tokens, unknown] = [0, 0];
      for (let at = 0; at < text.bytes; ) {
        const page = await session.call("list_text", { text: text.id, at, count: PAGE_BYTES, offsets });
        if (!process.stdout.write(page.lines)) await once(process.stdout, "drain");
        [tokens, unknown, at] = [tokens + page.tokens, unknown + page.unknown, page.next];
      }
      if (unknown > 0 || (text.tokenizer.path === "greedy" && tokens > 0)) {
        const rate = `${exact(unknown)} of ${counted(tokens, "token")} (${percent(unknown / tokens)})`;
        process.stderr.write(`${errorStyle("accent", "note:")} unknown: ${rate}.\n`);
      }
    });
}
