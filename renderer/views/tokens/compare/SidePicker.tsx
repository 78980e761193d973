import { ChevronDown } from "lucide-react";
import { Popover } from "radix-ui";
import type { ShardInfo } from "../../../../main/contract/index.ts";
import { SPLIT_NAMES, splitsOf } from "../../../../main/presentation/splits.ts";
import type { Side } from "../../../../main/presentation/table-commands.ts";
import { compact, counted, visible } from "../../../../main/presentation/wording.ts";
import { ShardName } from "../../../components/ShardName.tsx";
import { Table } from "../../../components/Table.tsx";
import { chooseSide, openAsSide } from "../../../store/comparison.ts";
import type { Dataset } from "../../../store/dataset.ts";
import type { SideName } from "../../../store/place.ts";

function presetsOf(shards: ShardInfo[]): Array<[string, number[]]> {
  const { train, val } = splitsOf(shards);
  const all: [string, number[]] = ["All shards", [...shards.keys()]];
  if (train.shards.length === 0 || val.shards.length === 0) return [all];
  return [all, [SPLIT_NAMES.train, train.shards], [SPLIT_NAMES.val, val.shards]];
}

export function sideTitle({ info, shards }: Side, { info: own }: Dataset): string {
  if (shards.length === 0) return "Nothing chosen";
  const [preset] = presetsOf(info.shards).find(([, members]) => members.join() === shards.join()) ?? [];
  const only = shards.length === 1 ? info.shards[shards[0] ?? 0]?.file : undefined;
  const title = preset ?? only ?? counted(shards.length, "shard");
  return visible(info === own ? title : `${info.name}: ${title}`);
}

interface Props {
  dataset: Dataset;
  name: SideName;
  side: Side;
}

function Choices({ dataset, name, side: { info, shards } }: Props) {
  const chosen = new Set(shards);
  const choose = (shards: number[]): void => chooseSide(name, { shards });
  const toggle = (index: number): void =>
    choose([...info.shards.keys()].filter((other) => chosen.has(other) !== (other === index)));
  return (
    <>
      <div className="actions">
        {presetsOf(info.shards).map(([title, members]) => (
          <Popover.Close key={title} onClick={() => choose(members)}>
            {title}
          </Popover.Close>
        ))}
        <button type="button" className="quiet push" onClick={() => choose([])}>
          Clear
        </button>
      </div>
      <Table
        label="Shards of this side"
        items={info.shards}
        onRowClick={(shard) => toggle(info.shards.indexOf(shard))}
        columns={[
          {
            title: "Shard",
            width: "minmax(0, 1fr)",
            cell: ({ file }, index) => (
              <>
                <input
                  type="checkbox"
                  aria-label={visible(file)}
                  checked={chosen.has(index)}
                  onChange={() => toggle(index)}
                />
                <ShardName file={file} among={info.shards} />
                <Popover.Close
                  className="link push"
                  aria-label={`Only ${visible(file)}`}
                  onClick={() => choose([index])}
                >
                  only
                </Popover.Close>
              </>
            ),
          },
          { title: "Tokens", width: "64px", numeric: true, cell: ({ tokens }) => compact(tokens) },
        ]}
      />
      <div className="actions">
        <span className="muted">Another dataset</span>
        <Popover.Close onClick={() => void openAsSide(dataset, name, "folder")}>Folder…</Popover.Close>
        <Popover.Close onClick={() => void openAsSide(dataset, name, "files")}>Files…</Popover.Close>
        {info !== dataset.info && (
          <button type="button" className="link push" onClick={() => chooseSide(name, { other: null, shards: null })}>
            Use the open dataset
          </button>
        )}
      </div>
    </>
  );
}

export function SidePicker(props: Props) {
  const [letter, title] = [props.name.toUpperCase(), sideTitle(props.side, props.dataset)];
  return (
    <Popover.Root>
      <Popover.Trigger className="side-trigger">
        <span className="muted">Side {letter}:</span> <bdi className="clipped">{title}</bdi>
        <ChevronDown />
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          className="side-picker popup"
          aria-label={`Side ${letter}`}
          align="start"
          sideOffset={4}
          collisionPadding={8}
        >
          <Choices {...props} />
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
