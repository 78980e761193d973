import "./listing.css";
import { Popover } from "radix-ui";
import type { IgnoredFile } from "../../main/contract/index.ts";
import { exact, visible } from "../../main/presentation/wording.ts";

const MAX_LISTED = 1000;

interface Props {
  label: string;
  entries: Array<{ place: string; cause: string }>;
  footnote?: string;
}

/** A button that opens a list of places in the input, each with what is wrong there. */
export function Listing({ label, entries, footnote }: Props) {
  const more = entries.length - MAX_LISTED;
  return (
    <Popover.Root>
      <Popover.Trigger>{label}</Popover.Trigger>
      <Popover.Portal>
        <Popover.Content className="listing popup" aria-label={label} align="end" sideOffset={4} collisionPadding={8}>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard */}
          <ul tabIndex={0}>
            {entries.slice(0, MAX_LISTED).map(({ place, cause }, index) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: the list never changes, and one line may hold several records
              <li key={index}>
                <bdi>{visible(place)}</bdi>
                <span className="muted">{visible(cause)}</span>
              </li>
            ))}
            {more > 0 && <li className="muted">and {exact(more)} more</li>}
          </ul>
          {footnote && <footer className="muted">{footnote}</footer>}
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}

export function IgnoredFiles({ ignored }: { ignored: IgnoredFile[] }) {
  return (
    <Listing label="Files left out" entries={ignored.map(({ file, reason }) => ({ place: file, cause: reason }))} />
  );
}
