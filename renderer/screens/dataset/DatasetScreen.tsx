import "./dataset.css";
import { Tabs } from "radix-ui";
import { holdsFloats } from "../../../main/presentation/reading.ts";
import { Banner, FailureBanner } from "../../components/Banner.tsx";
import { ErrorBoundary } from "../../components/ErrorBoundary.tsx";
import { HistoryButtons } from "../../components/HistoryButtons.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { useExport } from "../../store/export.ts";
import { requestFocus, showView, useNavigation } from "../../store/navigation.ts";
import { reopenCurrent } from "../../store/open-paths.ts";
import { tabsFor, VIEWS } from "../../views/index.ts";
import { ExportPrompt } from "../export/ExportPrompt.tsx";
import { DatasetTokenizerMenu } from "./DatasetTokenizerMenu.tsx";
import { Find, FindRefusal } from "./Find.tsx";
import { ReadAsPrompt } from "./ReadAsPrompt.tsx";
import { SeparatorPrompt } from "./SeparatorPrompt.tsx";
import { Sidebar } from "./Sidebar.tsx";
import { TokenizerBanner } from "./TokenizerBanner.tsx";

export function DatasetScreen({ dataset }: { dataset: Dataset }) {
  // A link from another release may name a view that this one lacks.
  const view = useNavigation(({ view }) => (VIEWS.some(({ id }) => id === view) ? view : "checks"));
  const asking = useNavigation((state) => state.asking);
  const exporting = useExport((state) => state.form);
  const { info, lost, outdated } = dataset;
  const reopen = (
    <button type="button" className="primary" onClick={() => void reopenCurrent()}>
      Reopen
    </button>
  );
  return (
    <div className="split">
      <Sidebar dataset={dataset} />
      <Tabs.Root className="stack" value={view} onValueChange={showView}>
        <div className="titlebar">
          <HistoryButtons />
          <Tabs.List className="tabs" aria-label="Views">
            {tabsFor(info, view).map(({ id, title, Badge }) => (
              <Tabs.Trigger key={id} value={id}>
                {title}
                {Badge && <Badge dataset={dataset} />}
              </Tabs.Trigger>
            ))}
          </Tabs.List>
          {!holdsFloats(info) && (
            <>
              <span className="muted push tokenizer-label">Tokenizer</span>
              <DatasetTokenizerMenu dataset={dataset} />
              <Find hasText={info.tokenizer !== null} />
            </>
          )}
        </div>
        <FindRefusal hasText={info.tokenizer !== null} />
        {lost && <FailureBanner failure={lost}>{reopen}</FailureBanner>}
        {!lost && outdated && (
          <Banner
            status="note"
            title="The files have changed on disk."
            details={["What is shown is from before the change."]}
          >
            {reopen}
          </Banner>
        )}
        {!lost && info.needsDtype && (
          <Banner
            status="note"
            title="This file does not say what it holds."
            details={["Choose its element type (dtype) to read it."]}
          >
            <button type="button" onClick={() => requestFocus("read-as")}>
              Read as…
            </button>
          </Banner>
        )}
        {!lost && !outdated && <TokenizerBanner dataset={dataset} />}
        {VIEWS.map(({ id, View }) => (
          <Tabs.Content key={id} value={id} className="view" tabIndex={-1}>
            <ErrorBoundary>
              <View dataset={dataset} />
            </ErrorBoundary>
          </Tabs.Content>
        ))}
      </Tabs.Root>
      {asking === "separator" && <SeparatorPrompt dataset={dataset} />}
      {asking === "read-as" && <ReadAsPrompt dataset={dataset} />}
      {exporting && <ExportPrompt dataset={dataset} {...exporting} />}
    </div>
  );
}
