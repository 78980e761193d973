import { Check, Copy } from "lucide-react";
import { visible } from "../../main/presentation/wording.ts";
import { copy, useCopied } from "../store/clipboard.ts";

interface Props {
  label: string;
  /** What `useCopied` holds once this button's work is done. */
  subject: string;
  title?: string;
  quiet?: boolean;
  onCopy(): Promise<void>;
}

export function CopyButton({ label, subject, title, quiet, onCopy }: Props) {
  const copied = useCopied((state) => state.subject === subject);
  return (
    <button type="button" className={quiet ? "quiet" : undefined} title={title} onClick={() => void onCopy()}>
      {copied ? <Check role="img" aria-label="Copied" /> : <Copy />}
      {label}
    </button>
  );
}

export function CopyCommand({ command, quiet = false }: { command: string; quiet?: boolean }) {
  return (
    <CopyButton
      label="Copy as command"
      subject={command}
      title={visible(command)}
      quiet={quiet}
      onCopy={() => copy(command)}
    />
  );
}
