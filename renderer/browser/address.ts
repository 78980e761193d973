// Keeps the browser's own history in step with ours, and its address a link to what is on screen.
import { isLink } from "../../main/presentation/link.ts";
import {
  type Entry,
  type History,
  newEntry,
  pushAndShow,
  restoreHistory,
  showEntry,
  travelWith,
  useHistory,
} from "../store/history.ts";
import { encodePlace } from "../store/link.ts";
import { notify } from "../store/notice.ts";
import { parseLink } from "../store/parse-link.ts";
import { kept } from "../store/tab-storage.ts";
import { tokenInAddress } from "./token.ts";

/** Browsers limit how often a page may change its address. */
const PAUSE_MS = 400;

const indexIn = ({ entries }: History): number => entries.findIndex(({ id }) => id === history.state?.id);

function write(how: "pushState" | "replaceState", { id, screen: { place } }: Entry): void {
  // With no storage for it, the token has to stay in the address.
  const address = kept("token") === null ? null : location.pathname + (place ? `#${encodePlace(place)}` : "");
  try {
    history[how]({ id }, "", address);
  } catch {
    // Past its limit Safari throws, where others do nothing. The next change writes the entry.
  }
}

let isWriteDue = false;

function mirror({ entries, index }: History): void {
  const entry = entries[index];
  if (entry && entry.id !== history.state?.id) write("pushState", entry);
  if (isWriteDue) return;
  isWriteDue = true;
  setTimeout(() => {
    isWriteDue = false;
    const { entries } = useHistory.getState();
    const entry = entries[indexIn(useHistory.getState())];
    if (entry) write("replaceState", entry);
  }, PAUSE_MS);
}

/** Shows what the address names. */
function adoptAddress(show: (entry: Entry) => Promise<void>): void {
  const link = isLink(location.href) ? parseLink(location.href) : null;
  const entry = newEntry(link?.ok ? link.value : null);
  history.replaceState({ id: entry.id }, "");
  void show(entry);
  if (link && !link.ok) notify(link.failure);
}

const startOver = (entry: Entry): Promise<void> => restoreHistory({ entries: [entry], index: 0 });

export function followAddress(earlier: History | null): void {
  if (earlier && indexIn(earlier) >= 0) void restoreHistory({ ...earlier, index: indexIn(earlier) });
  else adoptAddress(startOver);
  useHistory.subscribe(mirror);
  travelWith((distance) => history.go(distance));
  addEventListener("popstate", () => {
    const index = indexIn(useHistory.getState());
    if (index >= 0) void showEntry(index);
    // A link that was pasted has no state. Any other entry is from before our history begins.
    else if (!tokenInAddress()) adoptAddress(history.state === null ? pushAndShow : startOver);
  });
}
