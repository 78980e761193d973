import type { DocumentFilter } from "../../../main/contract/index.ts";
import { parseCount } from "../../../main/presentation/count.ts";
import { Entry } from "../../components/Entry.tsx";

type Limits = Pick<DocumentFilter, "pattern" | "minTokens" | "maxTokens">;

interface Props {
  limits: Limits;
  labels: Record<keyof Limits, string>;
  onChange(change: Partial<Limits>): void;
}

/** An expression and two lengths, which both list documents and remove them. */
export function TextFilters({ limits, labels, onChange }: Props) {
  const named = (key: keyof Limits) => ({
    label: labels[key],
    placeholder: labels[key],
    value: String(limits[key] ?? ""),
  });
  return (
    <>
      <Entry
        {...named("pattern")}
        className="pattern"
        parse={(text) => text}
        onCommit={(pattern) => onChange({ pattern })}
      />
      <Entry
        {...named("minTokens")}
        className="length"
        parse={parseCount}
        onCommit={(minTokens) => onChange({ minTokens })}
      />
      <Entry
        {...named("maxTokens")}
        className="length"
        parse={parseCount}
        onCommit={(maxTokens) => onChange({ maxTokens })}
      />
    </>
  );
}
