import "./browse.css";
import { FileX } from "lucide-react";
import { Placeholder } from "../../components/Placeholder.tsx";
import { useAppearance } from "../../store/appearance.ts";
import type { Dataset } from "../../store/dataset.ts";
import { showView } from "../../store/navigation.ts";
import { Hits } from "./Hits.tsx";
import { MaskLegend } from "./MaskLegend.tsx";
import { Stream } from "./Stream.tsx";
import { Toolbar } from "./Toolbar.tsx";

export function Browse({ dataset }: { dataset: Dataset }) {
  const mode = useAppearance((state) => (dataset.info.tokenizer ? state.mode : "ids"));
  if (dataset.info.tokens === 0) {
    return (
      <Placeholder icon={FileX} title="No tokens to show" detail="None of these files holds a token that can be read.">
        <button type="button" onClick={() => showView("checks")}>
          See why
        </button>
      </Placeholder>
    );
  }
  return (
    <>
      <Toolbar dataset={dataset} mode={mode} />
      {dataset.info.masks.length > 0 && <MaskLegend masks={dataset.info.masks} mode={mode} />}
      <Stream dataset={dataset} mode={mode} />
      <Hits dataset={dataset} />
    </>
  );
}
