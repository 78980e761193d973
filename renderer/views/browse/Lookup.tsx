import type { LucideIcon } from "lucide-react";
import { Popover } from "radix-ui";
import type { ReactNode } from "react";

/** A button of the status bar that shows an answer about the document being read. */
export function Lookup({ icon: Icon, name, children }: { icon: LucideIcon; name: string; children: ReactNode }) {
  return (
    <Popover.Root>
      <Popover.Trigger className="quiet">
        <Icon />
        Show {name.toLowerCase()}
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content className="source popup" aria-label={name} side="top" align="end" sideOffset={4}>
          <div role="status">{children}</div>
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
