import { SlidersHorizontal } from "lucide-react";
import { Popover } from "radix-ui";
import { flagDefaults } from "../../../main/contract/defaults.ts";
import { parseCount, parseShare } from "../../../main/presentation/count.ts";
import { parseNumbers } from "../../../main/presentation/query.ts";
import { Entry } from "../../components/Entry.tsx";
import { PathChoice } from "../../components/PathChoice.tsx";
import { refineFilter, refineFlagging } from "../../store/document-list.ts";
import type { DocumentQuery } from "../../store/place.ts";

function parseRange(text: string): [number, number] | null {
  const [first = null, last = first, ...rest] = text.split(/[-–]/).map(parseCount);
  return first !== null && last !== null && first <= last && rest.length === 0 ? [first, last] : null;
}

export function MoreFilters({ query: { filter, flagging }, isMix }: { query: DocumentQuery; isMix: boolean }) {
  const inUse = [
    filter.range,
    filter.numbers.length,
    filter.source && !isMix,
    filter.sample,
    flagging.similarity !== flagDefaults.similarity,
    flagging.benchmarks[0],
    flagging.against[0],
  ].filter(Boolean).length;
  const rows = {
    Numbers: (
      <Entry
        label="Numbers"
        placeholder="Such as 0-999"
        value={filter.range?.join("-") ?? ""}
        parse={parseRange}
        onCommit={(range) => refineFilter({ range })}
      />
    ),
    List: (
      <Entry
        label="List of numbers"
        placeholder="Such as 3, 17"
        value={filter.numbers.join(", ")}
        parse={parseNumbers}
        onCommit={(numbers) => refineFilter({ numbers: numbers ?? [] })}
      />
    ),
    Input: (
      <Entry
        label="Input"
        placeholder="A file's name"
        value={filter.source ?? ""}
        parse={(text) => text}
        onCommit={(source) => refineFilter({ source })}
      />
    ),
    Sample: (
      <Entry
        label="Sample"
        placeholder="Such as 1%"
        value={String(filter.sample ?? "")}
        parse={parseShare}
        onCommit={(sample) => refineFilter({ sample })}
      />
    ),
    Seed: (
      <Entry
        label="Seed"
        placeholder="0"
        value={String(filter.seed)}
        parse={parseCount}
        onCommit={(seed) => refineFilter({ seed: seed ?? 0 })}
      />
    ),
    Similarity: (
      <Entry
        label="Similarity"
        placeholder="0.8"
        value={String(flagging.similarity)}
        parse={parseShare}
        onCommit={(it) => refineFlagging({ similarity: it ?? flagDefaults.similarity })}
      />
    ),
    Benchmark: (
      <PathChoice
        label="benchmark"
        what="files"
        paths={flagging.benchmarks}
        onChange={(benchmarks) => refineFlagging({ benchmarks })}
      />
    ),
    "Text field": (
      <Entry
        label="Text field"
        placeholder="Of the benchmark"
        value={flagging.textField}
        parse={(text) => text}
        onCommit={(it) => refineFlagging({ textField: it ?? flagDefaults.textField })}
      />
    ),
    "Copies of": (
      <PathChoice
        label="other dataset"
        what="folder"
        paths={flagging.against}
        onChange={(against) => refineFlagging({ against })}
      />
    ),
  };
  return (
    <Popover.Root>
      <Popover.Trigger>
        <SlidersHorizontal />
        More{inUse > 0 && ` (${inUse})`}
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content className="more-filters popup" aria-label="More filters" sideOffset={4} collisionPadding={8}>
          {Object.entries(rows).map(([label, control]) => (
            <div key={label}>
              <span className="muted">{label}</span>
              {control}
            </div>
          ))}
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
