import { tokenName } from "../../../main/presentation/token-wording.ts";

interface Props {
  token: { id: number; text: string | null };
  /** Null for a token that never occurs, which has nothing to lead to. */
  onClick: (() => void) | null;
  title?: string;
}

/** A token in a table. */
export function TokenLink({ token, onClick, title = "List its occurrences" }: Props) {
  const name = <bdi className="chip">{tokenName(token)}</bdi>;
  if (!onClick) return name;
  return (
    <button type="button" className="link token-link" title={title} onClick={onClick}>
      {name}
    </button>
  );
}
