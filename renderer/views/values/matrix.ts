// A tensor of any rank as rows and columns: the last axis runs across, and the others down.

export interface Matrix {
  rows: number;
  columns: number;
  /** The lengths of the axes that run down. Empty when one long row is folded to fit. */
  leading: number[];
}

export function matrixOf(shape: number[], elements: number, foldAt: number): Matrix {
  const columns = Math.max(1, shape.length > 1 ? (shape.at(-1) ?? 1) : Math.min(foldAt, elements));
  return { rows: Math.ceil(elements / columns), columns, leading: shape.slice(0, -1) };
}

/** A row's index on each leading axis, or in a folded row the index of its first value. */
export function rowIndex({ leading, columns }: Matrix, row: number): number[] {
  if (leading.length === 0) return [row * columns];
  return leading.map((length, axis) => Math.floor(row / product(leading.slice(axis + 1))) % length);
}

/** The position in row-major order of "3, 0, 7", or of a lone number. Null when the tensor has no such place. */
export function positionOf(shape: number[], index: number[]): number | null {
  const lengths = index.length === 1 ? [product(shape)] : shape;
  if (index.length !== lengths.length || index.some((at, axis) => at >= (lengths[axis] ?? 0))) return null;
  return index.reduce((position, at, axis) => position * (lengths[axis] ?? 0) + at, 0);
}

function product(lengths: number[]): number {
  return lengths.reduce((all, length) => all * length, 1);
}
