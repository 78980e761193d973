import { useState } from "react";
import { tokenizeDefaults, USUAL_VAL_SHARE } from "../../../main/contract/defaults.ts";
import type { TokenizeOptions } from "../../../main/contract/index.ts";
import { parseShare } from "../../../main/presentation/count.ts";
import { inputsName } from "../../../main/presentation/job-wording.ts";
import { percent, visible } from "../../../main/presentation/wording.ts";
import { Choice } from "../../components/Choice.tsx";
import { editDraft } from "../../store/draft.ts";
import { chooseValidation } from "../../store/inputs.ts";
import { CountField, Field } from "./fields.tsx";

const RULES = [
  ["share", "A share, chosen by text"],
  ["nth", "Every nth document"],
  ["inputs", "Whole files…"],
  ["none", "None"],
] as const;
type Rule = (typeof RULES)[number][0];

function ruleOf({ valInputs, valShare, valEvery }: TokenizeOptions): Rule {
  if (valInputs.length > 0) return "inputs";
  return valShare !== null ? "share" : valEvery > 0 ? "nth" : "none";
}

function choose(rule: Rule): void {
  const valEvery = rule === "none" ? 0 : tokenizeDefaults.valEvery;
  if (rule === "inputs") void chooseValidation();
  else editDraft({ valInputs: [], valShare: rule === "share" ? USUAL_VAL_SHARE : null, valEvery });
}

function ShareField({ value }: { value: number }) {
  const [text, setText] = useState(`${Number((100 * value).toPrecision(12))}%`);
  const complaint = "Enter a share above 0 and up to 100%, such as 0.5% or 0.005.";
  const isValid = parseShare(text) !== null;
  return (
    <Field label="Validation share" hint={isValid ? `About ${percent(value)} of documents.` : complaint}>
      {(control) => (
        <input
          {...control}
          value={text}
          aria-invalid={!isValid}
          onChange={({ target }) => {
            const valShare = parseShare(target.value);
            setText(target.value);
            target.setCustomValidity(valShare === null ? complaint : "");
            if (valShare !== null) editDraft({ valShare });
          }}
        />
      )}
    </Field>
  );
}

export function ValidationSplit({ options }: { options: TokenizeOptions }) {
  const [rule, { valShare, valEvery, valInputs }] = [ruleOf(options), options];
  const hints = {
    share: "The same documents under any seed, order or added data.",
    nth: "It changes with the seed and the inputs.",
    inputs: visible(inputsName(valInputs)),
    none: "No validation shard.",
  };
  return (
    <>
      <Choice label="Validation split" hint={hints[rule]} options={RULES} value={rule} onChange={choose} />
      {valShare !== null && <ShareField value={valShare} />}
      {rule === "nth" && (
        <CountField
          label="One document in"
          hint={`${percent(1 / valEvery)} of documents.`}
          value={valEvery}
          min={1}
          onChange={(valEvery) => editDraft({ valEvery })}
        />
      )}
    </>
  );
}
