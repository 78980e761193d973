import { ChevronDown } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import type { ReactNode } from "react";
import { visible } from "../../main/contract/wording.ts";
import { ask } from "../client.ts";
import { adoptTokenizer } from "../store/intake.ts";
import { valueOrNotify } from "../store/notice.ts";

interface Props {
  name: string;
  id?: string;
  label?: string;
  /** Takes the choice, which otherwise goes to whatever is open. */
  onChoose?: (source: string) => void;
  /** Further items. */
  children?: ReactNode;
}

export function TokenizerMenu({ name, id, label = "Tokenizer", onChoose = adoptTokenizer, children }: Props) {
  async function chooseFile(): Promise<void> {
    const [path] = valueOrNotify(await ask("choose", { what: "tokenizer" })) ?? [];
    if (path !== undefined) onChoose(path);
  }
  return (
    // A modal menu locks scrolling with an inline style sheet, which the content security policy forbids.
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger id={id} className="tokenizer-menu" aria-label={`${label}: ${visible(name)}`}>
        <bdi className="clipped">{visible(name)}</bdi>
        <ChevronDown />
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content className="menu popup" align="end" sideOffset={4}>
          <DropdownMenu.Item onSelect={() => onChoose("gpt2")}>GPT-2 (built in)</DropdownMenu.Item>
          <DropdownMenu.Item onSelect={() => void chooseFile()}>Choose a tokenizer.json…</DropdownMenu.Item>
          {children}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}
