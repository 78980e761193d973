import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, useEffect, useId, useRef } from "react";
import type { Hit } from "../../../main/contract/index.ts";
import { counted, exact, visible } from "../../../main/presentation/wording.ts";
import { ShardName } from "../../components/ShardName.tsx";
import { showHit, stepHit } from "../../store/search.ts";
import { startsRightToLeft } from "./rows.ts";

const ROW_HEIGHT = 24;

const oneLine = (text: string): string => visible(text).replaceAll("\n", "↵").replaceAll("\t", "→");

function onKeyDown(event: KeyboardEvent): void {
  if (event.altKey || (event.key !== "ArrowDown" && event.key !== "ArrowUp")) return;
  event.preventDefault();
  stepHit(event.key === "ArrowDown" ? 1 : -1);
}

/** A concordance: the hits line up, with their context on each side. Whole `documents` are quoted from their start. */
export function HitList({ hits, current, documents }: { hits: Hit[]; current: number | null; documents: boolean }) {
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: hits.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
  });
  useEffect(() => {
    if (current !== null) virtualizer.scrollToIndex(current);
  }, [current, virtualizer]);
  const items = virtualizer.getVirtualItems();

  return (
    <div
      ref={scroller}
      className="hit-list"
      role="listbox"
      aria-label="Hits"
      aria-activedescendant={items.some(({ index }) => index === current) ? `${id}-${current}` : undefined}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: virtualizer.getTotalSize() }}>
        {items.map(({ index, start }) => {
          const hit = hits[index];
          if (!hit) return null;
          return (
            // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the list holds the keyboard
            <div
              key={index}
              id={`${id}-${index}`}
              role="option"
              aria-selected={index === current}
              aria-posinset={index + 1}
              aria-setsize={hits.length}
              title={`Token ${exact(hit.tokenOffset)} of ${visible(hit.file)}`}
              style={{ top: start }}
              onClick={() => showHit(index)}
            >
              <span className="hit-position">{hit.group ? `doc ${exact(hit.group.document)}` : exact(hit.at)}</span>
              {hit.group && <span className="hit-position">{counted(hit.group.hits, "hit")}</span>}
              {documents ? (
                <>
                  <span className="hit-position">{counted(hit.tokens, "token")}</span>
                  <span className="hit-after">{oneLine(hit.text)}</span>
                </>
              ) : (
                <span className="hit-quote" dir={startsRightToLeft(hit.text + hit.after) ? "rtl" : "ltr"}>
                  <span className="hit-before">
                    <span>{oneLine(hit.before)}</span>
                  </span>
                  <span className="hit-after">
                    <mark>{oneLine(hit.text)}</mark>
                    {oneLine(hit.after)}
                  </span>
                </span>
              )}
              <span className="hit-file">
                <ShardName file={hit.file} />
              </span>
            </div>
          );
        })}
      </div>
    </div>
  );
}
