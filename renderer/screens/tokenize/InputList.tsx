import { X } from "lucide-react";
import { useMemo } from "react";
import type { InputPreview } from "../../../main/contract/index.ts";
import { byteSize, compact, counted, exact, visible } from "../../../main/presentation/wording.ts";
import { IconButton } from "../../components/IconButton.tsx";
import { type Column, Table } from "../../components/Table.tsx";
import { type Draft, editDraft } from "../../store/draft.ts";
import { setInputs } from "../../store/inputs.ts";
import { roughly } from "./Estimates.tsx";
import { FORMAT_NAMES } from "./formats.ts";
import { type InputRow, inputRows, inputsWithout, isInside } from "./input-rows.ts";

interface Props {
  draft: Draft;
  /** The file whose documents are on show. */
  shown: string | null;
  locked: boolean;
  onShow(file: string | null): void;
}

function figure(title: string, text: (file: InputPreview) => string): Column<InputRow> {
  return { title, width: "76px", numeric: true, cell: ({ file }) => file && text(file) };
}

export function InputList({ draft: { options, preview, stale }, shown, locked, onShow }: Props) {
  const rows = useMemo(() => inputRows(options.inputs, preview?.inputs ?? []), [options.inputs, preview]);
  const unlisted = preview ? preview.files - preview.inputs.length : 0;
  const estimated = (count: number | null): string => {
    if (count === null) return "–";
    return preview?.estimate?.exact ? compact(count) : `≈ ${compact(roughly(count))}`;
  };

  function name({ path, name, isGiven, file }: InputRow) {
    const label = <bdi className="clipped">{visible(name)}</bdi>;
    return (
      <span className="input-name" data-nested={!isGiven || undefined} title={visible(path)}>
        {file ? (
          <button
            type="button"
            className="quiet"
            aria-pressed={path === shown}
            onClick={() => onShow(path === shown ? null : path)}
          >
            {label}
          </button>
        ) : (
          label
        )}
        {file?.validation && <span className="muted">validation</span>}
      </span>
    );
  }

  function remove(row: InputRow) {
    // An earlier preview may lack the files of an input that has just been added.
    const rest = inputsWithout(row, options.inputs, stale ? null : preview);
    const label = `Remove ${visible(row.name)}`;
    const valInputs = options.valInputs.filter((path) => path !== row.path && !isInside(path, row.path));
    function leaveOut(): void {
      if (options.valInputs.length > 0) editDraft({ valInputs });
      if (rest) void setInputs(rest);
    }
    const canGo = rest !== null || (!row.isGiven && options.valInputs.includes(row.path));
    return <IconButton icon={X} label={label} disabled={locked || !canGo} onClick={leaveOut} />;
  }

  const columns: Column<InputRow>[] = [
    { title: "Input", width: "minmax(100px, 1fr)", cell: name },
    { title: "Format", width: "76px", cell: ({ file }) => file?.format && FORMAT_NAMES[file.format] },
    figure("Size", ({ bytes }) => byteSize(bytes)),
    figure("Documents", ({ documents }) => estimated(documents)),
    figure("Tokens", ({ tokens }) => estimated(tokens)),
    { title: "Remove", width: "48px", numeric: true, cell: remove },
  ];
  return (
    <div className="inputs">
      <Table label="Inputs" items={rows} columns={columns} onRowClick={({ path, file }) => file && onShow(path)} />
      {unlisted > 0 && (
        <p className="muted">
          The first {exact(preview?.inputs.length ?? 0)} are listed. The job also reads {counted(unlisted, "more file")}
          .
        </p>
      )}
    </div>
  );
}
