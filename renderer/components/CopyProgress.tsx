import { counted } from "../../main/presentation/wording.ts";
import { useCopied } from "../store/clipboard.ts";

export function CopyProgress() {
  const reading = useCopied((state) => state.reading);
  if (!reading) return null;
  const title = `Copying ${counted(reading.tokens, "token")}`;
  return (
    <section className="task-bar" aria-label={title}>
      <span className="strong">{title}</span>
      <progress aria-label={title} value={reading.share} />
      <button type="button" className="push" onClick={() => reading.controller.abort()}>
        Cancel
      </button>
    </section>
  );
}
