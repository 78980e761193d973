import { visible } from "../../../main/presentation/wording.ts";
import type { Mode } from "../../store/appearance.ts";

export function MaskLegend({ masks, mode }: { masks: string[]; mode: Mode }) {
  return (
    <p className="mask-legend" role="note" aria-label="Legend">
      <span className={mode === "text" ? undefined : "tint-0"}>Trained on</span>
      <span className="untrained-sample">Not trained on</span>
      <span className="muted clipped">
        Masked by <bdi>{visible(masks.join(", "))}</bdi>
      </span>
    </p>
  );
}
