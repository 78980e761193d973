// Electron's way of spelling keys, as a browser's events and as labels.
type Press = Pick<KeyboardEvent, "key" | "code" | "ctrlKey" | "metaKey" | "altKey" | "shiftKey">;

const ARROWS: Record<string, string> = { Left: "←", Right: "→", Up: "↑", Down: "↓" };
const MAC_SIGNS: Record<string, string> = { Cmd: "⌘", Alt: "⌥", Shift: "⇧" };

function partsOf(keys: string, isMac: boolean): string[] {
  return keys.replace("CmdOrCtrl", isMac ? "Cmd" : "Ctrl").split("+");
}

export function isPressed(keys: string, press: Press, isMac: boolean): boolean {
  const held = Object.entries({ Ctrl: press.ctrlKey, Cmd: press.metaKey, Alt: press.altKey, Shift: press.shiftKey });
  const parts = partsOf(keys, isMac);
  // Shift turns a digit into a sign, and a Mac's Option does that to a letter. In those cases the physical key is compared.
  const place = /^[a-z]$/i.test(press.key) ? undefined : /^(?:Key|Digit)(.)$/.exec(press.code)?.[1];
  const key = place ?? press.key.replace("Arrow", "");
  return (
    key.toUpperCase() === parts.at(-1)?.toUpperCase() && held.every(([name, isHeld]) => isHeld === parts.includes(name))
  );
}

export function keysLabel(keys: string, isMac: boolean): string {
  const parts = partsOf(keys, isMac).map((part) => ARROWS[part] ?? ((isMac && MAC_SIGNS[part]) || part));
  return parts.join(isMac ? "" : "+");
}
