import { tokenName } from "../../../main/presentation/token-wording.ts";
import { findToken } from "../../store/token-view.ts";

/** A token in a table. One that never occurs has nothing to lead to. */
export function TokenLink({ token, occurs }: { token: { id: number; text: string | null }; occurs: boolean }) {
  const name = <bdi className="chip">{tokenName(token)}</bdi>;
  if (!occurs) return name;
  return (
    <button type="button" className="link token-link" title="List its occurrences" onClick={() => findToken(token)}>
      {name}
    </button>
  );
}
