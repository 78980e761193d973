// What survives a reload of this tab, and no other port or tab can read. A browser may have it switched off.
type Key = "token" | "history" | "checks" | "ticks";

export function kept(key: Key): string | null {
  try {
    return sessionStorage.getItem(key);
  } catch {
    return null;
  }
}

export function keep(key: Key, value: string): boolean {
  try {
    sessionStorage.setItem(key, value);
    return true;
  } catch {
    return false;
  }
}
