import { LoaderCircle } from "lucide-react";
import { useEffect } from "react";
import { scanCommand } from "../main/presentation/command.ts";
import { pathName } from "../main/presentation/path-name.ts";
import { visible } from "../main/presentation/wording.ts";
import { Banner, FailureBanner } from "./components/Banner.tsx";
import { CopyProgress } from "./components/CopyProgress.tsx";
import { DropTarget } from "./components/DropTarget.tsx";
import { Placeholder } from "./components/Placeholder.tsx";
import { TaskBar } from "./components/TaskBar.tsx";
import { DatasetScreen } from "./screens/dataset/DatasetScreen.tsx";
import { Dialogs } from "./screens/help/Dialogs.tsx";
import { Queue } from "./screens/jobs/Queue.tsx";
import { MixScreen } from "./screens/mix/MixScreen.tsx";
import { TokenizeScreen } from "./screens/tokenize/TokenizeScreen.tsx";
import { Welcome } from "./screens/welcome/Welcome.tsx";
import { useDataset } from "./store/dataset.ts";
import { useDraft } from "./store/draft.ts";
import { useMixForm } from "./store/mix-form.ts";
import { notify, useNotice } from "./store/notice.ts";
import { closeCurrent, useOpenPaths } from "./store/open-paths.ts";
import { useOperation } from "./store/operation.ts";
import { usePlayground } from "./store/playground.ts";
import { PlaygroundScreen } from "./views/playground/Playground.tsx";

export function App() {
  const { dataset, opening } = useDataset();
  const { draft } = useDraft();
  const mix = useMixForm((state) => state.form);
  const { failure, note, action } = useNotice();
  const identifying = useOpenPaths((state) => state.identifying);
  const playing = usePlayground((state) => state.alone);
  const { operation } = useOperation();
  const busy = opening !== null || identifying !== null;
  const subject = draft ? pathName(draft.options.inputs[0] ?? "") : mix ? "Mix" : dataset && visible(dataset.info.name);

  useEffect(() => {
    document.title = subject ? `${subject} – Shardscope` : "Shardscope";
  }, [subject]);

  function screen() {
    if (draft) return <TokenizeScreen key={draft.serial} draft={draft} />;
    if (mix) return <MixScreen key={mix.serial} form={mix} />;
    // The key keeps what a view holds for itself from passing to the next dataset.
    if (dataset) return <DatasetScreen key={dataset.info.paths.join("\0")} dataset={dataset} />;
    if (!busy) return playing ? <PlaygroundScreen /> : <Welcome />;
    return (
      <Placeholder waiting icon={LoaderCircle} title="Opening">
        <button type="button" onClick={closeCurrent}>
          Cancel
        </button>
      </Placeholder>
    );
  }

  return (
    <main className="app" aria-busy={busy}>
      {failure && <FailureBanner failure={failure} onDismiss={() => notify(null)} />}
      {note && (
        <Banner status="note" title={note} onDismiss={() => notify(null)}>
          {action && (
            <button type="button" onClick={action.run}>
              {action.label}
            </button>
          )}
        </Banner>
      )}
      {screen()}
      {dataset?.scan && (
        <TaskBar
          title={`Scanning ${visible(dataset.info.name)}`}
          task={dataset.scan}
          command={scanCommand(dataset.source, dataset.settings)}
        />
      )}
      {operation && <TaskBar {...operation} />}
      <CopyProgress />
      <Queue />
      <Dialogs />
      <DropTarget />
    </main>
  );
}
