import type { Finding } from "../contract/index.ts";
import { exact } from "../contract/wording.ts";
import { oneLine, type Style } from "./terminal.ts";

const LOOKS = { error: "red", warning: "amber", note: "accent" } as const;

function place({ file, tokenOffset }: Pick<Finding, "file" | "tokenOffset">): string {
  return `${file}${tokenOffset === null ? "" : `, token ${exact(tokenOffset)}`}`;
}

export function describeFinding(finding: Finding, style: Style): string {
  const { severity, code, file, message, other, hint } = finding;
  const cause = (file === null ? "" : `${place(finding)}: `) + message;
  const rest = [...(other ? [`The same tokens are at ${place(other)}.`] : []), hint];
  return [`${style(LOOKS[severity], `${severity}[${code}]`)} ${oneLine(cause)}`, ...rest.map(oneLine)].join("\n  ");
}
