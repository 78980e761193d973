// HTML in which a value can only ever be text.
import { visible } from "./wording.ts";

export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

export type Content = Markup | string | number | null | false | readonly Content[];

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (content === null || content === false) return "";
  if (typeof content === "object") return content.map(sourceOf).join("");
  return visible(String(content)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Escapes every value that is not `Markup` already. An attribute's value must stand in quotes. */
export function html(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(parts.map((part, index) => part + sourceOf(values[index] ?? null)).join(""));
}
