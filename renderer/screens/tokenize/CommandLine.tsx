import type { TokenizeOptions } from "../../../main/contract/index.ts";
import { tokenizeCommand } from "../../../main/presentation/command.ts";
import { visible } from "../../../main/presentation/wording.ts";
import { CopyCommand } from "../../components/CopyButton.tsx";

export function CommandLine({ options }: { options: TokenizeOptions }) {
  const command = tokenizeCommand(options);
  return (
    <section className="command-line" aria-label="The same from a terminal">
      <code>{visible(command)}</code>
      <CopyCommand command={command} />
    </section>
  );
}
