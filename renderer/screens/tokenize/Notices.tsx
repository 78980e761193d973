import { inputsName } from "../../../main/presentation/job-wording.ts";
import { counted, visible } from "../../../main/presentation/wording.ts";
import { Banner, FailureBanner } from "../../components/Banner.tsx";
import { IgnoredFiles } from "../../components/Listing.tsx";
import { UnfinishedBanner } from "../../components/UnfinishedBanner.tsx";
import { beginDraftOf, type Draft, dismissJobFailure, editDraft } from "../../store/draft.ts";
import { holdOut } from "../../store/inputs.ts";
import { differsFrom, type FormState } from "./form-state.ts";

export function Notices({ draft, formState }: { draft: Draft; formState: FormState }) {
  const { preview } = draft;
  const { pending, failure, problem, resumable } = formState;
  const ignored = preview?.ignored ?? [];
  const heldOut = preview?.heldOut ?? [];
  const unfinished = resumable && preview?.unfinished;
  const streamed = pending?.state.is === "running" ? pending.state.warnings : [];
  // Existing output gets a question instead.
  const told = failure?.code === "cancelled" || failure?.code === "output-exists";
  return (
    <div className="notices">
      {failure?.code === "cancelled" && (
        <Banner status="note" title="The job was cancelled." onDismiss={dismissJobFailure} />
      )}
      {failure && !told && failure.message !== problem?.message && (
        <FailureBanner failure={failure} onDismiss={dismissJobFailure} />
      )}
      {problem && (
        <FailureBanner failure={problem}>
          <button type="button" onClick={() => editDraft({})}>
            Check again
          </button>
        </FailureBanner>
      )}
      {unfinished && (
        <UnfinishedBanner unfinished={unfinished}>
          {differsFrom(unfinished.options, draft) && (
            <button type="button" onClick={() => beginDraftOf(unfinished)}>
              Restore its settings
            </button>
          )}
        </UnfinishedBanner>
      )}
      {[...new Set([...streamed, ...(preview?.warnings ?? [])])].map((warning) => (
        <Banner key={warning} status="warning" title={visible(warning)} />
      ))}
      {!pending && heldOut.length > 0 && heldOut.length < (preview?.files ?? 0) && (
        <Banner status="note" title={`${inputsName(heldOut)} can be the validation split.`}>
          <button type="button" onClick={() => holdOut(heldOut)}>
            Use as validation
          </button>
        </Banner>
      )}
      {ignored.length > 0 && (
        <Banner status="note" title={`${counted(ignored.length, "file")} will be left out.`}>
          <IgnoredFiles ignored={ignored} />
        </Banner>
      )}
    </div>
  );
}
