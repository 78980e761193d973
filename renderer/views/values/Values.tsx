import "./values.css";
import "../tokens/charts/charts.css";
import { FileX } from "lucide-react";
import { useState } from "react";
import type { ShardInfo } from "../../../main/contract/index.ts";
import { parseCount } from "../../../main/presentation/count.ts";
import { holdsFloats, parseShape, shapeName } from "../../../main/presentation/reading.ts";
import { visible } from "../../../main/presentation/wording.ts";
import { Placeholder } from "../../components/Placeholder.tsx";
import { UnfinishedOutput } from "../../components/UnfinishedOutput.tsx";
import { type Dataset, reopenDataset } from "../../store/dataset.ts";
import { requestFocus, showView } from "../../store/navigation.ts";
import { showTensor, useTensor } from "../../store/tensor.ts";
import { Grid } from "./Grid.tsx";
import { positionOf } from "./matrix.ts";
import { Summary } from "./Summary.tsx";

export function Values({ dataset }: { dataset: Dataset }) {
  const { shards, id } = dataset.info;
  const path = useTensor((state) => state.path);
  const index = Math.max(
    0,
    shards.findIndex((shard) => shard.path === path),
  );
  const shard = shards[index];
  if (!shard) return <Placeholder icon={FileX} title="No values to show" />;
  return <Tensor key={`${id} ${index}`} dataset={dataset} index={index} shard={shard} />;
}

function Tensor({ dataset, index, shard }: { dataset: Dataset; index: number; shard: ShardInfo }) {
  const { info, source } = dataset;
  const tensor = shard.tensor ?? { shape: [shard.tokens], elements: shard.tokens, name: null, names: [], frames: null };
  const [marked, setMarked] = useState<{ at: number } | null>(null);
  const [text, setText] = useState("");
  // With one axis, the comma in "1,234" can only group digits.
  const count = tensor.shape.length > 1 ? null : parseCount(text);
  const typed = count === null ? parseShape(text) : [count];
  const at = typed && positionOf(tensor.shape, typed);
  const cellWidth = holdsFloats(shard) ? 104 : shard.dtype?.endsWith("64") ? 168 : 92;
  return (
    <>
      <UnfinishedOutput dataset={dataset} />
      <div className="toolbar value-toolbar">
        {info.shards.length > 1 && (
          <select aria-label="File" value={shard.path} onChange={({ target }) => showTensor(target.value)}>
            {info.shards.map(({ path, file }) => (
              <option key={path} value={path}>
                {visible(file)}
              </option>
            ))}
          </select>
        )}
        {tensor.names.length > 0 && (
          <select
            aria-label="Tensor"
            value={tensor.name ?? source.readAs?.tensor}
            onChange={({ target }) =>
              // The other files of a checkpoint hold other tensors.
              void reopenDataset({ paths: [shard.path], readAs: { tensor: target.value } }).then(() =>
                showView("values"),
              )
            }
          >
            {tensor.names.map((name) => (
              <option key={name} value={name}>
                {visible(name)}
              </option>
            ))}
          </select>
        )}
        {shard.dtype && (
          <span className="clipped" title={`${info.evidence.format} ${info.evidence.dtype}`}>
            <span className="strong">{shapeName(tensor.shape)}</span>{" "}
            <span className="muted">
              {shard.dtype}, {info.format}
            </span>
          </span>
        )}
        {source.readAs?.dtype && (
          <button type="button" className="link" onClick={() => requestFocus("read-as")}>
            Change…
          </button>
        )}
        <input
          className="push"
          aria-label="Go to index"
          placeholder={`Go to index${tensor.shape.length > 1 ? `: ${tensor.shape.map(() => 0).join(", ")}` : ""}`}
          aria-invalid={text !== "" && at === null}
          value={text}
          onChange={({ target }) => setText(target.value)}
          onKeyDown={({ key }) => key === "Enter" && at !== null && setMarked({ at })}
        />
      </div>
      {tensor.elements > 0 ? (
        <>
          <Summary dataset={dataset} shard={index} />
          <Grid dataset={dataset} shard={index} tensor={tensor} cellWidth={cellWidth} marked={marked} />
        </>
      ) : (
        <Placeholder icon={FileX} title="No values to show" detail="The tensor is empty, or cannot be read.">
          <button type="button" onClick={() => showView("checks")}>
            See the checks
          </button>
        </Placeholder>
      )}
    </>
  );
}
