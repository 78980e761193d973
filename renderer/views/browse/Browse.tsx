import "./browse.css";
import { FileX } from "lucide-react";
import { Placeholder } from "../../components/Placeholder.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { showView } from "../../store/navigation.ts";
import { Stream } from "./Stream.tsx";

export function Browse({ dataset }: { dataset: Dataset }) {
  if (dataset.info.tokens > 0) return <Stream dataset={dataset} />;
  return (
    <Placeholder icon={FileX} title="No tokens to show" detail="None of these files holds a token that can be read.">
      <button type="button" onClick={() => showView("checks")}>
        See why
      </button>
    </Placeholder>
  );
}
