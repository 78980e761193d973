import { visible } from "../../../main/presentation/wording.ts";
import { CopyCommand } from "../../components/CopyButton.tsx";

export function CommandLine({ command }: { command: string }) {
  return (
    <section className="command-line" aria-label="The same from a terminal">
      <code>{visible(command)}</code>
      <CopyCommand command={command} />
    </section>
  );
}
