import { CaseSensitive, Hash, Regex, Search } from "lucide-react";
import { type KeyboardEvent, useEffect } from "react";
import { Banner } from "../../components/Banner.tsx";
import { IconButton } from "../../components/IconButton.tsx";
import { useRequestedFocus } from "../../components/useRequestedFocus.ts";
import {
  dismissRefusal,
  submitQuery,
  toggleIds,
  toggleSetting,
  typeQuery,
  useFindForm,
} from "../../store/find-form.ts";
import { requestFocus } from "../../store/navigation.ts";
import { closeSearch } from "../../store/search.ts";

function onKeyDown(event: KeyboardEvent): void {
  if (event.nativeEvent.isComposing) return;
  if (event.key === "Escape") {
    dismissRefusal();
    closeSearch();
  }
  if (event.key !== "Enter") return;
  event.preventDefault();
  submitQuery(event.shiftKey ? -1 : 1);
}

export function Find({ hasText }: { hasText: boolean }) {
  const field = useRequestedFocus<HTMLTextAreaElement>("query");
  const form = useFindForm();
  const byId = form.byId || !hasText;

  useEffect(() => {
    const listener = (event: globalThis.KeyboardEvent): void => {
      if (event.key !== "f" || !(navigator.platform.startsWith("Mac") ? event.metaKey : event.ctrlKey)) return;
      event.preventDefault();
      requestFocus("query");
    };
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);

  const keepingFocus = (toggle: () => void) => (): void => {
    toggle();
    field.current?.focus();
  };

  return (
    <search className="find">
      <Search />
      {/* An input would drop the newlines of pasted text. */}
      <textarea
        ref={field}
        rows={1}
        wrap="off"
        aria-label="Find"
        aria-invalid={form.isRefused}
        placeholder={byId ? "Find ids" : form.isPattern ? "Find a pattern" : "Find text"}
        value={form.text}
        onChange={({ target }) => typeQuery(target.value)}
        onKeyDown={onKeyDown}
      />
      <IconButton
        icon={CaseSensitive}
        label="Match case"
        pressed={!form.ignoreCase && !byId}
        disabled={byId}
        onClick={keepingFocus(() => toggleSetting("ignoreCase"))}
      />
      <IconButton
        icon={Regex}
        label="Use a regular expression"
        pressed={form.isPattern && !byId}
        disabled={byId}
        onClick={keepingFocus(() => toggleSetting("isPattern"))}
      />
      <IconButton
        icon={Hash}
        label="Search by ids"
        pressed={byId}
        disabled={!hasText}
        onClick={keepingFocus(toggleIds)}
      />
    </search>
  );
}

/** A row of its own, so that it covers no control. */
export function FindRefusal({ hasText }: { hasText: boolean }) {
  if (!useFindForm((form) => form.isRefused)) return null;
  const cause = hasText ? "Find is set to search by ids." : "Text cannot be searched until the tokenizer is known.";
  function findAsText(): void {
    toggleIds();
    submitQuery();
  }
  return (
    <Banner status="error" title={`${cause} Enter ids, such as 15496, 995.`} onDismiss={dismissRefusal}>
      {hasText && (
        <button type="button" onClick={findAsText}>
          Find it as text
        </button>
      )}
    </Banner>
  );
}
