// Paths of the server, which may run on another system than the browser.
import type { ServedPath } from "../../main/contract/remote.ts";

const separatorOf = (path: string): string => (/^[/~]/.test(path) ? "/" : "\\");

export function childOf(folder: string, name: string): string {
  const separator = separatorOf(folder);
  return folder.endsWith(separator) ? folder + name : folder + separator + name;
}

/** Each folder from the served one down to `folder`. */
export function breadcrumbsTo(folder: string, served: ServedPath[]): Array<{ name: string; path: string }> {
  const top = served.find(({ path }) => childOf(folder, "").startsWith(childOf(path, "")))?.path ?? folder;
  const names = folder.slice(top.length).split(separatorOf(folder)).filter(Boolean);
  const below = names.map((name, index) => ({ name, path: names.slice(0, index + 1).reduce(childOf, top) }));
  return [{ name: top, path: top }, ...below];
}

/** Whether it starts at the root, at a drive or at the home folder. */
export function isWholePath(text: string): boolean {
  return /^(\/|[a-z]:\\|~([\\/]|$))/i.test(text);
}

/** Null for a path of one part. */
export function splitPath(path: string): { parent: string; name: string } | null {
  const [, parent, name] = /^(.*[\\/])([^\\/]+)[\\/]*$/s.exec(path) ?? [];
  return parent === undefined || name === undefined ? null : { parent, name };
}
