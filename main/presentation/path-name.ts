import { visible } from "./wording.ts";

/** The last part of a path from any system, safe to show. */
export function pathName(path: string): string {
  return visible(path.split(/[\\/]/).findLast((part) => part !== "") ?? path);
}
