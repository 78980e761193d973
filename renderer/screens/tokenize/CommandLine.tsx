import { Check, Copy } from "lucide-react";
import { useState } from "react";
import { tokenizeCommand } from "../../../main/contract/command.ts";
import type { TokenizeOptions } from "../../../main/contract/index.ts";
import { visible } from "../../../main/contract/wording.ts";
import { ask } from "../../client.ts";
import { notify } from "../../store/notice.ts";

export function CommandLine({ options }: { options: TokenizeOptions }) {
  const command = tokenizeCommand(options);
  const [copied, setCopied] = useState<string | null>(null);

  async function copy(): Promise<void> {
    const outcome = await ask("copy", { text: command });
    if (outcome.ok) setCopied(command);
    else notify(outcome.failure);
  }

  return (
    <section className="command-line" aria-label="The same from a terminal">
      <code>{visible(command)}</code>
      <button type="button" onClick={() => void copy()}>
        {copied === command ? <Check /> : <Copy />}
        {copied === command ? "Copied" : "Copy command"}
      </button>
    </section>
  );
}
