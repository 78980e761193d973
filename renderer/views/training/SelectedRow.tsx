import { X } from "lucide-react";
import { useEffect, useRef } from "react";
import type { BatchRow, MeasuredRow, RowDocument, RunQuery } from "../../../main/contract/index.ts";
import { pathName } from "../../../main/presentation/path-name.ts";
import { oddCause, slotName } from "../../../main/presentation/training.ts";
import { counted, exact, visible } from "../../../main/presentation/wording.ts";
import { FailureBanner } from "../../components/Banner.tsx";
import { IconButton } from "../../components/IconButton.tsx";
import { StatusIcon } from "../../components/StatusIcon.tsx";
import { useAnswer } from "../../components/useAnswer.ts";
import type { Dataset } from "../../store/dataset.ts";
import { showToken } from "../../store/navigation.ts";
import { amendTraining, pick, useTraining } from "../../store/training.ts";

function Part({ part, ids, cause }: { part: RowDocument; ids: number[]; cause: string }) {
  const { document, position, tokens, source, text } = part;
  const isPicked = useTraining(({ picked }) => document !== null && picked.includes(document));
  const item = useRef<HTMLLIElement>(null);
  useEffect(() => {
    const list = item.current?.parentElement;
    if (cause && list) list.scrollTop = item.current?.offsetTop ?? 0;
  }, [cause]);
  return (
    <li ref={item}>
      <div className="actions">
        {document !== null && (
          <label className="actions strong">
            <input type="checkbox" checked={isPicked} onChange={({ target }) => pick([document], target.checked)} />
            Document {exact(document)}
          </label>
        )}
        {cause && (
          <span className="actions">
            <StatusIcon status="warning" />
            {cause}
          </span>
        )}
        <button
          type="button"
          className="link"
          title="Show them in Browse"
          onClick={() => showToken(position, tokens, { align: 0 })}
        >
          {counted(tokens, "token")}
        </button>
        {source && (
          <bdi className="muted clipped" title={visible(source.file)}>
            {visible(pathName(source.file))}:{source.line}
          </bdi>
        )}
      </div>
      <p dir="auto">{text === null ? ids.join(" ") : visible(text)}</p>
    </li>
  );
}

function Parts({ row: { documents, ids }, measured }: { row: BatchRow; measured: MeasuredRow }) {
  let done = 0;
  return documents.map((part) => {
    const from = done;
    done += part.tokens;
    const holdsWorst = measured.position >= part.position && measured.position < part.position + part.tokens;
    return <Part key={from} part={part} ids={ids.slice(from, done)} cause={holdsWorst ? oddCause(measured) : ""} />;
  });
}

interface Props {
  dataset: Dataset;
  run: RunQuery;
  step: number;
  index: number;
  measured: MeasuredRow;
}

function Answer({ dataset: { info, lifetime }, run, step, index, measured }: Props) {
  const outcome = useAnswer("batch_rows", { dataset: info.id, run, step, rows: [index], text: true }, lifetime.signal);
  if (outcome && !outcome.ok) return <FailureBanner failure={outcome.failure} />;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
    <ul aria-label="Documents of the row" tabIndex={0}>
      {outcome?.value[0] && <Parts row={outcome.value[0]} measured={measured} />}
    </ul>
  );
}

export function SelectedRow(props: Props) {
  return (
    <section className="selected-row" aria-label="Selected row">
      <div className="actions">
        <h2 className="clipped">{slotName(props.measured).replace("r", "R")}</h2>
        <span className="push" />
        <IconButton icon={X} label="Close row" onClick={() => amendTraining({ row: null })} />
      </div>
      {/* Documents get their numbers from the scan, so ask again when that ends. */}
      <Answer key={String(props.dataset.scan === null)} {...props} />
    </section>
  );
}
