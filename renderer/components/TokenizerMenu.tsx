import { ChevronDown } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import { type ReactNode, useState } from "react";
import { BUILT_IN } from "../../main/presentation/unverified.ts";
import { visible } from "../../main/presentation/wording.ts";
import { ask } from "../client.ts";
import { valueOrNotify } from "../store/notice.ts";
import { adoptTokenizer } from "../store/open-paths.ts";
import { TokenizerPrompt } from "./TokenizerPrompt.tsx";

interface Props {
  name: string;
  id?: string;
  label?: string;
  /** Receives the choice. Without it, the choice applies to whatever is open. */
  onChoose?: (source: string) => void;
  /** Items that come first. */
  suggestions?: ReactNode;
  offersBuiltIn?: boolean;
  /** Further items. */
  children?: ReactNode;
}

export function TokenizerMenu({
  name,
  id,
  label = "Tokenizer",
  onChoose = adoptTokenizer,
  suggestions,
  offersBuiltIn = true,
  children,
}: Props) {
  const [naming, setNaming] = useState(false);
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
          {suggestions}
          {offersBuiltIn && (
            <DropdownMenu.Item onSelect={() => onChoose(BUILT_IN.name)}>{BUILT_IN.title} (built in)</DropdownMenu.Item>
          )}
          <DropdownMenu.Item onSelect={() => void chooseFile()}>Choose a file…</DropdownMenu.Item>
          <DropdownMenu.Item onSelect={() => setNaming(true)}>Enter a name…</DropdownMenu.Item>
          {children}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
      {naming && <TokenizerPrompt onChoose={onChoose} onClose={() => setNaming(false)} />}
    </DropdownMenu.Root>
  );
}
