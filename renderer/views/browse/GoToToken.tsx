import { useEffect, useRef, useState } from "react";
import { exact } from "../../../main/contract/wording.ts";
import { parseCount } from "../../components/count.ts";
import { showToken, useNavigation } from "../../store/navigation.ts";

export function GoToToken({ tokens }: { tokens: number }) {
  const input = useRef<HTMLInputElement>(null);
  const [refused, setRefused] = useState(false);
  const asking = useNavigation((state) => state.askingPosition);

  useEffect(() => {
    if (!asking) return;
    input.current?.focus();
    input.current?.select();
    useNavigation.setState({ askingPosition: false });
  }, [asking]);

  return (
    <form
      className="go-to"
      onSubmit={(event) => {
        event.preventDefault();
        const at = parseCount(input.current?.value ?? "");
        if (at !== null && at < tokens) showToken(at);
        else setRefused(true);
      }}
    >
      {refused && <span role="alert">Enter a position from 0 to {exact(tokens - 1)}</span>}
      <input
        ref={input}
        aria-label="Go to token"
        aria-invalid={refused}
        placeholder="Go to token"
        onChange={() => setRefused(false)}
      />
    </form>
  );
}
