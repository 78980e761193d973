import { ChevronDown } from "lucide-react";
import { Popover } from "radix-ui";
import type { LoaderInfo, RunInfo, RunQuery, RunSetting, SettingKey } from "../../../main/contract/index.ts";
import { parseCount } from "../../../main/presentation/count.ts";
import { assumptions, logLine, runLength, settingSource, settingTitle } from "../../../main/presentation/training.ts";
import { counted, visible } from "../../../main/presentation/wording.ts";
import { Entry } from "../../components/Entry.tsx";
import { PathChoice } from "../../components/PathChoice.tsx";
import { useAnswer } from "../../components/useAnswer.ts";
import type { Dataset } from "../../store/dataset.ts";
import { editRun, editSetting, showLog, useTraining } from "../../store/training.ts";

const SIZES = ["micro-batch", "seq-len", "world-size", "grad-accum"];
const COUNTS = [...SIZES, "train-iters", "seed"];
const MAX_FILES_NAMED = 12;

/** What is typed takes the place of what is known, which the empty field shows. */
function SettingEntry({ name, run, known }: { name: string; run: RunQuery; known: RunSetting | undefined }) {
  const parse = (text: string): string | null =>
    COUNTS.includes(name) ? (parseCount(text)?.toString() ?? null) : text;
  return (
    <Entry
      label={settingTitle(name)}
      placeholder={known && known.origin !== "given" ? visible(known.value) : ""}
      value={run.settings[name] ?? ""}
      parse={parse}
      onCommit={(value) => editSetting(name, value)}
    />
  );
}

interface SettingsProps {
  loader: LoaderInfo | undefined;
  run: RunQuery;
  known: RunInfo["settings"];
  info: RunInfo | undefined;
}

function AllSettings({ loader, run, known, info }: SettingsProps) {
  const summary = useTraining((state) => state.log.value);
  const { log } = run;

  function control({ name }: SettingKey) {
    if (name !== "loader") return <SettingEntry name={name} run={run} known={known[name]} />;
    return (
      <select
        aria-label="Loader"
        value={run.settings.loader ?? known.loader?.value}
        onChange={({ target }) => editSetting(name, target.value)}
      >
        {loader?.versions.map(({ name, about }) => (
          <option key={name} value={name}>
            {about}
          </option>
        ))}
      </select>
    );
  }

  const files = info?.files.slice(0, MAX_FILES_NAMED).join(", ") ?? "";
  const notes = [
    ...(summary ? [logLine(summary), ...summary.notes] : []),
    ...(info
      ? [
          runLength(info),
          `${counted(info.files.length, "train file")}: ${files}${info.files.length > MAX_FILES_NAMED ? ", …" : "."}`,
        ]
      : []),
    ...(info?.notes ?? []),
  ];
  return (
    <div>
      {loader?.settings.map((key) => {
        const setting = known[key.name];
        return (
          <div key={key.name} className="run-setting">
            <span title={key.about}>{settingTitle(key.name)}</span>
            {control(key)}
            <bdi className="muted">{setting ? visible(settingSource(setting)) : key.about}</bdi>
          </div>
        );
      })}
      {log && (
        <div className="run-setting">
          <span>Metric</span>
          <Entry
            label="Metric"
            placeholder="by its name"
            value={log.metric ?? ""}
            parse={(text) => text}
            onCommit={(metric) => editRun({ log: { ...log, metric } })}
          />
          <span className="muted">the column or tag of the loss</span>
        </div>
      )}
      {notes.map((note) => (
        <p key={note} className="muted">
          {visible(note)}
        </p>
      ))}
    </div>
  );
}

export function RunBar({ dataset, run }: { dataset: Dataset; run: RunQuery }) {
  const answer = useAnswer("loaders", {}, dataset.lifetime.signal);
  const loaders = answer?.ok ? answer.value : [];
  const [summary, info] = [useTraining(({ log }) => log.value), useTraining(({ batch }) => batch.value?.run)];
  const trainer = run.trainer ?? summary?.trainer ?? null;
  const loader = loaders.find((it) => it.trainer === trainer);
  const known = info?.settings ?? (summary?.trainer === trainer ? summary?.settings : undefined) ?? {};

  function chooseTrainer(name: string): void {
    const chosen = loaders.find((it) => it.trainer === name);
    const stays = ([name]: [string, string]): boolean =>
      name !== "loader" && Boolean(chosen?.settings.some((key) => key.name === name));
    editRun({
      trainer: chosen?.trainer ?? null,
      settings: Object.fromEntries(Object.entries(run.settings).filter(stays)),
    });
  }

  const status = info ? `Replaying ${info.loader}. ${assumptions(info)}` : summary && logLine(summary);
  return (
    <section className="run-bar" aria-label="The run">
      <div>
        <span className="muted">Log</span>
        <PathChoice
          label="log"
          what="files"
          paths={run.log?.paths ?? []}
          onChange={(paths) => (paths.length > 0 ? showLog(paths) : editRun({ log: null }))}
        />
      </div>
      <label>
        <span className="muted">Trainer</span>
        <select value={trainer ?? ""} onChange={({ target }) => chooseTrainer(target.value)}>
          {trainer === null && <option value="">Choose…</option>}
          {loaders.map(({ trainer, title }) => (
            <option key={trainer} value={trainer}>
              {title}
            </option>
          ))}
        </select>
      </label>
      {SIZES.map((name) => (
        <div key={name} className="size" data-name={name}>
          <span className="muted">{settingTitle(name)}</span>
          <SettingEntry name={name} run={run} known={known[name]} />
        </div>
      ))}
      <Popover.Root>
        <Popover.Trigger className="push" disabled={!loader && !run.log}>
          All settings
          <ChevronDown />
        </Popover.Trigger>
        <Popover.Portal>
          <Popover.Content
            className="run-settings popup"
            aria-label="All settings"
            align="end"
            sideOffset={4}
            collisionPadding={8}
          >
            <AllSettings loader={loader} run={run} known={known} info={info} />
          </Popover.Content>
        </Popover.Portal>
      </Popover.Root>
      {[status, info?.notes.join(" ")].map(
        (line) =>
          line && (
            <p key={line} className="muted clipped" title={visible(line)}>
              {visible(line)}
            </p>
          ),
      )}
    </section>
  );
}
