import { useVirtualizer } from "@tanstack/react-virtual";
import { Check, FolderOutput, Link, X } from "lucide-react";
import { type KeyboardEvent, useEffect, useMemo, useRef } from "react";
import { holdsFloats } from "../../../main/presentation/reading.ts";
import { byteSize, compact, counted, visible } from "../../../main/presentation/wording.ts";
import { IconButton } from "../../components/IconButton.tsx";
import { RecentList } from "../../components/RecentList.tsx";
import { showShard } from "../../components/ShardLink.tsx";
import { ShardName } from "../../components/ShardName.tsx";
import { StatusIcon } from "../../components/StatusIcon.tsx";
import { useCopied } from "../../store/clipboard.ts";
import type { Dataset } from "../../store/dataset.ts";
import { beginExport } from "../../store/export.ts";
import { useNavigation } from "../../store/navigation.ts";
import { closeCurrent } from "../../store/open-paths.ts";
import { shardAt } from "../../store/positions.ts";
import { useRecent } from "../../store/recent.ts";
import { copyPlace } from "../../store/sharing.ts";
import { shardStatuses } from "../../store/verdicts.ts";

const ROW_HEIGHT = 26;
const OTHER_DATASETS = 4;

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const { nextElementSibling, previousElementSibling } = event.currentTarget;
  const next = { ArrowDown: nextElementSibling, ArrowUp: previousElementSibling }[event.key];
  if (!(next instanceof HTMLElement)) return;
  event.preventDefault();
  next.focus();
}

export function Sidebar({ dataset: { info, validation, lost, outdated } }: { dataset: Dataset }) {
  const { shards } = info;
  const statuses = useMemo(() => shardStatuses({ info, validation, outdated }), [info, validation, outdated]);
  const current = useNavigation(({ view, focus }) => (view === "browse" ? shardAt(shards, focus) : -1));
  const others = useRecent((state) => state.recent).filter(({ paths }) => paths.join() !== info.paths.join());
  const isLinkCopied = useCopied((state) => state.subject === "link");
  const scroller = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: shards.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    paddingStart: 6,
    paddingEnd: 6,
    overscan: 8,
  });

  useEffect(() => {
    if (current >= 0) virtualizer.scrollToIndex(current);
  }, [current, virtualizer]);

  return (
    <nav className="sidebar" aria-label="Shards">
      <div className="titlebar">
        <h1 className="clipped" title={visible(info.paths.join("\n"))}>
          <bdi>{visible(info.name)}</bdi>
        </h1>
        <span className="push" />
        <IconButton icon={isLinkCopied ? Check : Link} label="Copy link" onClick={() => void copyPlace("link")} />
        <button
          type="button"
          className="quiet"
          aria-label="Export dataset"
          title="Export dataset…"
          disabled={lost !== null}
          onClick={() => void beginExport()}
        >
          <FolderOutput />
        </button>
        <button type="button" className="quiet" aria-label="Close dataset" onClick={closeCurrent}>
          <X />
        </button>
      </div>
      <div ref={scroller} className="shard-list">
        <div style={{ height: virtualizer.getTotalSize() }}>
          {virtualizer.getVirtualItems().map(({ index, start }) => {
            const shard = shards[index];
            if (!shard) return null;
            return (
              <button
                key={index}
                type="button"
                // One tab stop for the list, however long it is. The arrow keys move within it.
                tabIndex={index === virtualizer.range?.startIndex ? 0 : -1}
                aria-current={index === current}
                aria-label={`${visible(shard.file)}, ${statuses[index]}`}
                style={{ top: start }}
                onClick={() => showShard(shard)}
                onKeyDown={moveFocus}
              >
                <StatusIcon status={statuses[index] ?? "unchecked"} />
                <ShardName file={shard.file} />
              </button>
            );
          })}
        </div>
      </div>
      <RecentList recent={others.slice(0, OTHER_DATASETS)} />
      <p className="sidebar-foot muted clipped">
        {holdsFloats(info)
          ? counted(shards.length, "file")
          : `${counted(shards.length, "shard")} · ${compact(info.tokens)} tokens`}{" "}
        · {byteSize(info.bytes)}
      </p>
    </nav>
  );
}
