import { X } from "lucide-react";
import { inputsName } from "../../main/presentation/job-wording.ts";
import { visible } from "../../main/presentation/wording.ts";
import { ask } from "../client.ts";
import { valueOrNotify } from "../store/notice.ts";

interface Props {
  label: string;
  paths: string[];
  what: "files" | "folder";
  onChange(paths: string[]): void;
}

/** A button that chooses paths, and then clears them. */
export function PathChoice({ label, paths, what, onChange }: Props) {
  async function choose(): Promise<void> {
    const chosen = valueOrNotify(await ask("choose", { what }));
    if (chosen?.length) onChange(chosen);
  }
  if (paths.length === 0) {
    return (
      <button type="button" aria-label={`Choose ${label}`} onClick={() => void choose()}>
        Choose…
      </button>
    );
  }
  return (
    <button type="button" title={`Leave out the ${label}`} onClick={() => onChange([])}>
      <bdi className="clipped">{visible(inputsName(paths))}</bdi>
      <X />
    </button>
  );
}
