import "./documents.css";
import { CirclePause, LoaderCircle, SearchX } from "lucide-react";
import type { DocumentList, DocumentSort, ListedDocument } from "../../../main/contract/index.ts";
import { benchmarkLine, documentsCommand, FLAG_WORDING, matchLine } from "../../../main/presentation/cleaning.ts";
import { pathName } from "../../../main/presentation/path-name.ts";
import { counted, exact, percent, visible } from "../../../main/presentation/wording.ts";
import { Banner, FailureBanner } from "../../components/Banner.tsx";
import { Placeholder } from "../../components/Placeholder.tsx";
import { type Column, Table } from "../../components/Table.tsx";
import { TaskBar } from "../../components/TaskBar.tsx";
import { useCleaning } from "../../store/cleaning.ts";
import type { Dataset } from "../../store/dataset.ts";
import {
  fetchDocuments,
  refineDocuments,
  showDocuments,
  showRows,
  useDocumentList,
} from "../../store/document-list.ts";
import { useNavigation } from "../../store/navigation.ts";
import type { DocumentQuery } from "../../store/place.ts";
import { CleanPrompt } from "./CleanPrompt.tsx";
import { Filters } from "./Filters.tsx";
import { SelectedDocument } from "./SelectedDocument.tsx";

/** Chromium caps an element's height. */
const MAX_LISTED = 500_000;

const select = ({ document }: ListedDocument): void => useNavigation.setState({ document });

function NumberCell({ row }: { row: ListedDocument }) {
  const isSelected = useNavigation(({ document }) => document === row.document);
  return (
    <button type="button" className="link" aria-current={isSelected} onClick={() => select(row)}>
      {exact(row.document)}
    </button>
  );
}

function FlagsCell({ row: { document, flags } }: { row: ListedDocument }) {
  const isRemoved = useCleaning(({ ticks }) => ticks.get(document));
  // Every duplicate is a near-duplicate too.
  const titles = flags
    .filter((flag) => flag !== "near-duplicate" || !flags.includes("duplicate"))
    .map((flag) => FLAG_WORDING[flag].title);
  const words = [...(isRemoved === undefined ? [] : [isRemoved ? "To remove" : "To keep"]), ...titles].join(", ");
  return (
    <span className="clipped" title={words}>
      {words}
    </span>
  );
}

const COLUMNS: Column<ListedDocument>[] = [
  { title: "Document", sortKey: "document", width: "88px", cell: (row) => <NumberCell row={row} /> },
  { title: "Tokens", sortKey: "tokens", width: "68px", numeric: true, cell: ({ tokens }) => exact(tokens) },
  {
    title: "First words",
    sortKey: "start",
    width: "minmax(0, 4fr)",
    cell: ({ start }) => <bdi className="clipped">{visible(start)}</bdi>,
  },
  {
    title: "Source",
    sortKey: "source",
    width: "minmax(136px, 1.5fr)",
    cell: ({ source, file }) => (
      <bdi className="clipped muted">{visible(source ? `${pathName(source.file)}:${source.line}` : file)}</bdi>
    ),
  },
  { title: "Flags", sortKey: "flags", width: "minmax(110px, 1.3fr)", cell: (row) => <FlagsCell row={row} /> },
  {
    title: "Similarity",
    sortKey: "similarity",
    width: "minmax(124px, 1fr)",
    numeric: true,
    cell: (row) => <span className="clipped">{matchLine(row)}</span>,
  },
];

function Rows({ list, offset, query }: { list: DocumentList; offset: number; query: DocumentQuery }) {
  const { count, total, tokens, documents } = list;
  const cut = count > MAX_LISTED ? ` The first ${exact(MAX_LISTED)} are listed; saving writes them all.` : "";
  if (count === 0) {
    return (
      <Placeholder icon={SearchX} title="No document matches the filters">
        <button type="button" onClick={() => showDocuments({})}>
          Clear the filters
        </button>
      </Placeholder>
    );
  }
  return (
    <>
      <Table
        label="Documents"
        identity={query}
        items={{ length: Math.min(count, MAX_LISTED), at: (index) => documents[index - offset] }}
        columns={COLUMNS}
        order={{ key: query.sort, descending: query.descending }}
        onOrder={({ key, descending }) => refineDocuments({ sort: key as DocumentSort, descending })}
        onRowClick={select}
        onVisibleRange={showRows}
      />
      <p className="table-foot muted clipped" role="status">
        {exact(count)} of {counted(total, "document")} ({percent(count / total)}), {counted(tokens, "token")}.{cut}
      </p>
    </>
  );
}

export function Documents({ dataset }: { dataset: Dataset }) {
  const { list, offset, task, failure } = useDocumentList();
  const [query, document] = [useNavigation((state) => state.documents), useNavigation((state) => state.document)];
  const form = useCleaning((state) => state.form);

  function body() {
    if (list) return <Rows list={list} offset={offset} query={query} />;
    if (failure?.code === "cancelled" && !dataset.lost) {
      return (
        <Placeholder icon={CirclePause} title="Flagging was cancelled">
          <button type="button" onClick={() => void fetchDocuments()}>
            Start again
          </button>
        </Placeholder>
      );
    }
    return task?.progress ? (
      <Placeholder waiting icon={LoaderCircle} title="Reading every document" />
    ) : (
      <div className="stack" />
    );
  }

  return (
    <>
      <Filters dataset={dataset} query={query} />
      {failure && failure.code !== "cancelled" && !dataset.lost && <FailureBanner failure={failure} />}
      {list?.benchmarks.map((benchmark) => (
        <Banner
          key={benchmark.file}
          status={benchmark.itemsHit > 0 ? "warning" : "ok"}
          title={benchmarkLine(benchmark)}
        />
      ))}
      {body()}
      {list && document !== null && <SelectedDocument dataset={dataset} query={query} document={document} />}
      {!list && task?.progress && (
        <TaskBar
          title="Flagging documents"
          task={task}
          command={documentsCommand(dataset.source, query.filter, query.flagging, query)}
        />
      )}
      {form && <CleanPrompt dataset={dataset} {...form} />}
    </>
  );
}
