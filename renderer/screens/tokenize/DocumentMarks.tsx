import type { Preview } from "../../../main/contract/index.ts";
import { visible } from "../../../main/presentation/wording.ts";
import { Choice } from "../../components/Choice.tsx";
import { type Draft, editDraft } from "../../store/draft.ts";

const MARKS = [
  ["own", "The format's own"],
  ["bos", "BOS before"],
  ["eos", "EOS after"],
  ["both", "BOS before and EOS after"],
] as const;

/** Such as "<s> text </s>". */
function markedDocument({ separator, separatorTrails, pairedToken }: Preview): string | null {
  if (!separator) return null;
  const [before, after] = separatorTrails ? [pairedToken, separator] : [separator, pairedToken];
  return visible([before?.text, "text", after?.text].filter((part) => part !== undefined).join(" "));
}

export function DocumentMarks({ draft: { options, preview } }: { draft: Draft }) {
  const { bos, eos } = options;
  const marked = preview && markedDocument(preview);
  return (
    <Choice
      label="BOS and EOS"
      hint={
        marked && (
          <>
            Each document: <bdi>{marked}</bdi>
          </>
        )
      }
      value={bos && eos ? "both" : bos ? "bos" : eos ? "eos" : "own"}
      options={MARKS}
      onChange={(marks) =>
        editDraft({ bos: marks === "bos" || marks === "both", eos: marks === "eos" || marks === "both" })
      }
    />
  );
}
