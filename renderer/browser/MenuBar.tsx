import { ChevronRight, Server } from "lucide-react";
import { Menubar } from "radix-ui";
import { useEffect, useRef } from "react";
import type { HostEvent, RecentDataset, ViewName } from "../../main/contract/host.ts";
import {
  CLEAR_RECENT,
  keysOf,
  MENUS,
  type MenuEntry,
  RECENT_LABEL,
  recentLabel,
  viewKeys,
} from "../../main/presentation/menu.ts";
import { visible } from "../../main/presentation/wording.ts";
import { useRecent } from "../store/recent.ts";
import { isPressed, keysLabel } from "./shortcuts.ts";
import { announce, useBrowser } from "./state.ts";

const MAC = navigator.platform.startsWith("Mac");

interface Action {
  label: string;
  event: HostEvent;
  keys?: string | undefined;
  disabled?: boolean;
}
type MenuRow = Action | "rule" | { label: string; rows: MenuRow[] };

const plain = (label: string): string => label.replace("&", "");

function rowsOf(entries: MenuEntry[], views: ViewName[], recent: RecentDataset[]): MenuRow[] {
  const rows = entries.flatMap((entry): MenuRow[] => {
    if (entry === "rule") return [entry];
    if (entry === "views") {
      return views.map(({ id, title }, index) => ({
        label: title,
        event: { type: "view", view: id },
        keys: viewKeys(index),
      }));
    }
    if (entry === "recent") {
      const datasets = recent.map(
        (dataset): MenuRow => ({
          label: recentLabel(dataset),
          event: { type: "open-recent", dataset },
        }),
      );
      const rows = recent.length > 0 ? [...datasets, "rule" as const, ...rowsOf([CLEAR_RECENT], views, recent)] : [];
      return [{ label: plain(RECENT_LABEL), rows }];
    }
    if ("role" in entry) return [];
    const { command, label, needsDataset } = entry;
    const disabled = !!needsDataset && views.length === 0;
    return [
      {
        label: plain(label),
        event: { type: "menu", command },
        keys: keysOf(entry, { isMac: MAC, isServed: true }),
        disabled,
      },
    ];
  });
  const inner = rows.slice(0, rows.findLastIndex((row) => row !== "rule") + 1);
  return inner.filter((row, index) => row !== "rule" || (inner[index - 1] ?? "rule") !== "rule");
}

function onKeyDown(press: KeyboardEvent): void {
  // On a Mac, Option types characters and moves by words.
  const isTyping = MAC && press.altKey && press.target instanceof Element && press.target.matches("input, textarea");
  if (press.defaultPrevented || isTyping || document.querySelector("dialog[open]")) return;
  for (const row of MENUS.flatMap(({ entries }) => rowsOf(entries, useBrowser.getState().views, []))) {
    if (row === "rule" || "rows" in row || row.disabled || !row.keys || !isPressed(row.keys, press, MAC)) continue;
    press.preventDefault();
    announce(row.event);
  }
}

function Rows({ rows, onChoose }: { rows: MenuRow[]; onChoose(event: HostEvent): void }) {
  return rows.map((row, index) => {
    const key = `${index}`;
    if (row === "rule") return <Menubar.Separator key={key} />;
    if ("rows" in row) {
      return (
        <Menubar.Sub key={key}>
          <Menubar.SubTrigger disabled={row.rows.length === 0}>
            {row.label}
            <ChevronRight />
          </Menubar.SubTrigger>
          <Menubar.Portal>
            <Menubar.SubContent className="menu bar-menu popup" sideOffset={4}>
              <Rows rows={row.rows} onChoose={onChoose} />
            </Menubar.SubContent>
          </Menubar.Portal>
        </Menubar.Sub>
      );
    }
    return (
      <Menubar.Item key={key} disabled={row.disabled ?? false} onSelect={() => onChoose(row.event)}>
        <bdi className="clipped">{row.label}</bdi>
        {row.keys && <kbd>{keysLabel(row.keys, MAC)}</kbd>}
      </Menubar.Item>
    );
  });
}

export function MenuBar({ machine }: { machine: string }) {
  const views = useBrowser((state) => state.views);
  const { recent } = useRecent();
  const chosen = useRef<HostEvent>(null);

  useEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);

  /** Only once the menu has closed, or it would take the keyboard back from the field that a command asks for. */
  function runChosenAction(closing: Event): void {
    if (!chosen.current) return;
    closing.preventDefault();
    announce(chosen.current);
    chosen.current = null;
  }

  return (
    <header className="menu-bar">
      <Menubar.Root aria-label="Menu">
        {MENUS.map(({ label, entries }) => (
          <Menubar.Menu key={label}>
            <Menubar.Trigger className="quiet">{plain(label)}</Menubar.Trigger>
            <Menubar.Portal>
              <Menubar.Content className="menu bar-menu popup" sideOffset={2} onCloseAutoFocus={runChosenAction}>
                <Rows
                  rows={rowsOf(entries, views, recent)}
                  onChoose={(event) => {
                    chosen.current = event;
                  }}
                />
              </Menubar.Content>
            </Menubar.Portal>
          </Menubar.Menu>
        ))}
      </Menubar.Root>
      <span className="actions muted push" title="The files, the jobs and the memory shown are this machine's">
        <Server />
        {visible(machine)}
      </span>
    </header>
  );
}
