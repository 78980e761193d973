// What the forms of an export and of a cleaning share.
import "./export.css";
import { visible } from "../../../main/presentation/wording.ts";
import { ask } from "../../client.ts";
import { CopyCommand } from "../../components/CopyButton.tsx";
import { valueOrNotify } from "../../store/notice.ts";
import { Field } from "../tokenize/fields.tsx";

export function OutputFolder({ value, onChange }: { value: string; onChange(out: string): void }) {
  async function choose(): Promise<void> {
    const [out] = valueOrNotify(await ask("choose", { what: "output" })) ?? [];
    if (out !== undefined) onChange(out);
  }
  return (
    <Field label="Output folder">
      {(control) => (
        <div className="actions">
          <input {...control} required value={value} onChange={({ target }) => onChange(target.value)} />
          <button type="button" onClick={() => void choose()}>
            Choose…
          </button>
        </div>
      )}
    </Field>
  );
}

export function JobCommand({ command }: { command: string }) {
  return (
    <div className="export-command">
      <code className="muted">{visible(command)}</code>
      <CopyCommand quiet command={command} />
    </div>
  );
}
