import type { TokenizerCandidate } from "../../../main/contract/index.ts";
import { BUILT_IN, candidateClaim } from "../../../main/presentation/unverified.ts";
import { isServed } from "../../client.ts";
import { Banner } from "../../components/Banner.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { choose } from "../../store/open-paths.ts";
import { adoptCandidate, candidatesFor, useCandidateLoad } from "../../store/tokenizer-candidates.ts";

const UNRECOGNIZED = "Until it is known, tokens are shown as ids. You can also drop a tokenizer here.";

function origin({ name }: TokenizerCandidate): string {
  if (name === BUILT_IN.name) return "It is built in.";
  return isServed ? `${name} has to be in the server's cache.` : `Using it may download ${name}.`;
}

/** Above every view, for as long as the tokenizer is unknown. */
export function TokenizerBanner({ dataset }: { dataset: Dataset }) {
  const { load } = useCandidateLoad();
  const [best] = candidatesFor(dataset);
  if (load) {
    return (
      <Banner status="waiting" title={`Loading ${load.title}…`}>
        <button type="button" onClick={() => load.controller.abort()}>
          Cancel
        </button>
      </Banner>
    );
  }
  if (dataset.info.tokenizer || dataset.info.tokens === 0) return null;
  return (
    <Banner
      status="note"
      title={best ? `The tokenizer is unknown. ${candidateClaim(best)}` : "Which tokenizer wrote these shards?"}
      details={[best ? `${best.evidence} ${origin(best)}` : UNRECOGNIZED]}
    >
      {best && (
        <button type="button" className="primary" onClick={() => void adoptCandidate(dataset, best)}>
          Use {best.title}
        </button>
      )}
      <button type="button" onClick={() => void choose("tokenizer")}>
        Choose a file…
      </button>
    </Banner>
  );
}
