import { CaseSensitive, Hash, Search } from "lucide-react";
import { type KeyboardEvent, useEffect, useState } from "react";
import type { Query } from "../../../main/contract/index.ts";
import { parseIds } from "../../../main/presentation/query.ts";
import { IconButton } from "../../components/IconButton.tsx";
import { useRequestedFocus } from "../../components/useRequestedFocus.ts";
import { requestFocus } from "../../store/navigation.ts";
import { closeSearch, find, stepHit, useSearch } from "../../store/search.ts";

interface Form {
  text: string;
  ignoreCase: boolean;
  byId: boolean;
}

function toQuery({ text, ignoreCase, byId }: Form): Query | null {
  if (!byId) return { kind: "text", text, ignoreCase };
  const ids = parseIds(text);
  return ids && { kind: "ids", ids };
}

/** Without a tokenizer there is no text to search, only ids. */
export function Find({ hasText }: { hasText: boolean }) {
  const field = useRequestedFocus<HTMLTextAreaElement>("query");
  const [typed, setTyped] = useState<Form>({ text: "", ignoreCase: false, byId: false });
  const [refused, setRefused] = useState(false);
  const shown = useSearch((state) => state.search?.query);
  const form = { ...typed, byId: typed.byId || !hasText };

  // Other views start searches too, and the field follows them.
  useEffect(() => {
    if (shown?.kind === "text") setTyped({ text: shown.text, ignoreCase: shown.ignoreCase, byId: false });
    if (shown?.kind === "ids") setTyped((typed) => ({ ...typed, text: shown.ids.join(", "), byId: true }));
  }, [shown]);

  useEffect(() => {
    const listener = (event: globalThis.KeyboardEvent): void => {
      if (event.key !== "f" || !(navigator.platform.startsWith("Mac") ? event.metaKey : event.ctrlKey)) return;
      event.preventDefault();
      requestFocus("query");
    };
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);

  function change(part: Partial<Form>): void {
    setTyped({ ...typed, ...part });
    setRefused(false);
    field.current?.focus();
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.nativeEvent.isComposing) return;
    if (event.key === "Escape") closeSearch();
    if (event.key !== "Enter") return;
    event.preventDefault();
    if (form.text === "") return;
    const query = toQuery(form);
    const { search } = useSearch.getState();
    const isSameQuery =
      search && (search.counted || search.task) && JSON.stringify(search.query) === JSON.stringify(query);
    if (!query) setRefused(true);
    else if (isSameQuery) stepHit(event.shiftKey ? -1 : 1);
    else find(query);
  }

  return (
    <search className="find">
      <Search />
      {/* An input would drop the newlines of pasted text. */}
      <textarea
        ref={field}
        rows={1}
        wrap="off"
        aria-label="Find"
        aria-invalid={refused}
        placeholder={form.byId ? "Find ids" : "Find text"}
        value={form.text}
        onChange={({ target }) => change({ text: target.value })}
        onKeyDown={onKeyDown}
      />
      <IconButton
        icon={CaseSensitive}
        label="Match case"
        pressed={!form.ignoreCase && !form.byId}
        disabled={form.byId}
        onClick={() => change({ ignoreCase: !form.ignoreCase })}
      />
      <IconButton
        icon={Hash}
        label="Search by ids"
        pressed={form.byId}
        disabled={!hasText}
        onClick={() => change({ byId: !form.byId })}
      />
      {refused && (
        <span className="refusal popup" role="alert">
          Enter ids, such as 15496, 995
        </span>
      )}
    </search>
  );
}
