import type { Failure } from "../../main/contract/index.ts";
import { visible } from "../../main/presentation/wording.ts";

/** Phrases come before the lone flags that they hold. */
const CONTROLS: Array<[RegExp, string]> = [
  [/give --dtype and --input-format raw\b/g, "choose its type and the format raw in “Read As”"],
  [/Give --dtype (uint\d+)/g, "Choose $1 in “Read As”"],
  [/Give that as --tokenizer\b/g, "Choose that in the Tokenizer menu"],
  [/([Gg])ive (?:its )?--dtype\b/g, "$1ive its type in “Read As”"],
  [/pass --no-mmap\b/g, "choose positioned reads in the Memory view"],
  [/([Nn])ame the --tokenizer\b/g, "$1ame the tokenizer in the Tokenizer menu"],
  [/Pass --overwrite in place of --resume to start again/g, "Or press “Start again”"],
  [/Pass --resume to finish that job, or --overwrite to start again/g, "Press “Resume” or “Start again”"],
  [/use --on-bad-record skip\b/g, "set “Bad records” to “Skip and list them”"],
  [/as in --encoding ([\w-]+)/g, "such as $1, in “Encoding”"],
  [/pass --overwrite\b/g, "press Tokenize and then Replace"],
  [/with --overwrite\b/g, "and choose Replace"],
  [/pass --input-format (\w+)/g, "set “Input format” to $1"],
  [/--special-text parse\b/g, "“Become their ids”"],
  [/--tokenizer\b/g, "the Tokenizer menu"],
  [/--dtype(?: and --shape)?\b|--offset\b/g, "“Read As” in the File menu"],
  [/with --tensor\b/g, "in the Values view"],
  [/--cache-memory\b/g, "the memory limit in the Memory view"],
  [/--separator\b/g, "“Separator token”"],
  [/--text-field\b/g, "“Text field”"],
  [/--split-on\b/g, "“Marker”"],
  [/--split\b(?!-)/g, "“Split documents”"],
  [/--input-format\b/g, "“Input format”"],
  [/--encoding\b/g, "“Encoding”"],
  [/--special-text\b/g, "“Special tokens”"],
  [/--on-bad-record\b/g, "“Bad records”"],
  [/--shuffle\b/g, "“Shuffle seed”"],
  [/--shard-tokens\b/g, "“Shard size”"],
  [/--val-every\b/g, "“Validation split”"],
  [/--out\b(?!-)/g, "“Output folder”"],
  [/--name\b/g, "“Name”"],
];

/** The engine's advice, safe to show, with the window's controls in place of the command line's flags. */
export function windowHint(hint: string): string {
  return visible(CONTROLS.reduce((text, [flag, control]) => text.replace(flag, control), hint));
}

/** Messages quote paths and data, which stay as they are. Only a refusal to resume names flags. */
export function windowMessage({ code, message }: Failure): string {
  return visible(code === "cannot-resume" ? message.replace(/(?<=[:;] )--[a-z-]+(?= was )/g, windowHint) : message);
}
