import { X } from "lucide-react";
import { useState } from "react";
import type { SourcePreview } from "../../../main/contract/index.ts";
import { epochsText, parseWeight } from "../../../main/presentation/mixing.ts";
import { pathName } from "../../../main/presentation/path-name.ts";
import { compact, exact, percent, visible } from "../../../main/presentation/wording.ts";
import { IconButton } from "../../components/IconButton.tsx";
import { type Column, Table } from "../../components/Table.tsx";
import { editMix, type MixForm } from "../../store/mix-form.ts";
import { removeSource, setWeight, shownWeights } from "../../store/mix-sources.ts";
import { MIX_FORM } from "./MixSettings.tsx";

interface Row {
  path: string;
  name: string;
  source: SourcePreview | undefined;
}

/** Text that is no weight stays in the field, and stops the form from being sent. */
function WeightField({ name, index, isLocked }: { name: string; index: number; isLocked: boolean }) {
  const [typed, setTyped] = useState<string | null>(null);
  return (
    <input
      aria-label={`Weight of ${name}`}
      aria-invalid={typed !== null && parseWeight(typed) === null}
      disabled={isLocked}
      value={typed ?? shownWeights()[index] ?? ""}
      form={MIX_FORM}
      onBlur={({ target }) => target.validity.valid && setTyped(null)}
      onChange={({ target }) => {
        const weight = parseWeight(target.value);
        setTyped(target.value);
        target.setCustomValidity(weight === null ? "Enter a number above 0. To leave this set out, remove it." : "");
        if (weight !== null) setWeight(index, weight);
      }}
    />
  );
}

function figure(title: string, width: string, text: (source: SourcePreview) => string): Column<Row> {
  return { title, width, numeric: true, cell: ({ source }) => source && text(source) };
}

export function SourceTable({ form: { options, preview, stale }, isLocked }: { form: MixForm; isLocked: boolean }) {
  // An earlier preview may be of other sets.
  const sources = preview?.sources.length === options.sets.length ? preview.sources : [];
  const rows = options.sets.map((path, index) => ({
    path,
    name: visible(sources[index]?.name ?? pathName(path)),
    source: sources[index],
  }));
  const columns: Column<Row>[] = [
    {
      title: "Source",
      width: "minmax(80px, 2fr)",
      cell: ({ name, path }) => (
        <bdi className="clipped" title={visible(path)}>
          {name}
        </bdi>
      ),
    },
    {
      title: "Tokenizer",
      width: "minmax(0, 1fr)",
      cell: ({ source }) => source && <bdi className="clipped muted">{visible(source.tokenizer ?? "unknown")}</bdi>,
    },
    figure("Has", "68px", ({ trainTokens }) => compact(trainTokens)),
    {
      title: "Weight",
      width: "76px",
      numeric: true,
      cell: ({ name, path }, index) => <WeightField key={path} name={name} index={index} isLocked={isLocked} />,
    },
    figure("Share", "60px", ({ share }) => percent(share)),
    figure("To take", "68px", ({ tokens }) => compact(tokens)),
    figure("Epochs", "60px", ({ epochs }) => epochsText(epochs)),
    {
      title: "Remove",
      width: "56px",
      numeric: true,
      cell: ({ name }, index) => (
        <IconButton icon={X} label={`Remove ${name}`} disabled={isLocked} onClick={() => removeSource(index)} />
      ),
    },
  ];
  const validation = sources.reduce((sum, { valTokens }) => sum + valTokens, 0);
  return (
    <div className="mix-sources" aria-busy={stale}>
      <Table label="Sources" items={rows} columns={columns} />
      <p className="table-foot muted clipped">
        Weights are shares of tokens. Validation: {exact(validation)} tokens.{" "}
        {options.weights && !isLocked && (
          <button type="button" className="link" onClick={() => editMix({ weights: null })}>
            Weigh by size
          </button>
        )}
      </p>
    </div>
  );
}
