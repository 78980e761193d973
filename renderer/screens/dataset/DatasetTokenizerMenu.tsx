import { DropdownMenu } from "radix-ui";
import { useEffect, useState } from "react";
import { WHOLE_VOCABULARY } from "../../../main/presentation/tables.ts";
import { BUILT_IN } from "../../../main/presentation/unverified.ts";
import { call, isServed } from "../../client.ts";
import { TokenizerMenu } from "../../components/TokenizerMenu.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { requestFocus } from "../../store/navigation.ts";
import { changeDatasetTokenizer } from "../../store/open-paths.ts";
import { useStatistics } from "../../store/statistics.ts";
import { adoptCandidate, candidatesFor } from "../../store/tokenizer-candidates.ts";

/** Negative ids are left out: they are damage or labels under any tokenizer. */
const PAST_BUILT_IN: [number, number] = [BUILT_IN.vocabSize, 2 ** 31 - 1];

/** Whether the built-in tokenizer has every id counted so far. False until some are. */
function useFitsBuiltIn({ info, lifetime: { signal } }: Dataset): boolean {
  const [answer, setAnswer] = useState<{ about: AbortSignal; fits: boolean } | null>(null);
  const counted = useStatistics(({ stats }) => stats?.tokens);
  useEffect(() => {
    if (!counted || signal.aborted) return;
    const query = { ...WHOLE_VOCABULARY, ids: PAST_BUILT_IN, occurs: true, offset: 0, limit: 0 };
    let live = true;
    void call("vocabulary", { dataset: info.id, ...query }, { signal }).then((outcome) => {
      if (live && outcome.ok) setAnswer({ about: signal, fits: outcome.value.total === 0 });
    });
    return () => {
      live = false;
    };
  }, [info, signal, counted]);
  return answer?.about === signal && answer.fits;
}

/** Offers no tokenizer that the ids exceed. */
export function DatasetTokenizerMenu({ dataset }: { dataset: Dataset }) {
  const fitsBuiltIn = useFitsBuiltIn(dataset);
  const suggestions = candidatesFor(dataset)
    .filter(({ name }) => name !== BUILT_IN.name)
    .map((candidate) => (
      <DropdownMenu.Item
        key={candidate.name}
        title={candidate.evidence}
        onSelect={() => void adoptCandidate(dataset, candidate)}
      >
        {candidate.title} {!isServed && "(may download)"}
      </DropdownMenu.Item>
    ));
  return (
    <TokenizerMenu name={dataset.info.tokenizer?.name ?? "none"} suggestions={suggestions} offersBuiltIn={fitsBuiltIn}>
      {dataset.source.tokenizer !== null && (
        <DropdownMenu.Item onSelect={() => void changeDatasetTokenizer(dataset, null)}>
          Detect from the data
        </DropdownMenu.Item>
      )}
      <DropdownMenu.Item onSelect={() => requestFocus("separator")}>Separator token…</DropdownMenu.Item>
    </TokenizerMenu>
  );
}
