// Decoded tokens as the text that went in.
import type { DatasetInfo, Piece, TokenWindow } from "../../main/contract/index.ts";
import { pieceText } from "../../main/presentation/wording.ts";

/** How many tokens before a span show whether it starts a document: a separator, and BOS twice at worst. */
export const LEAD_TOKENS = 3;

/** The pieces, less the space that some tokenizers put before each document. */
function withoutAddedSpaces(windows: TokenWindow[]): Piece[] {
  const starts = new Set([0, ...windows.flatMap((window) => window.starts ?? [])]);
  let isStart = false;
  return windows
    .flatMap((window) => window.pieces)
    .map((piece) => {
      isStart ||= starts.delete(piece.at) || piece.kind === "separator";
      if (!isStart || piece.kind === "separator" || piece.kind === "special") return piece;
      isStart = false;
      return { ...piece, text: piece.text.replace(/^ /, "") };
    });
}

/** The text from position `at` on. With `isDocument`, the separator, BOS and EOS at its ends are left out. */
export function plainText(
  windows: TokenWindow[],
  { at, isDocument }: { at: number; isDocument: boolean },
  { tokenizer, boundaryPattern }: Pick<DatasetInfo, "tokenizer" | "boundaryPattern">,
): string {
  const all = tokenizer?.addsSpace ? withoutAddedSpaces(windows) : windows.flatMap((window) => window.pieces);
  const pieces = all.filter((piece) => piece.at >= at);
  const marks = [...(boundaryPattern?.before ?? []), ...(boundaryPattern?.after ?? [])];
  const isKept = ({ kind, text }: Piece): boolean =>
    !isDocument || !(kind === "separator" || (kind === "special" && marks.includes(text)));
  return pieces
    .slice(Math.max(0, pieces.findIndex(isKept)), pieces.findLastIndex(isKept) + 1)
    .map(pieceText)
    .join("");
}
