import { useEffect, useRef, useState } from "react";
import { tokenizeDefaults } from "../../../main/contract/defaults.ts";
import type { OptionName } from "../../../main/contract/index.ts";
import { visible } from "../../../main/presentation/wording.ts";
import { Choice } from "../../components/Choice.tsx";
import { type Draft, editDraft } from "../../store/draft.ts";
import { Field, OptionalCountField } from "./fields.tsx";
import { FORMAT_NAMES } from "./formats.ts";

const FOLDED = ["shuffle", "onBadRecord", "inputFormat", "encoding", "quoting", "specialText", "separator"] as const;
const FOLDED_OPTIONS: OptionName[] = [
  "shuffle",
  "on-bad-record",
  "input-format",
  "encoding",
  "quoting",
  "special-text",
  "separator",
];
const ENCODINGS = [
  "windows-1252",
  "windows-1250",
  "windows-1251",
  "utf-16le",
  "utf-16be",
  "shift_jis",
  "gbk",
  "euc-kr",
];
const FORMATS = Object.keys(FORMAT_NAMES) as Array<keyof typeof FORMAT_NAMES>;

/** Folded away, until one of them is set or a hint mentions one. */
export function MoreSettings({ draft: { options, preview }, mentioned }: { draft: Draft; mentioned: OptionName[] }) {
  const fold = useRef<HTMLDetailsElement>(null);
  const [open, setOpen] = useState(FOLDED.some((key) => options[key] !== tokenizeDefaults[key]));
  const named = mentioned.find((option) => FOLDED_OPTIONS.includes(option));
  useEffect(() => {
    if (!named || !fold.current || fold.current.open) return;
    fold.current.open = true;
    // Do not scroll away from a field that is being typed in.
    if (!(document.activeElement instanceof HTMLInputElement)) fold.current.scrollIntoView({ block: "nearest" });
  }, [named]);

  return (
    <details
      ref={fold}
      open={open}
      onToggle={({ currentTarget }) => setOpen(currentTarget.open)}
      onInvalid={({ currentTarget }) => currentTarget.toggleAttribute("open", true)}
    >
      <summary>More settings</summary>
      {!options.append && (
        <OptionalCountField
          label="Shuffle seed"
          hint={
            options.shuffle === null
              ? "Any whole number shuffles the whole corpus."
              : "Shuffling needs twice the disk space while it runs."
          }
          placeholder="Keep the order"
          value={options.shuffle}
          min={0}
          onChange={(shuffle) => editDraft({ shuffle })}
        />
      )}
      <Choice
        label="Bad records"
        value={options.onBadRecord}
        options={[
          ["stop", "Stop the job"],
          ["skip", "Skip and list them"],
        ]}
        onChange={(onBadRecord) => editDraft({ onBadRecord })}
      />
      <Choice
        label="Input format"
        value={options.inputFormat ?? ""}
        options={[["", "Detect for each file"], ...FORMATS.map((format) => [format, FORMAT_NAMES[format]] as const)]}
        onChange={(format) => editDraft({ inputFormat: format || null })}
      />
      <Field label="Encoding" hint="For files with no byte-order mark.">
        {(control) => (
          <>
            <input
              {...control}
              list={`${control.id}-names`}
              value={options.encoding ?? ""}
              placeholder="utf-8"
              onChange={({ target }) => editDraft({ encoding: target.value.trim() || null })}
            />
            <datalist id={`${control.id}-names`}>
              {ENCODINGS.map((name) => (
                <option key={name} value={name} />
              ))}
            </datalist>
          </>
        )}
      </Field>
      <Choice
        label="Quotes in tables"
        hint="For CSV and TSV files."
        value={options.quoting ?? ""}
        options={[
          ["", "Decide by content"],
          ["standard", "Enclose cells"],
          ["none", "Are ordinary text"],
        ]}
        onChange={(quoting) => editDraft({ quoting: quoting || null })}
      />
      <fieldset className="contents" disabled={options.append}>
        <Choice
          label="Special tokens spelled out in a document"
          value={options.specialText}
          options={[
            ["plain", "Stay ordinary text"],
            ["parse", "Become their ids"],
          ]}
          onChange={(specialText) => editDraft({ specialText })}
        />
        <Field
          label="Separator token"
          hint={`Written ${preview?.separatorTrails ? "after" : "before"} each document. ${(options.separator === null && preview?.tokenizer?.separatorEvidence) || ""}`}
        >
          {(control) => (
            <input
              {...control}
              value={options.separator ?? ""}
              placeholder={visible(preview?.separator?.text ?? "")}
              onChange={({ target }) => editDraft({ separator: target.value || null })}
            />
          )}
        </Field>
      </fieldset>
    </details>
  );
}
