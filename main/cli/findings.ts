import type { Finding } from "../contract/index.ts";
import { exact } from "../contract/wording.ts";
import { oneLine, type Style } from "./terminal.ts";

const LOOKS = { error: "red", warning: "amber", note: "accent" } as const;

export function describeFinding({ severity, code, file, tokenOffset, message, hint }: Finding, style: Style): string {
  const place = file === null ? "" : `${file}${tokenOffset === null ? "" : `, token ${exact(tokenOffset)}`}: `;
  return `${style(LOOKS[severity], `${severity}[${code}]`)} ${oneLine(place + message)}\n  ${oneLine(hint)}`;
}
