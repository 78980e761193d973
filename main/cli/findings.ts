import type { Finding } from "../contract/index.ts";
import { placeName } from "../presentation/check-wording.ts";
import { oneLine, type Style } from "./terminal.ts";

const LOOKS = { error: "red", warning: "amber", note: "accent" } as const;

export function describeFinding(finding: Finding, style: Style): string {
  const { severity, code, file, message, other, hint } = finding;
  const cause = (file === null ? "" : `${placeName(finding)}: `) + message;
  const rest = [...(other ? [`The same tokens are at ${placeName(other)}.`] : []), hint];
  return [`${style(LOOKS[severity], `${severity}[${code}]`)} ${oneLine(cause)}`, ...rest.map(oneLine)].join("\n  ");
}
