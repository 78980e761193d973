// Other trainers' files, built without the engine's help. Each function gives contents by file name.
import { gzipSync } from "node:zlib";

type Files = Record<string, Buffer | string>;
type Ids = Uint16ArrayConstructor | Uint32ArrayConstructor | Int32ArrayConstructor;

export const bare = (ids: number[], Type: Ids = Uint16Array): Buffer => Buffer.from(Type.from(ids).buffer);
export const longs = (values: number[]): Buffer => Buffer.from(BigInt64Array.from(values, BigInt).buffer);

export function endsOf(rows: number[][]): number[] {
  let end = 0;
  return rows.map((row) => {
    end += row.length;
    return end;
  });
}

/** `table` gives the sequence at which each document starts, and is null for fairseq's index. */
export function megatron(
  prefix: string,
  sequences: number[][],
  {
    Type = Uint16Array as Ids,
    table = [0, ...sequences.map((_, at) => at + 1)] as number[] | null,
    modes = false,
  } = {},
): Files {
  const starts = [0, ...endsOf(sequences)].slice(0, -1).map((start) => start * Type.BYTES_PER_ELEMENT);
  const index = Buffer.concat([
    Buffer.from("MMIDIDX\0\0"),
    longs([1]),
    Buffer.of({ Uint16Array: 8, Int32Array: 4 }[Type.name] ?? 9),
    longs(table ? [sequences.length, table.length] : [sequences.length]),
    bare(
      sequences.map(({ length }) => length),
      Int32Array,
    ),
    longs(starts),
    longs(table ?? []),
    Buffer.alloc(modes ? sequences.length : 0),
  ]);
  return { [`${prefix}.bin`]: bare(sequences.flat(), Type), [`${prefix}.idx`]: index };
}

export function datatrove(stem: string, documents: number[][], Type: Ids = Uint16Array, tokenizer = "gpt2"): Files {
  const ids = documents.flat();
  return {
    [`${stem}.ds`]: bare(ids, Type),
    [`${stem}.ds.index`]: longs(endsOf(documents)),
    [`${stem}.ds.metadata`]: `${tokenizer}|${Type.BYTES_PER_ELEMENT}\n${ids.length}\n1.00 kT`,
    [`${stem}.ds.loss`]: Buffer.alloc(ids.length, 1),
  };
}

export function olmo(stem: string, documents: number[][], Type: Ids = Uint16Array): Files {
  const rows = endsOf(documents).map(
    (end, at, ends) => `${ends[at - 1] ?? 0},${end},"a ""b"",\n7,8",c.jsonl,${at}\r\n`,
  );
  return { [`${stem}.npy`]: bare(documents.flat(), Type), [`${stem}.csv.gz`]: gzipSync(rows.join("")) };
}

export function litgpt(ids: number[]): Buffer {
  return Buffer.concat([Buffer.from("LITPKDS"), longs([1]), Buffer.of(8), longs([ids.length]), bare(ids)]);
}

export function automodel(ids: number[], Type: Ids = Uint16Array): Buffer {
  const header = new Int32Array(256);
  header.set([278895051, 1, ids.length, Type.BYTES_PER_ELEMENT]);
  return Buffer.concat([Buffer.from(header.buffer), bare(ids, Type)]);
}
