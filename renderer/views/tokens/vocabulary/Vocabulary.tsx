import { SearchX } from "lucide-react";
import type { Stats, VocabularyRow, VocabularySort } from "../../../../main/contract/index.ts";
import type { DataTable } from "../../../../main/presentation/csv.ts";
import { vocabularyCommand } from "../../../../main/presentation/table-commands.ts";
import { collectVocabulary, type VocabularyQuery, vocabularyTable } from "../../../../main/presentation/tables.ts";
import { finePercent, KIND_NAMES } from "../../../../main/presentation/token-wording.ts";
import { counted, exact } from "../../../../main/presentation/wording.ts";
import { call } from "../../../client.ts";
import { FailureBanner } from "../../../components/Banner.tsx";
import { Placeholder } from "../../../components/Placeholder.tsx";
import { type Column, Table } from "../../../components/Table.tsx";
import { TableMenu } from "../../../components/TableMenu.tsx";
import type { Dataset } from "../../../store/dataset.ts";
import { useNavigation } from "../../../store/navigation.ts";
import { valueOrNotify } from "../../../store/notice.ts";
import { findToken, refineVocabulary, showVocabulary } from "../../../store/token-view.ts";
import { TokenLink } from "../TokenLink.tsx";
import { Filters } from "./Filters.tsx";
import { useVocabulary } from "./useVocabulary.ts";

/** Chromium caps an element's height. Only damaged data has more ids than this. */
const MAX_LISTED = 500_000;

function columns(tokens: number): Column<VocabularyRow>[] {
  return [
    { title: "Id", sortKey: "id", width: "68px", cell: ({ id }) => id },
    {
      title: "Token",
      sortKey: "text",
      width: "minmax(0, 3fr)",
      cell: (row) => <TokenLink token={row} onClick={row.count > 0 ? () => findToken(row) : null} />,
    },
    { title: "Bytes", width: "minmax(0, 3fr)", cell: ({ bytes }) => <code className="muted clipped">{bytes}</code> },
    { title: "Kind", width: "96px", cell: ({ kind }) => (kind ? KIND_NAMES[kind] : "–") },
    { title: "Occurrences", sortKey: "count", width: "110px", numeric: true, cell: ({ count }) => exact(count) },
    { title: "Share", width: "96px", numeric: true, cell: ({ count }) => (count ? finePercent(count / tokens) : "–") },
  ];
}

async function wholeTable({ info, lifetime }: Dataset, query: VocabularyQuery): Promise<DataTable | null> {
  const fetch = async (offset: number, limit: number) => {
    const options = { ...query, dataset: info.id, offset, limit };
    const page = valueOrNotify(await call("vocabulary", options, { signal: lifetime.signal }));
    return page ?? Promise.reject();
  };
  return collectVocabulary(fetch).then(vocabularyTable, () => null);
}

export function Vocabulary({ dataset, stats }: { dataset: Dataset; stats: Stats }) {
  const { info, lifetime } = dataset;
  const query = useNavigation((state) => state.vocabulary);
  const { loaded, failure, onVisibleRange } = useVocabulary(info.id, lifetime.signal, query, stats);
  const { total = 0, tokens = 0, rows = [] } = loaded?.page ?? {};
  const sofar = stats.partial ? " so far" : "";
  const cut = total > MAX_LISTED ? ` The first ${exact(MAX_LISTED)} are listed; a saved table has them all.` : "";
  return (
    <>
      <div className="toolbar filters">
        <Filters query={query} named={info.tokenizer !== null} />
        <span className="push" />
        <TableMenu
          name={`${info.name}-vocabulary`}
          // A saved table could not show that its counts are partial.
          disabled={stats.partial || dataset.lost !== null}
          getTable={() => wholeTable(dataset, query)}
          command={() => vocabularyCommand(dataset.source, query)}
        />
      </div>
      {failure && <FailureBanner failure={failure} />}
      {loaded && total === 0 ? (
        <Placeholder icon={SearchX} title="No token matches the filters">
          <button type="button" onClick={() => showVocabulary({})}>
            Clear the filters
          </button>
        </Placeholder>
      ) : (
        <Table
          {...(loaded && { identity: query })}
          label="Vocabulary"
          items={{ length: Math.min(total, MAX_LISTED), at: (index) => rows[index - (loaded?.offset ?? 0)] }}
          columns={columns(tokens)}
          order={{ key: query.sort, descending: query.descending }}
          onOrder={({ key, descending }) => refineVocabulary({ sort: key as VocabularySort, descending })}
          onRowClick={(row) => row.count > 0 && findToken(row)}
          onVisibleRange={onVisibleRange}
        />
      )}
      <p className="table-foot muted clipped" role="status">
        {loaded && `${counted(total, "id")}, counted over ${counted(tokens, "token")}${sofar}.${cut}`}
      </p>
    </>
  );
}
