import { Eraser, X } from "lucide-react";
import { useMemo } from "react";
import type { Batch, MeasuredRow, ReplacedLoss } from "../../../main/contract/index.ts";
import {
  MEASURE_NAMES,
  MEASURES,
  oddCause,
  replacedLine,
  slotName,
  stepVerdict,
} from "../../../main/presentation/training.ts";
import { counted, exact, visible } from "../../../main/presentation/wording.ts";
import { Banner } from "../../components/Banner.tsx";
import { IconButton } from "../../components/IconButton.tsx";
import { StatusIcon } from "../../components/StatusIcon.tsx";
import { type Column, type Order, Table } from "../../components/Table.tsx";
import { beginCleaning } from "../../store/cleaning.ts";
import { type Dataset, useDataset } from "../../store/dataset.ts";
import { showDocuments } from "../../store/document-list.ts";
import { locate } from "../../store/documents.ts";
import { useNavigation } from "../../store/navigation.ts";
import { showNote } from "../../store/notice.ts";
import { amendTraining, editRun, pick, useTraining } from "../../store/training.ts";
import { SelectedRow } from "./SelectedRow.tsx";

const select = ({ rank, microStep, row }: MeasuredRow): void => amendTraining({ row: { microStep, rank, row } });

function SlotCell({ row }: { row: MeasuredRow }) {
  const isSelected = useNavigation(({ training }) => training.row !== null && slotName(training.row) === slotName(row));
  return (
    <button type="button" className="link" title={slotName(row)} aria-current={isSelected} onClick={() => select(row)}>
      {row.rank} · {row.microStep} · {row.row}
    </button>
  );
}

function Garbled({ figure }: { figure: number }) {
  const hasText = useDataset(({ dataset }) => Boolean(dataset?.info.tokenizer));
  return hasText ? (figure ? "yes" : "no") : "–";
}

const COLUMNS: Column<MeasuredRow>[] = [
  { title: "Rank · micro · row", sortKey: "slot", width: "118px", cell: (row) => <SlotCell row={row} /> },
  {
    title: "Oddness",
    sortKey: "oddness",
    width: "68px",
    numeric: true,
    cell: (row) => (
      <span className="actions" title={oddCause(row)}>
        {row.oddBy && <StatusIcon status="warning" />}
        {row.oddness.toFixed(1)}
      </span>
    ),
  },
  ...MEASURE_NAMES.map((measure) => ({
    title: measure === "rare" ? "Rare" : MEASURES[measure].title,
    sortKey: measure,
    width: "minmax(44px, 62px)",
    numeric: true,
    cell: ({ figures, oddBy }: MeasuredRow) => (
      <span className={oddBy === measure ? "strong" : undefined}>
        {measure === "garbled" ? <Garbled figure={figures.garbled} /> : MEASURES[measure].format(figures[measure])}
      </span>
    ),
  })),
  {
    title: "Text",
    width: "minmax(0, 1fr)",
    cell: ({ excerpt }) => <bdi className="clipped">{visible(excerpt.replace(/[ \n\t]+/g, " "))}</bdi>,
  },
];

function sorted(rows: MeasuredRow[], { key, descending }: Order): MeasuredRow[] {
  const measure = MEASURE_NAMES.find((name) => name === key);
  if (key === "slot") return descending ? rows.toReversed() : rows;
  const figure = (row: MeasuredRow): number => (measure ? row.figures[measure] : row.oddness);
  return rows.toSorted((a, b) => (figure(a) - figure(b)) * (descending ? -1 : 1));
}

/** For each odd row, the document at its worst stretch. */
async function pickOdd(dataset: Dataset, rows: MeasuredRow[]): Promise<void> {
  const numbers: number[] = [];
  for (const { position } of rows.filter((row) => row.oddBy)) {
    const place = await locate(dataset, position);
    if (dataset.lifetime.signal.aborted) return;
    if (!place.ok || place.value.document === null)
      return showNote("Documents have numbers once the scan has passed them.");
    numbers.push(place.value.document);
  }
  pick(numbers, true);
}

