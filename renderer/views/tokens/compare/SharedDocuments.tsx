import { Equal, LoaderCircle } from "lucide-react";
import type { ComparedDocument } from "../../../../main/contract/index.ts";
import {
  counterpartLine,
  OVERLAP_LISTS,
  OVERLAP_TITLES,
  type OverlapList,
} from "../../../../main/presentation/overlap.ts";
import type { Side } from "../../../../main/presentation/table-commands.ts";
import { exact, percent, visible } from "../../../../main/presentation/wording.ts";
import { FailureBanner } from "../../../components/Banner.tsx";
import { Figures } from "../../../components/Figures.tsx";
import { Placeholder } from "../../../components/Placeholder.tsx";
import { type Column, Table } from "../../../components/Table.tsx";
import { useAnswer } from "../../../components/useAnswer.ts";
import { DIFFERENCES_LISTED, showInSide } from "../../../store/comparison.ts";
import type { Dataset } from "../../../store/dataset.ts";
import { useNavigation } from "../../../store/navigation.ts";
import type { SideName } from "../../../store/place.ts";

interface Props {
  dataset: Dataset;
  sides: Record<SideName, Side>;
  list: OverlapList;
}

const group = ({ info, shards }: Side) => ({ dataset: info.id, shards });

export function SharedDocuments({ dataset, sides: { a, b }, list }: Props) {
  const params = { a: group(a), b: group(b), top: DIFFERENCES_LISTED };
  const outcome = useAnswer("compare_documents", params, dataset.lifetime.signal);
  if (!outcome) {
    return (
      <Placeholder waiting icon={LoaderCircle} title="Reading the documents of both sides">
        <button type="button" onClick={() => useNavigation.setState({ overlapList: null })}>
          Cancel
        </button>
      </Placeholder>
    );
  }
  if (!outcome.ok) return <FailureBanner failure={outcome.failure} />;
  const result = outcome.value;
  const rows = result.lists[list];
  const show = ({ position }: ComparedDocument): void => void showInSide(list === "onlyB" ? b : a, position);
  const details: Record<OverlapList, string> = {
    onlyA: `${percent(result.onlyA / Math.max(1, result.onlyA + result.both))} of A`,
    onlyB: `${percent(result.onlyB / Math.max(1, result.onlyB + result.both))} of B`,
    both: result.byText ? "The same text" : "The same ids",
    moved: "Validation on only one side",
  };
  // Within one set, the splits differ by choice.
  const figures = OVERLAP_LISTS.filter((it) => it !== "moved" || a.info !== b.info).map((overlapList) => ({
    label: OVERLAP_TITLES[overlapList],
    value: exact(result[overlapList]),
    detail: details[overlapList],
    onClick: () => useNavigation.setState({ overlapList }),
  }));
  const columns: Column<ComparedDocument>[] = [
    {
      title: `Document in ${list === "onlyB" ? "B" : "A"}`,
      width: "112px",
      cell: (row) => (
        <button type="button" className="link" onClick={() => show(row)}>
          {exact(row.document)}
        </button>
      ),
    },
    { title: "Tokens", width: "72px", numeric: true, cell: ({ tokens }) => exact(tokens) },
    {
      title: "First words",
      width: "minmax(0, 3fr)",
      cell: ({ start }) => <bdi className="clipped">{visible(start)}</bdi>,
    },
    {
      title: "Other side",
      width: "minmax(0, 1fr)",
      cell: (row) => <span className="clipped">{counterpartLine(list, row)}</span>,
    },
  ];
  const cut = rows.length < result[list] ? ` The first ${exact(rows.length)} are listed.` : "";
  return (
    <>
      <Figures figures={figures} />
      {rows.length === 0 ? (
        <Placeholder icon={Equal} title={`${OVERLAP_TITLES[list]}: no document`} />
      ) : (
        <Table label={OVERLAP_TITLES[list]} items={rows} identity={rows} columns={columns} onRowClick={show} />
      )}
      <p className="table-foot muted clipped" role="status">
        {OVERLAP_TITLES[list]}: {exact(result[list])}.{cut} Click a figure for its list.
      </p>
    </>
  );
}
