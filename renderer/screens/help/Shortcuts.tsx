import { keysOf, MENUS, viewKeys } from "../../../main/presentation/menu.ts";
import { keysLabel } from "../../browser/shortcuts.ts";
import { isServed } from "../../client.ts";

const MAC = navigator.platform.startsWith("Mac");

/** Keys that no menu lists. */
const IN_BROWSE = [
  ["Next token", "Right"],
  ["Select onwards", "Shift+Right"],
  ["Select the document", "CmdOrCtrl+A"],
  ["Copy text", "CmdOrCtrl+C"],
];

function shortcuts(): Array<Array<string | undefined>> {
  const fromMenus = MENUS.flatMap(({ entries }) => entries).flatMap((entry) => {
    if (entry === "views") return [["First view, and so on", viewKeys(0)]];
    if (typeof entry === "string" || "role" in entry) return [];
    return [[entry.label.replace(/[&…]/g, ""), keysOf(entry, { isMac: MAC, isServed })]];
  });
  return [...fromMenus, ...IN_BROWSE];
}

export function Shortcuts() {
  return (
    <dl className="help-keys">
      {shortcuts().map(
        ([label, keys]) =>
          keys && (
            <div key={label}>
              <dt>{label}</dt>
              <dd className="muted">{keysLabel(keys, MAC)}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
