import "./values.css";
import "../tokens/charts/charts.css";
import { FileX, LoaderCircle } from "lucide-react";
import { useMemo } from "react";
import type { ShardInfo, TensorInfo } from "../../../main/contract/index.ts";
import { holdsFloats, shapeName } from "../../../main/presentation/reading.ts";
import { visible } from "../../../main/presentation/wording.ts";
import { FailureBanner } from "../../components/Banner.tsx";
import { Placeholder } from "../../components/Placeholder.tsx";
import { UnfinishedOutput } from "../../components/UnfinishedOutput.tsx";
import { type Dataset, reopenDataset } from "../../store/dataset.ts";
import { requestFocus, showTensor, showView, useNavigation } from "../../store/navigation.ts";
import { GoToIndex } from "./GoToIndex.tsx";
import { Grid } from "./Grid.tsx";
import { Summary } from "./Summary.tsx";
import { type OpenTensor, useTensor } from "./useTensor.ts";

export function Values({ dataset }: { dataset: Dataset }) {
  const { shards, id } = dataset.info;
  const index = useNavigation(({ file }) =>
    Math.max(
      0,
      shards.findIndex(({ path }) => path === file),
    ),
  );
  const shard = shards[index];
  if (!shard) return <Placeholder icon={FileX} title="No values to show" />;
  return <TensorFile key={id} dataset={dataset} index={index} shard={shard} />;
}

function tensorOf({ tensor, tokens }: ShardInfo): TensorInfo {
  return tensor ?? { shape: [tokens], elements: tokens, name: null, names: [], frames: null };
}

/** Makes it the dataset's own tensor, which the other views read. */
async function adoptTensor({ source }: Dataset, tensor: string): Promise<void> {
  await reopenDataset({ readAs: { ...source.readAs, tensor } });
}

function TensorFile({ dataset, index, shard }: { dataset: Dataset; index: number; shard: ShardInfo }) {
  const { info, source } = dataset;
  const { names, name: usual } = tensorOf(shard);
  const name = useNavigation((state) => state.tensor);
  const outcome = useTensor(dataset, index, name);
  const opened = outcome?.ok ? outcome.value : null;
  const shown = opened?.info.shards[opened.shard];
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
        {names.length > 0 && (
          <select
            aria-label="Tensor"
            className="tensor-names"
            value={name ?? usual ?? source.readAs?.tensor}
            onChange={({ target }) => showTensor(shard.path, target.value)}
          >
            {names.map((name) => (
              <option key={name} value={name}>
                {visible(name)}
              </option>
            ))}
          </select>
        )}
        {opened && shown?.dtype && (
          <span className="clipped" title={`${opened.info.evidence.format} ${opened.info.evidence.dtype}`}>
            <span className="strong">{shapeName(tensorOf(shown).shape)}</span>{" "}
            <span className="muted">
              of {shown.dtype}, {opened.info.format}
            </span>
          </span>
        )}
        {name !== null && name !== usual && info.shards.every(({ tensor }) => tensor?.names.includes(name)) && (
          <button type="button" className="link" onClick={() => void adoptTensor(dataset, name)}>
            Use in all views
          </button>
        )}
        {source.readAs?.dtype && (
          <button type="button" className="link" onClick={() => requestFocus("read-as")}>
            Change…
          </button>
        )}
        {shown && <GoToIndex key={`${index} ${name}`} shape={tensorOf(shown).shape} />}
      </div>
      {!outcome && !dataset.lost && <Placeholder waiting icon={LoaderCircle} title="Opening" />}
      {outcome && !outcome.ok && <FailureBanner failure={outcome.failure} />}
      {opened && shown && <Elements key={`${opened.info.id} ${index}`} opened={opened} shown={shown} />}
    </>
  );
}

function Elements({ opened, shown }: { opened: OpenTensor; shown: ShardInfo }) {
  const tensor = tensorOf(shown);
  const element = useNavigation((state) => state.element);
  const steps = useNavigation((state) => state.steps);
  // biome-ignore lint/correctness/useExhaustiveDependencies: going to the same element again scrolls to it again
  const marked = useMemo(() => (element === null ? null : { at: element }), [element, steps]);
  if (tensor.elements === 0) {
    return (
      <Placeholder icon={FileX} title="No values to show" detail="The tensor is empty, or cannot be read.">
        <button type="button" onClick={() => showView("checks")}>
          See the checks
        </button>
      </Placeholder>
    );
  }
  const cellWidth = holdsFloats(shown) ? 104 : shown.dtype?.endsWith("64") ? 168 : 92;
  return (
    <>
      <Summary {...opened} />
      <Grid {...opened} tensor={tensor} cellWidth={cellWidth} marked={marked} />
    </>
  );
}
