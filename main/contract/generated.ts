// Generated from the Rust types by `npm run generate`. Do not edit.

export type CheckResult = { code: string, title: string, status: CheckStatus,
/**
 * Why it was skipped.
 */
reason: string | null,
/**
 * The true total, listed or not.
 */
findings: number, };

export type CheckStatus = "passed" | "failed" | "skipped";

export type DatasetInfo = { id: number, name: string, paths: Array<string>, format: ShardFormat | null, dtype: Dtype | null, tokens: number, bytes: number, shards: Array<ShardInfo>, tokenizer: TokenizerInfo | null, separator: number | null, evidence: Evidence,
/**
 * What the headers alone show.
 */
findings: Array<Finding>, };

export type DatasetRef = { dataset: number, };

export type DocumentOptions = { dataset: number, document: number, };

export type DocumentPlace = { document: number, at: number,
/**
 * Its separator included.
 */
tokens: number, };

export type DropKind = "shards" | "corpus" | "tokenizer";

export type Dtype = "uint16" | "uint32";

export type EncodePath = "tuned" | "general";

export type Estimate = { documents: number, tokens: number, outputBytes: number, exact: boolean, };

export type Evidence = { format: string, dtype: string, tokenizer: string, separator: string, };

/**
 * Why a call could not finish. `message` gives the cause and `hint` the next step.
 */
export type Failure = { code: FailureCode, message: string, hint: string, };

export type FailureCode = "cancelled" | "bad-option" | "not-found" | "unreadable" | "unwritable" | "unsupported-input" | "empty-input" | "bad-record" | "missing-field" | "bad-tokenizer" | "unknown-separator" | "output-exists" | "output-busy" | "over-limit" | "file-changed" | "out-of-range" | "not-open" | "engine-stopped" | "internal";

export type FilePages = { file: string, pageSize: number | null, pages: number | null, residentPages: number | null, unknownBecause: string | null, };

export type Finding = { code: string, severity: Severity, file: string | null,
/**
 * Index into the dataset's shards.
 */
shard: number | null,
/**
 * From the start of `file`.
 */
tokenOffset: number | null, message: string, hint: string, };

export type IgnoredFile = { file: string, reason: string, };

export type InputFormat = "text" | "jsonl" | "parquet";

export type OpenOptions = { paths: Array<string>, tokenizer: string | null, separator: string | null, threads: number | null, };

export type Paths = { paths: Array<string>, };

export type Phase = "starting" | "tokenizing" | "syncing" | "scanning";

/**
 * Something to draw for `count` tokens from position `at`. A character that is split over tokens is drawn with the
 * token that holds its first byte, so `count` can exceed 1, and `text` can be empty at the start of a window.
 * Several pieces share one `at` when a token holds both text and invalid bytes. `text` is hex such as `E2 80` for
 * `invalid`, and the id for `unknown`.
 */
export type Piece = { at: number, count: number, kind: PieceKind, text: string, };

export type PieceKind = "text" | "separator" | "special" | "invalid" | "unknown";

export type Preview = { files: number, bytes: number, formats: Array<InputFormat>, ignored: Array<IgnoredFile>,
/**
 * Text fields of the first record or schema.
 */
fields: Array<string>, tokenizer: TokenizerInfo | null, separator: SpecialToken | null, dtype: Dtype | null, documents: Array<PreviewDocument>,
/**
 * From a sample, unless `exact`.
 */
estimate: Estimate | null, warnings: Array<string>,
/**
 * Whether `out` holds output that only `overwrite` would replace.
 */
outputExists: boolean,
/**
 * What would stop the job.
 */
problem: Failure | null, };

export type PreviewDocument = { file: string, tokens: TokenWindow,
/**
 * Whether the document goes on.
 */
cut: boolean, };

export type Progress = { phase: Phase, bytesDone: number, bytesTotal: number, documents: number, tokens: number, elapsedSeconds: number, };

export type ReadOptions = { dataset: number, at: number, count: number, };

export type Residency = { files: Array<FilePages>, };

export type Severity = "error" | "warning" | "note";

export type ShardFormat = "llmc";

export type ShardInfo = { file: string, path: string, split: Split | null, bytes: number, dtype: Dtype | null,
/**
 * Position of its first token in the dataset's stream.
 */
start: number, tokens: number, };

export type ShardStats = {
/**
 * Its separators, since a document may run on into the next shard.
 */
documents: number | null, entropyBits: number, };

/**
 * What becomes of a special token that a document spells out.
 */
export type SpecialText = "plain" | "parse";

export type SpecialToken = { id: number, text: string, };

export type Split = "val" | "train";

export type Stats = { format: ShardFormat | null, dtype: Dtype | null, tokens: number,
/**
 * Null when no separator is known.
 */
documents: number | null, distinctTokens: number, entropyBits: number, topTokens: Array<TokenCount>, shards: Array<ShardStats>, };

export type StatsOptions = { dataset: number, top: number, };

export type TokenCount = { id: number, count: number,
/**
 * Null when the tokenizer lacks the id, or none is known.
 */
text: string | null, };

/**
 * The texts of adjoining windows join up exactly. Without a tokenizer, `pieces` is empty.
 */
export type TokenWindow = { at: number, ids: Array<number>, pieces: Array<Piece>, };

export type TokenizeOptions = { inputs: Array<string>, out: string, name: string, tokenizer: string, separator: string | null, inputFormat: InputFormat | null, textField: string, splitOn: string, specialText: SpecialText, shardTokens: number, valEvery: number, overwrite: boolean, threads: number | null, };

export type TokenizeReport = { out: string, documents: number,
/**
 * Separators included.
 */
tokens: number,
/**
 * Null and empty documents.
 */
skipped: number,
/**
 * Special tokens that documents spell out.
 */
spelledSpecials: number, inputBytes: number, seconds: number, dtype: Dtype, tokenizer: TokenizerInfo, separator: SpecialToken, shards: Array<WrittenShard>, ignored: Array<IgnoredFile>, notes: Array<string>, };

export type TokenizerInfo = {
/**
 * What `--tokenizer` takes to load it again.
 */
source: string, name: string, vocabSize: number, path: EncodePath, specialTokens: Array<SpecialToken>, };

export type Validation = { verdict: Verdict, findings: Array<Finding>, checks: Array<CheckResult>,
/**
 * One for each of the dataset's shards.
 */
verdicts: Array<Verdict>,
/**
 * From the same pass over the data, with the 100 most frequent tokens.
 */
stats: Stats, };

export type Verdict = "ok" | "warning" | "error";

export type WrittenShard = { file: string, split: Split, tokens: number, documents: number,
/**
 * zlib's CRC-32 of the whole file, in hex.
 */
crc32: string, };

export type Calls = {
  identify: { params: Paths; result: DropKind };
  preview: { params: TokenizeOptions; result: Preview };
  tokenize: { params: TokenizeOptions; result: TokenizeReport };
  open: { params: OpenOptions; result: DatasetInfo };
  close: { params: DatasetRef; result: null };
  /** At most 65,536 tokens; cut short at the end of the stream. */
  read: { params: ReadOptions; result: TokenWindow };
  document: { params: DocumentOptions; result: DocumentPlace };
  stats: { params: StatsOptions; result: Stats };
  validate: { params: DatasetRef; result: Validation };
  pages: { params: DatasetRef; result: Residency };
};
