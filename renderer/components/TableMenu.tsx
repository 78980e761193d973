import { Download } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import { type DataTable, toCsv } from "../../main/presentation/csv.ts";
import { ask } from "../client.ts";
import { copy } from "../store/clipboard.ts";
import { notify, valueOrNotify } from "../store/notice.ts";

const FORMATS = {
  // Without a byte order mark, Excel reads UTF-8 as a legacy code page.
  csv: (data: DataTable) => `\ufeff${toCsv(data)}`,
  json: ({ rows }: DataTable) => `[\n${rows.map((row) => JSON.stringify(row)).join(",\n")}\n]\n`,
};

interface Props {
  /** The file name to propose, without its extension. */
  name: string;
  /** Null once the user has been told why there is none. */
  getTable(): DataTable | Promise<DataTable | null>;
  /** Prints the same table in a terminal. */
  command(): string;
  disabled?: boolean;
}

export function TableMenu({ name, getTable, command, disabled = false }: Props) {
  async function save(format: keyof typeof FORMATS): Promise<void> {
    const table = await getTable();
    if (!table) return;
    const failure = valueOrNotify(await ask("save", { name: `${name}.${format}`, text: FORMATS[format](table) }));
    if (failure) notify(failure);
  }
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger disabled={disabled}>
        <Download />
        Save table
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content className="menu popup" align="end" sideOffset={4}>
          <DropdownMenu.Item onSelect={() => void save("csv")}>Save as CSV…</DropdownMenu.Item>
          <DropdownMenu.Item onSelect={() => void save("json")}>Save as JSON…</DropdownMenu.Item>
          <DropdownMenu.Item onSelect={() => void copy(command())}>Copy as command</DropdownMenu.Item>
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}