function Picked({ dataset }: { dataset: Dataset }) {
  const numbers = useTraining((state) => state.picked);
  if (numbers.length === 0) return null;
  return (
    <section className="toolbar picked" aria-label="Selected documents">
      <span className="strong">{counted(numbers.length, "document")} selected</span>
      <IconButton icon={X} label="Select none" onClick={() => pick(numbers, false)} />
      <button type="button" className="push" onClick={() => showDocuments({ numbers })}>
        Show in Documents
      </button>
      <button
        type="button"
        className="primary"
        onClick={() => {
          showDocuments({ numbers });
          void beginCleaning(dataset);
        }}
      >
        <Eraser />
        Clean…
      </button>
    </section>
  );
}

function Means({ batch: { comparison }, hasText }: { batch: Batch; hasText: boolean }) {
  const { mean, ordinary, shifted } = comparison;
  return (
    <dl className="step-means" aria-label="Means of the rows">
      {MEASURE_NAMES.map((measure) => {
        const { title, meaning, format } = MEASURES[measure];
        return (
          <div
            key={measure}
            title={`${title}: ${meaning}. It is the mean over the rows of each one's worst 512 tokens.`}
          >
            <dt className="muted">{title}</dt>
            {measure === "garbled" && !hasText ? (
              <dd className="muted">needs a tokenizer</dd>
            ) : (
              <dd>
                {shifted.includes(measure) && <StatusIcon status="warning" />}
                <span className="strong">{format(mean[measure])}</span>
                {ordinary && <span className="muted">ordinary {format(ordinary.mean[measure])}</span>}
              </dd>
            )}
          </div>
        );
      })}
    </dl>
  );
}

function Replaced({ replaced, batch }: { replaced: ReplacedLoss; batch: Batch }) {
  const given = useNavigation(({ training }) => training.run.settings);
  const isOther = Object.entries(replaced.settings).some(([name, value]) => batch.run.settings[name]?.value !== value);
  const detail = isOther ? "The rows below are the later start's." : "The rows below are that start's.";
  return (
    <Banner status={isOther ? "warning" : "note"} title={visible(replacedLine(replaced))} details={[detail]}>
      {isOther && (
        <button type="button" onClick={() => editRun({ settings: { ...given, ...replaced.settings } })}>
          Replay the earlier start
        </button>
      )}
    </Banner>
  );
}

export function Step({ dataset, batch }: { dataset: Dataset; batch: Batch }) {
  const { run, row: slot, order } = useNavigation((state) => state.training);
  const rows = useMemo(() => sorted(batch.rows, order), [batch, order]);
  const index = slot ? batch.rows.findIndex((row) => slotName(row) === slotName(slot)) : -1;
  const [selected, { title, detail }, { info }] = [batch.rows[index], stepVerdict(batch), dataset];
  return (
    <>
      {batch.logged?.replaced && <Replaced replaced={batch.logged.replaced} batch={batch} />}
      <Banner status={batch.comparison.standsOut ? "warning" : "note"} title={title} details={[detail]}>
        {batch.comparison.oddRows > 0 && (info.indexed || info.separator !== null) && (
          <button type="button" onClick={() => void pickOdd(dataset, batch.rows)}>
            Select the odd documents
          </button>
        )}
      </Banner>
      <Means batch={batch} hasText={info.tokenizer !== null} />
      <div className="split step-rows">
        <Table
          label={`Rows of step ${exact(batch.step)}`}
          identity={rows}
          items={rows}
          columns={selected ? COLUMNS.slice(0, -1) : COLUMNS}
          order={order}
          onOrder={(order) => amendTraining({ order })}
          onRowClick={select}
        />
        {selected && <SelectedRow dataset={dataset} run={run} step={batch.step} index={index} measured={selected} />}
      </div>
      <Picked dataset={dataset} />
    </>
  );
}
