import { visible } from "../../main/contract/wording.ts";

/** Phrases come before the lone flags that they hold. */
const CONTROLS: Array<[RegExp, string]> = [
  [/([Nn])ame the --tokenizer\b/g, "$1ame the tokenizer in the Tokenizer menu"],
  [/pass --overwrite\b/g, "press Tokenize and then Replace"],
  [/with --overwrite\b/g, "and choose Replace"],
  [/pass --input-format (\w+)/g, "set “Input format” to $1"],
  [/--special-text parse\b/g, "“Become their ids”"],
  [/--tokenizer\b/g, "the Tokenizer menu"],
  [/--separator\b/g, "“Separator token”"],
  [/--text-field\b/g, "“Text field”"],
  [/--split-on\b/g, "“Split documents on”"],
  [/--shard-tokens\b/g, "“Shard size”"],
  [/--val-every\b/g, "“Validation split”"],
  [/--out\b(?!-)/g, "“Output folder”"],
  [/--name\b/g, "“Name”"],
];

/** The engine's advice, safe to show, with the window's controls in place of the command line's flags. */
export function windowHint(hint: string): string {
  return visible(CONTROLS.reduce((text, [flag, control]) => text.replace(flag, control), hint));
}
