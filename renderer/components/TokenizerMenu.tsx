import { ChevronDown } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import { visible } from "../../main/contract/wording.ts";
import { adoptTokenizer, choose } from "../store/intake.ts";

export function TokenizerMenu({ name, id }: { name: string; id?: string }) {
  return (
    // A modal menu locks scrolling with an inline style sheet, which the content security policy forbids.
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger id={id} className="tokenizer-menu" aria-label={`Tokenizer: ${visible(name)}`}>
        <bdi className="clipped">{visible(name)}</bdi>
        <ChevronDown />
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content className="menu popup" align="end" sideOffset={4}>
          <DropdownMenu.Item onSelect={() => adoptTokenizer("gpt2")}>GPT-2 (built in)</DropdownMenu.Item>
          <DropdownMenu.Item onSelect={() => void choose("tokenizer")}>Choose a tokenizer.json…</DropdownMenu.Item>
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}
