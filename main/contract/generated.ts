// Generated from the Rust types by `npm run generate`. Do not edit.

/**
 * What one append added. The manifest's totals include it.
 */
export type AppendRecord = { inputs: number, documents: number, tokens: number, shards: number, };

export type ArrayOptions = { job: TokenizeOptions, tasks: number, };

export type ArrayStatus = {
/**
 * The same for the same inputs and options. Empty once merged.
 */
id: string, merged: boolean, unfinished: Array<number>, bytesDone: number, bytesTotal: number, documents: number, tokens: number, };

export type BadRecord = { file: string,
/**
 * From 1. In Parquet and Arrow, the row.
 */
line: number, cause: string, };

export type Batch = { comparison: StepComparison, rows: Array<MeasuredRow>, run: RunInfo, step: number, logged: LoggedLoss | null, rowCount: number, tokens: number, };

export type BatchRow = {
/**
 * Its inputs. The targets are the tokens that follow them.
 */
ids: Array<number>, pieces: Array<RowPiece>, documents: Array<RowDocument>, microStep: number,
/**
 * Among the data-parallel processes.
 */
rank: number, row: number, };

export type BenchmarkFiles = { paths: Array<string>,
/**
 * The field that holds their items.
 */
textField: string, };

export type BenchmarkReport = { file: string, items: number,
/**
 * The items that were not looked for.
 */
tooShort: number, itemsHit: number,
/**
 * The first 10,000.
 */
hits: Array<ItemHit>, };

/**
 * `first` and `last` both belong to it.
 */
export type Bin = { first: number, last: number, count: number, };

/**
 * What most of the first documents have before and after their text. Each token is its text, or else its id.
 */
export type BoundaryPattern = { before: Array<string>, after: Array<string>, };

export type CacheStats = {
/**
 * Includes chunks that are still loading.
 */
chunks: number, elements: number, bytes: number, hits: number, misses: number, evictions: Evictions, };

export type CachedChunk = { file: string, firstElement: number, elements: number, bytes: number, hits: number, idleSeconds: number, };

export type CheckResult = { code: string, title: string,
/**
 * A note does not fail a check.
 */
status: CheckStatus,
/**
 * Null unless the check was skipped.
 */
skipCause: SkipCause | null,
/**
 * Why the check was skipped, or why it covered only part of the data.
 */
reason: EngineText | null,
/**
 * The total, including findings that are not listed.
 */
findings: number, };

export type CheckStatus = "passed" | "failed" | "skipped";

export type CleanOptions = { dataset: number, out: string,
/**
 * Null for the source's.
 */
format: OutputFormat | null, drop: DropRules, flagging: FlagOptions, overwrite: boolean, resume: boolean, };

/**
 * A document that goes for several reasons counts under the first.
 */
export type CleanPlan = { benchmarks: Array<BenchmarkReport>, parent: Array<string>, options: unknown, documentsBefore: number, tokensBefore: number,
/**
 * Documents, by reason.
 */
removed: { [key in string]: number }, removedTokens: { [key in string]: number }, };

export type CleanReport = { out: string, format: ShardFormat, dtype: Dtype, compressed: boolean,
/**
 * Null when neither an index nor a separator tells them apart.
 */
documents: number | null,
/**
 * Those that were kept of the source, and `addedSeparators`.
 */
tokens: number, addedSeparators: number,
/**
 * The documents that a filter dropped.
 */
skipped: number,
/**
 * After retokenizing, the documents that did not decode cleanly.
 */
undecodable: number | null, inputBytes: number, outputBytes: number, seconds: number, shards: Array<WrittenShard>, notes: Array<EngineText>, benchmarks: Array<BenchmarkReport>, parent: Array<string>, options: unknown, documentsBefore: number, tokensBefore: number,
/**
 * Documents, by reason.
 */
removed: { [key in string]: number }, removedTokens: { [key in string]: number }, };

/**
 * How a set was cleaned out of another. The manifest's counts of records are still those of the job that tokenized it.
 */
export type CleaningRecord = { parent: Array<string>, options: unknown, documentsBefore: number, tokensBefore: number,
/**
 * Documents, by reason.
 */
removed: { [key in string]: number }, removedTokens: { [key in string]: number }, };

export type CommandName = "clean" | "convert" | "merge" | "mix" | "serve" | "show" | "slurm" | "tokenize" | "validate";

export type CompareOptions = { a: ShardGroup, b: ShardGroup, top: number, };

export type ComparedDocument = { document: number, position: number, tokens: number,
/**
 * Its first words, or with no tokenizer its first ids.
 */
start: string,
/**
 * The same document on the other side. If it is only on one, it is an extra copy of that.
 */
other: number | null, };

export type Comparison = { tokenizers: TokenizerMatch,
/**
 * Jensen-Shannon distance in base 2: 0 for equal distributions, 1 when no token is shared.
 */
distance: number, tokensA: number, tokensB: number,
/**
 * The tokens that differ most, first.
 */
differences: Array<TokenDifference>, };

export type ConvertFormat = "stream" | "original" | OutputFormat;

export type ConvertOptions = { dataset: number, out: string, format: ConvertFormat, compress: boolean, preset: Preset, overwrite: boolean,
/**
 * Null for what the format's makers choose.
 */
outDtype: Dtype | null,
/**
 * Null for a shard of each file.
 */
shardTokens: number | null, addSeparators: boolean,
/**
 * A tokenizer with which to encode the text again.
 */
retokenize: string | null, resume: boolean, };

export type ConvertReport = { out: string, format: ShardFormat, dtype: Dtype, compressed: boolean,
/**
 * Null when neither an index nor a separator tells them apart.
 */
documents: number | null,
/**
 * Those that were kept of the source, and `addedSeparators`.
 */
tokens: number, addedSeparators: number,
/**
 * The documents that a filter dropped.
 */
skipped: number,
/**
 * After retokenizing, the documents that did not decode cleanly.
 */
undecodable: number | null, inputBytes: number, outputBytes: number, seconds: number, shards: Array<WrittenShard>, notes: Array<EngineText>, };

/**
 * The highest loss among some steps.
 */
export type CurvePoint = { step: number, loss: number, trend: number, };

export type DatasetInfo = { id: number, name: string, paths: Array<string>, format: ShardFormat | null, dtype: Dtype | null, tokens: number, bytes: number, shards: Array<ShardInfo>, tokenizer: TokenizerInfo | null,
/**
 * Whether the tokenizer was inferred from the ids, not named by the user or the data.
 */
tokenizerGuessed: boolean,
/**
 * With no tokenizer: those that the ids look like, best first.
 */
tokenizerCandidates: Array<TokenizerCandidate>, separator: number | null, boundaryPattern: BoundaryPattern | null,
/**
 * The names of the columns or files that mask its tokens.
 */
masks: Array<string>,
/**
 * Whether the shards' own indexes say where documents are, so that no separator is needed.
 */
indexed: boolean,
/**
 * Whether any shard's rows are packed samples, which do not hold whole documents.
 */
packed: boolean,
/**
 * Whether nothing states the element type, so that it was inferred.
 */
dtypeGuessed: boolean,
/**
 * Whether no file can be read until the user gives an element type.
 */
needsDtype: boolean,
/**
 * Null unless it is the whole output of a cleaning.
 */
cleaning: CleaningRecord | null,
/**
 * Likewise, of a mix or of a set that was made from one.
 */
mix: MixRecord | null, retokenized: RetokenizingRecord | null, evidence: Evidence,
/**
 * What the headers alone show.
 */
findings: Array<Finding>, };

export type DatasetRef = { dataset: number, };

export type Direction = "forward" | "backward" | "strided" | "scattered";

export type Distributions = { partial: boolean,
/**
 * The tokens that these series cover.
 */
tokens: number,
/**
 * Evenly spaced on a log axis.
 */
ranks: Array<RankPoint>,
/**
 * Tokens by range of ids. A last, wider bin holds any ids past the vocabulary. Negative ids are in none.
 */
byId: Array<Bin>,
/**
 * Documents by length, separator included, in bins that are even on a log axis. Empty when none are known.
 */
lengths: Array<Bin>, lengthPercentiles: Array<Percentile>,
/**
 * Empty without a tokenizer.
 */
kinds: Array<KindShare>, stream: Array<StreamPoint>, };

export type DocumentComparison = { onlyA: number, onlyB: number, both: number,
/**
 * Those of `both` that are in validation on one side, and in train on the other.
 */
moved: number,
/**
 * Whether their text was compared, because the tokenizers differ, and not their ids.
 */
byText: boolean, lists: DocumentLists, };

export type DocumentExport = {
/**
 * Parquet if it ends in `.parquet`, and otherwise JSONL.
 */
out: string, ids: boolean, overwrite: boolean, };

export type DocumentFilter = {
/**
 * Keeps the documents that have any of these, or all documents if there is none.
 */
flags: Array<Flag>,
/**
 * A regular expression.
 */
pattern: string | null,
/**
 * A source of a mix, or an input file.
 */
source: string | null,
/**
 * Both ends count, here and in `range`. A length includes the separator.
 */
minTokens: number | null, maxTokens: number | null, range: [number, number] | null,
/**
 * Keeps these documents, or all if there is none.
 */
numbers: Array<number>,
/**
 * The share to keep, chosen by `seed`.
 */
sample: number | null, seed: number, };

export type DocumentLines = { lines: string,
/**
 * The document to ask from next. Null after the last.
 */
next: number | null, };

export type DocumentList = {
/**
 * Those that pass the filters, on all pages.
 */
count: number, tokens: number,
/**
 * In the whole dataset.
 */
total: number,
/**
 * How many documents of the whole dataset have each flag. A flag that was not checked is absent.
 */
flagged: { [key in Flag]?: number }, benchmarks: Array<BenchmarkReport>, documents: Array<ListedDocument>, };

/**
 * The first of each kind. Shared ones are numbered as in A.
 */
export type DocumentLists = { onlyA: Array<ComparedDocument>, onlyB: Array<ComparedDocument>, both: Array<ComparedDocument>, moved: Array<ComparedDocument>, };

export type DocumentOptions = { dataset: number, document: number, };

export type DocumentPlace = {
/**
 * Null while no scan has come this far.
 */
document: number | null, at: number,
/**
 * Its separator included.
 */
tokens: number, };

export type DocumentRead = { step: number,
/**
 * The first token that the row reads, counted from the document's start.
 */
offset: number, tokens: number, microStep: number,
/**
 * Among the data-parallel processes.
 */
rank: number, row: number, };

export type DocumentReads = { run: RunInfo,
/**
 * The first and the last step that were searched. For a run with no known end, those of its first epoch.
 */
searched: [number, number],
/**
 * How many of those have rows that cannot be known.
 */
unknownSteps: number,
/**
 * The earliest 65,536 of `readCount`.
 */
reads: Array<DocumentRead>, readCount: number,
/**
 * The steps of `reads`.
 */
steps: Array<number>, tokens: number,
/**
 * How many of its tokens are an input at least once.
 */
tokensRead: number, };

export type DocumentRow = { document: number, position: number, file: string, tokenOffset: number,
/**
 * Its separator included.
 */
tokens: number, flags: Array<Flag>,
/**
 * The number of the document that it copies.
 */
matches: number | null,
/**
 * Whether that number counts in the other set.
 */
matchesOtherSet: boolean,
/**
 * Their Jaccard similarity, rounded down to hundredths.
 */
similarity: number | null, source: DocumentSource | null, };

export type DocumentSort = "document" | "tokens" | "start" | "source" | "flags" | "similarity" | "matches";

export type DocumentSource = {
/**
 * Its path when the job ran.
 */
file: string,
/**
 * `line` or `row`, or `document` in a set of shards.
 */
unit: string,
/**
 * From 1, but a document from 0.
 */
line: number, };

export type DocumentText = { row: DocumentRow,
/**
 * With no tokenizer, its ids.
 */
text: string,
/**
 * That of the document which it copies.
 */
original: string | null,
/**
 * Whether either has more than the 32,768 tokens that are given.
 */
isCut: boolean, };

export type DropKind = "shards" | "corpus" | "tokenizer" | "model";

export type DropRules = {
/**
 * With a benchmark, `contaminated` goes too.
 */
flags: Array<Flag>,
/**
 * A regular expression.
 */
pattern: string | null, minTokens: number | null, maxTokens: number | null,
/**
 * A file with a document's number on each line, or JSONL with the field `document`.
 */
list: string | null, documents: Array<number>,
/**
 * These stay, whatever else says.
 */
except: Array<number>, };

export type Dtype = "uint16" | "uint32" | "uint8" | "uint64" | "int8" | "int16" | "int32" | "int64" | "float16" | "bfloat16" | "float32" | "float64" | "float8_e4m3fn" | "float8_e5m2" | "float8_e4m3fnuz" | "float8_e5m2fnuz" | "float8_e8m0fnu";

export type EncodeOptions = { tokenizer: string,
/**
 * At most 256 KiB.
 */
text: string, specialText: SpecialText, };

export type EncodePath = "tuned" | "general" | "sentencepiece" | "greedy" | "decode-only";

export type EncodedText = { tokenizer: TokenizerInfo, tokens: TokenWindow,
/**
 * Of the text, as UTF-8.
 */
bytes: number, };

/**
 * A message. If it mentions an option or a command, it is serialized as `{"$text": TextPart[]}`, which `main/engine`
 * turns into a string. Otherwise it is a plain string.
 */
export type EngineText = string;

export type EntryKind = "folder" | "file" | "not-served" | "unreadable";

export type Estimate = { documents: number, tokens: number,
/**
 * Of the ids, without the shards' headers.
 */
outputBytes: number,
/**
 * At the speed of the sample, which a job usually beats once its caches are warm.
 */
seconds: number,
/**
 * The share of the sample's tokens that are the tokenizer's unknown token.
 */
unknownShare: number, exact: boolean,
/**
 * Whether a large file could be sampled only at its start, so that a sorted one would mislead.
 */
fromStartOnly: boolean, };

export type Evictions = {
/**
 * Evicted to stay within the limit on the number of chunks.
 */
count: number,
/**
 * Evicted to stay within the memory limit.
 */
memory: number, idle: number, cleared: number, };

export type Evidence = { format: string, dtype: EngineText, tokenizer: EngineText, separator: EngineText,
/**
 * What says where documents are.
 */
documents: string, };

export type ExportDocuments = { file: DocumentExport, dataset: number,
/**
 * The flags to work out. Null for all that can be.
 */
check: Array<Flag> | null, flagging: FlagOptions, filter: DocumentFilter, };

/**
 * Why a call could not finish. `message` gives the cause and `hint` the next step.
 */
export type Failure = { code: FailureCode, message: EngineText, hint: EngineText,
/**
 * The options that the hint mentions, so that a form can bring them into view.
 */
options?: Array<OptionName>, };

export type FailureCode = "cancelled" | "bad-option" | "not-found" | "unreadable" | "unwritable" | "unsupported-input" | "empty-input" | "bad-record" | "missing-field" | "bad-tokenizer" | "unknown-separator" | "unknown-order" | "output-exists" | "output-busy" | "cannot-resume" | "unfinished" | "scheduler" | "over-limit" | "file-changed" | "corrupt-frame" | "damaged-input" | "out-of-range" | "not-open" | "not-served" | "out-of-memory" | "engine-stopped" | "internal";

/**
 * Page faults of the whole process since it started.
 */
export type Faults = {
/**
 * Faults that waited for storage.
 */
major: number, minor: number,
/**
 * Bytes read from block devices, including read-ahead. Linux only.
 */
storageBytes: number | null, };

export type FilePages = { file: string, pageSize: number | null, pages: number | null, residentPages: number | null, unknownBecause: string | null,
/**
 * If requested, the file is divided into equal parts, and this is the resident fraction of each.
 */
heat?: Array<number>, };

export type FindReads = { dataset: number, run: RunQuery,
/**
 * The document's position and length.
 */
at: number, tokens: number, };

export type Finding = { code: string, severity: Severity,
/**
 * For a finding about the whole dataset, the location is that of one example.
 */
file: string | null,
/**
 * Index into the dataset's shards.
 */
shard: number | null,
/**
 * Counted from the start of `file`.
 */
tokenOffset: number | null,
/**
 * The same token, counted from the start of the dataset.
 */
position: number | null,
/**
 * How many tokens the finding covers, starting at `token_offset`.
 */
tokens: number | null,
/**
 * For a duplicate or a leak, where the same tokens also occur.
 */
other: Place | null, expected: string | null, actual: string | null, message: EngineText, hint: EngineText, };

/**
 * In the order in which they count as a document's reason for removal.
 */
export type Flag = "leak" | "duplicate" | "near-duplicate" | "contaminated" | "loop" | "garbled" | "sensitive";

/**
 * What the flags are judged by.
 */
export type FlagOptions = {
/**
 * The least Jaccard similarity of a near copy.
 */
similarity: number, benchmarks: Array<string>,
/**
 * The field of a benchmark that holds its items.
 */
textField: string,
/**
 * Another set, whose documents count as earlier ones.
 */
against: Array<string>, };

export type FolderEntry = { name: string, path: string, kind: EntryKind, bytes: number | null, };

export type FolderListing = {
/**
 * Folders first.
 */
entries: Array<FolderEntry>,
/**
 * How many further names match.
 */
more: number, };

export type Hit = {
/**
 * The position in the stream of the token where it starts.
 */
at: number, tokens: number, shard: number, file: string, tokenOffset: number,
/**
 * The hit and its context, as text, or as ids when no tokenizer is known. A long hit is quoted in part.
 */
before: string, text: string, after: string,
/**
 * In a search by document.
 */
group?: HitGroup, };

export type HitGroup = { document: number,
/**
 * How many start in it.
 */
hits: number, };

export type IgnoredFile = { file: string, reason: string, };

export type InputFormat = "text" | "jsonl" | "json" | "csv" | "parquet" | "arrow";

export type InputPreview = { file: string, format: InputFormat, bytes: number,
/**
 * Whether `open_text` can read it: it is uncompressed UTF-8.
 */
browsable: boolean,
/**
 * Whether it goes to validation whole.
 */
validation: boolean,
/**
 * Estimates.
 */
documents: number | null, tokens: number | null, };

export type ItemHit = {
/**
 * Its line or row, from 1.
 */
line: number,
/**
 * The first that holds it.
 */
document: number, };

export type KindShare = { kind: TokenKind, tokens: number, distinct: number, };

export type ListDocuments = { page: ListOptions, dataset: number,
/**
 * The flags to work out. Null for all that can be.
 */
check: Array<Flag> | null, flagging: FlagOptions, filter: DocumentFilter, };

export type ListFolderOptions = { path: string,
/**
 * Only the names that hold this, in any case. Hidden ones are left out unless it starts with a dot.
 */
filter: string, };

export type ListOptions = { sort: DocumentSort, descending: boolean, offset: number,
/**
 * At most 65,536.
 */
limit: number, };

/**
 * `at` and `count` are in bytes.
 */
export type ListTextOptions = { text: number, at: number, count: number, offsets: boolean, };

export type ListedDocument = {
/**
 * Its first words, or with no tokenizer its first ids.
 */
start: string, document: number, position: number, file: string, tokenOffset: number,
/**
 * Its separator included.
 */
tokens: number, flags: Array<Flag>,
/**
 * The number of the document that it copies.
 */
matches: number | null,
/**
 * Whether that number counts in the other set.
 */
matchesOtherSet: boolean,
/**
 * Their Jaccard similarity, rounded down to hundredths.
 */
similarity: number | null, source: DocumentSource | null, };

/**
 * What a form needs to know of a loader.
 */
export type LoaderInfo = { trainer: Trainer, title: string, versions: Array<LoaderVersion>, settings: Array<SettingKey>, };

export type LoaderSettings = {
/**
 * Whether to map files. If false, positioned reads go through the chunk cache.
 */
mmap: boolean, prefetch: Strategy,
/**
 * The unit of the page counters.
 */
pageBytes: number,
/**
 * How far `sequential` reads ahead.
 */
windowBytes: number,
/**
 * The limit on how far `adaptive` reads ahead.
 */
maxWindowBytes: number,
/**
 * How many pages `random` keeps warm.
 */
hotPages: number, chunkElements: number, maxChunks: number, ttlSeconds: number, cacheBytes: number, };

/**
 * The page counts are null if residency was unknown for every read.
 */
export type LoaderStats = { reads: number, bytesRead: number,
/**
 * Pages that were in the page cache just before they were read.
 */
pageHits: number | null, pageMisses: number | null,
/**
 * Pages missed or prefetched. The kernel's own read-ahead is not counted.
 */
pagesLoaded: number | null,
/**
 * Pages that were not resident when the strategy prefetched them.
 */
pagesPrefetched: number | null, prefetchedUsed: number | null,
/**
 * Why some or all reads are not in the page counts.
 */
unknownBecause: string | null,
/**
 * The direction that `adaptive` detected at the last read, and the size of its window.
 */
direction: Direction | null, windowBytes: number | null, };

export type LoaderVersion = { name: string, about: string,
/**
 * What its console calls the first step.
 */
firstStep: number, };

export type LogOptions = {
/**
 * Files, oldest first, or folders of event files.
 */
paths: Array<string>,
/**
 * The column or the tag of the loss. Null to choose by name.
 */
metric: string | null, };

export type LogSummary = {
/**
 * What kind of log it is, which is the evidence for `trainer`.
 */
kind: string, trainer: Trainer | null,
/**
 * Those of the latest start.
 */
settings: { [key in string]: RunSetting }, notes: Array<string>,
/**
 * How many steps have a loss.
 */
points: number, firstStep: number, lastStep: number,
/**
 * How often the steps go back. A step that is logged again counts with its latest loss.
 */
restarts: number, curve: Array<CurvePoint>,
/**
 * The largest first, at most 1,000 of `spikeCount`.
 */
spikes: Array<Spike>, spikeCount: number,
/**
 * Spikes of an earlier attempt that are gone after a restart.
 */
replacedSpikes: Array<Spike>,
/**
 * The first and last step of each run of losses that are NaN or infinite.
 */
nonFinite: Array<[number, number]>, };

export type LoggedLoss = {
/**
 * It stands for the steps from `first_step` to `step`.
 */
firstStep: number, step: number,
/**
 * Null if it is NaN or infinite.
 */
loss: number | null, trend: number | null,
/**
 * A spike at this step that a restart replaced.
 */
replaced: ReplacedLoss | null, };

export type LostText = {
/**
 * Dropped, or turned into spaces.
 */
lineBreaks: number,
/**
 * All the others.
 */
characters: number,
/**
 * Those of `characters` with the lowest code points, so that the order of counting does not matter.
 */
examples: Array<string>, };

export type Measure = "loops" | "rare" | "garbled" | "entropy";

export type MeasuredRow = { tokens: number, figures: RowFigures,
/**
 * How far its oddest figure is from that of ordinary rows. From 3 on, the row is odd.
 */
oddness: number,
/**
 * The measure of that figure, if the row is odd.
 */
oddBy: Measure | null,
/**
 * Where in the dataset `excerpt` starts: in the worst stretch of an odd row, else at the row's start.
 */
position: number, excerpt: string, microStep: number,
/**
 * Among the data-parallel processes.
 */
rank: number, row: number, };

export type MemoryOptions = { dataset: number, settings?: LoaderSettings, clearCache?: boolean, resetCounters?: boolean, };

export type MemoryStatus = { settings: LoaderSettings, loader: LoaderStats, cache: CacheStats,
/**
 * The most recently used first.
 */
chunks: Array<CachedChunk>, faults: Faults | null, };

export type MixOptions = {
/**
 * Each is one source.
 */
sets: Array<string>,
/**
 * Shares of tokens, on any scale. Null goes by the sources' sizes.
 */
weights: Array<number> | null,
/**
 * The budget for train. Null for the most that repeats nothing.
 */
tokens: number | null, seed: number, out: string, name: string,
/**
 * Null for the first source's.
 */
format: OutputFormat | null, shardTokens: number,
/**
 * These two are for all sources. Null for each one's own.
 */
tokenizer: string | null, separator: string | null, overwrite: boolean, resume: boolean, threads: number | null, };

export type MixPreview = {
/**
 * Empty if one cannot be opened.
 */
sources: Array<SourcePreview>,
/**
 * Of train.
 */
tokens: number, format: OutputFormat | null, outputBytes: number, warnings: Array<EngineText>,
/**
 * Whether `out` holds output that only `overwrite` would replace.
 */
outputExists: boolean, unfinished: UnfinishedMix | null,
/**
 * What would stop the job.
 */
problem: Failure | null, };

/**
 * The recipe of a mix, and what came of it. A set that is made from a mix keeps the record as it was.
 */
export type MixRecord = { seed: number,
/**
 * In train tokens. Null for the most that repeats nothing.
 */
budget: number | null, sources: Array<MixedSource>,
/**
 * The documents that are marked as repeats in the record of sources.
 */
repeats: number,
/**
 * Train in up to 100 stretches of whole documents, each with the tokens of every source.
 */
stretches: Array<Array<number>>, };

export type MixReport = { out: string,
/**
 * These two include validation.
 */
documents: number, tokens: number,
/**
 * Always 0.
 */
skipped: number, seconds: number, format: ShardFormat, dtype: Dtype, tokenizer: TokenizerInfo | null, separator: SpecialToken | null,
/**
 * None in a dry run.
 */
shards: Array<WrittenShard>, notes: Array<EngineText>, seed: number,
/**
 * In train tokens. Null for the most that repeats nothing.
 */
budget: number | null, sources: Array<MixedSource>,
/**
 * The documents that are marked as repeats in the record of sources.
 */
repeats: number,
/**
 * Train in up to 100 stretches of whole documents, each with the tokens of every source.
 */
stretches: Array<Array<number>>, };

export type MixedSource = {
/**
 * Unlike that of any other source of the mix.
 */
name: string, path: string,
/**
 * The share that was asked for.
 */
weight: number,
/**
 * These three are about train.
 */
tokens: number, documents: number, epochs: number,
/**
 * Validation holds the sources one after another, and no shard of it has two.
 */
valTokens: number, valDocuments: number,
/**
 * How many of the manifest's inputs are its own. They follow those of the source before it.
 */
inputs: number, };

export type NoOptions = Record<symbol, never>;

export type OnBadRecord = "stop" | "skip";

export type OpenOptions = { paths: Array<string>, tokenizer: string | null, separator: string | null, threads: number | null,
/**
 * Whether statistics may come from, and go to, the cache folder.
 */
cache: boolean, readAs?: ReadAs,
/**
 * What is left out has its default.
 */
loader?: Partial<LoaderSettings>,
/**
 * Leaves the page cache as it was: headers are read with direct I/O, and no tokenizer or separator is worked out.
 */
traceless?: boolean, };

export type OpenTextOptions = { path: string, tokenizer: string, specialText: SpecialText, };

/**
 * What opens a dataset again as it was read. Journals store it.
 */
export type OpenedAs = { paths: Array<string>, tokenizer: string | null, separator: string | null, readAs: ReadAs, };

/**
 * An option that a sentence can mention. Both front ends must have a name for each, or they fail to type-check.
 */
export type OptionName = "add-separators" | "append" | "benchmark" | "bos" | "cache-memory" | "compress" | "data-cache" | "data-split" | "drop" | "dtype" | "encoding" | "eos" | "files" | "format" | "grad-accum" | "input-format" | "loader" | "log" | "metric" | "micro-batch" | "name" | "offset" | "on-bad-record" | "out" | "out-dtype" | "overwrite" | "preset" | "quoting" | "resume" | "retokenize" | "seed" | "separator" | "seq-len" | "set" | "shape" | "shard-tokens" | "shuffle" | "special-text" | "split" | "split-on" | "task" | "tasks" | "tensor" | "text-field" | "threads" | "tokenizer" | "tokens" | "train-iters" | "trainer" | "val-every" | "val-input" | "val-share" | "weights" | "world-size";

export type OrdinarySteps = {
/**
 * How many were sampled.
 */
steps: number, rows: number, mean: RowFigures,
/**
 * How many odd rows they have in as many rows as this step's.
 */
oddRows: number, };

export type OutFolder = { out: string, };

/**
 * Its name in JSON is stored in journals, so it never changes.
 */
export type OutputFormat = "llmc" | "raw" | "npy" | "megatron" | "datatrove" | "safetensors";

export type PagesOptions = { dataset: number,
/**
 * Also the resident share of each of up to so many parts of every file.
 */
heat?: number, };

export type Paths = { paths: Array<string>, };

/**
 * By nearest rank, so some document has this length. 0 is the shortest and 100 the longest.
 */
export type Percentile = { percent: number, tokens: number, };

export type Phase = "starting" | "verifying" | "tokenizing" | "shuffling" | "merging" | "mixing" | "syncing" | "scanning" | "searching" | "flagging" | "matching" | "converting" | "warming" | "evicting" | "replaying";

/**
 * Something to draw for `count` tokens from position `at`. A character that is split over tokens is drawn with the
 * token that holds its first byte, so `count` can exceed 1, and `text` can be empty at the start of a window.
 * Several pieces share one `at` when a token holds both text and invalid bytes. `text` is hex such as `E2 80` for
 * `invalid`, and the id for `unknown`.
 */
export type Piece = { at: number, count: number, kind: PieceKind, text: string, };

export type PieceKind = "text" | "separator" | "special" | "invalid" | "unknown";

export type Place = { file: string, shard: number, tokenOffset: number,
/**
 * The same token, counted from the start of the dataset.
 */
position: number, };

export type Position = { dataset: number, at: number, };

export type PrepareOptions = { array: ArrayOptions,
/**
 * Whether to record the job in its folder. Otherwise nothing is written.
 */
claim: boolean, };

export type Preset = "default" | "fast" | "low-memory";

export type Preview = { files: number, bytes: number, formats: Array<InputFormat>,
/**
 * The first 1,000 files.
 */
inputs: Array<InputPreview>, ignored: Array<IgnoredFile>,
/**
 * Text fields of the first record or schema.
 */
fields: Array<string>, tokenizer: TokenizerInfo | null, separator: SpecialToken | null, separatorTrails: boolean,
/**
 * The token at each document's other end, if it gets both BOS and EOS.
 */
pairedToken: SpecialToken | null, dtype: Dtype | null,
/**
 * The first train shard, and what some formats call it instead if it is the only one.
 */
firstFile: string, soleFile: string | null, documents: Array<PreviewDocument>,
/**
 * From a sample, unless `exact`.
 */
estimate: Estimate | null, warnings: Array<EngineText>,
/**
 * The inputs that are named like a validation split, and go into train.
 */
heldOut: Array<string>,
/**
 * If `out` holds a set that can be appended to, its options.
 */
appendable: TokenizeOptions | null,
/**
 * Whether `out` holds output that only `overwrite` would replace.
 */
outputExists: boolean,
/**
 * On the drive of `out`.
 */
freeBytes: number | null,
/**
 * A job in `out` that can be resumed.
 */
unfinished: Unfinished | null,
/**
 * What would stop the job.
 */
problem: Failure | null, };

export type PreviewDocument = { file: string, tokens: TokenWindow,
/**
 * Whether the document goes on.
 */
cut: boolean, };

export type Progress = { phase: Phase, bytesDone: number, bytesTotal: number, documents: number, tokens: number,
/**
 * The part of `bytesDone` and of `tokens` that an earlier run did, and that `elapsedSeconds` does not cover.
 */
bytesBefore: number, tokensBefore: number, elapsedSeconds: number,
/**
 * The latest partial result, of the call's `partial` type, if there is a new one.
 */
partial: unknown, };

export type Query = {
/**
 * Counts and lists only the first hit of each document.
 */
byDocument?: boolean, } & ({ "kind": "text", text: string, ignoreCase: boolean, } | { "kind": "pattern", text: string, ignoreCase: boolean, } | { "kind": "ids", ids: Array<number>, } | { "kind": "id-range", first: number, last: number, } | { "kind": "of-kind", tokenKind: TokenKind, } | { "kind": "documents", shortest: number, longest: number, });

/**
 * What a quote means in CSV and TSV.
 */
export type Quoting = "standard" | "none";

export type RankPoint = {
/**
 * From 1.
 */
rank: number, id: number, text: string | null, count: number,
/**
 * The share of all tokens that the ids up to this rank make.
 */
coverage: number, };

/**
 * The user's overrides, for files that do not describe themselves.
 */
export type ReadAs = {
/**
 * Skips format detection.
 */
format?: ShardFormat, dtype?: Dtype,
/**
 * Bytes before the data of a headerless file.
 */
offset?: number, shape?: Array<number>,
/**
 * One of a safetensors file's tensors, or of a container's columns.
 */
tensor?: string, };

export type ReadBatch = { dataset: number, run: RunQuery, step: number, };

export type ReadBatchRows = {
/**
 * Indexes into the batch's rows.
 */
rows: Array<number>, text: boolean, dataset: number, run: RunQuery, step: number, };

export type ReadDocument = { document: number, dataset: number,
/**
 * The flags to work out. Null for all that can be.
 */
check: Array<Flag> | null, flagging: FlagOptions, filter: DocumentFilter, };

export type ReadDocumentLines = { from: number, ids: boolean, dataset: number,
/**
 * The flags to work out. Null for all that can be.
 */
check: Array<Flag> | null, flagging: FlagOptions, filter: DocumentFilter, };

export type ReadLog = { dataset: number, log: LogOptions,
/**
 * The first and the last step of the curve. Null for all.
 */
range: [number, number] | null, };

export type ReadOptions = { dataset: number, at: number, count: number, };

export type ReadPattern = "sequential" | "strided" | "random";

/**
 * `at` and `count` are in bytes.
 */
export type ReadTextOptions = { text: number, at: number, count: number, };

export type ReplacedLoss = { loss: number,
/**
 * That start's settings, where they differ from those that are replayed by default.
 */
settings: { [key in string]: string }, };

export type Replay = { batchTokens: number, batches: number, runs: Array<ReplayRun>, };

export type ReplayOptions = { dataset: number, patterns: Array<ReadPattern>, strategies: Array<Strategy>, batchTokens: number | null,
/**
 * At most; never more than cover an eighth of the data.
 */
batches: number | null, };

export type ReplayRun = { pattern: ReadPattern, strategy: Strategy,
/**
 * After an eviction. Otherwise it repeats the cold run's reads.
 */
cold: boolean,
/**
 * The share of the files that the page cache held at its start.
 */
residentBefore: number | null,
/**
 * Fewer than planned when time ran out.
 */
batches: number, bytes: number, seconds: number,
/**
 * CRC-32 of the bytes that were read, which no strategy changes.
 */
checksum: string, loader: LoaderStats, cache: CacheStats, faults: Faults | null, };

export type Residency = { files: Array<FilePages>, };

export type RetokenizingRecord = { parent: Array<string>,
/**
 * The name of the parent's tokenizer.
 */
from: string,
/**
 * The documents that did not decode cleanly.
 */
undecodable: number, };

/**
 * The part of a document that a row reads.
 */
export type RowDocument = {
/**
 * Null if nothing tells documents apart, or no scan has come this far.
 */
document: number | null,
/**
 * Of the first token that the row reads.
 */
position: number, tokens: number, source: DocumentSource | null,
/**
 * Null with no tokenizer, or if it was not asked for.
 */
text: string | null, };

export type RowFigures = {
/**
 * The share of tokens that are in a loop.
 */
loops: number,
/**
 * The share of tokens that are rare in the dataset.
 */
rare: number,
/**
 * 1 if the text is garbled, else 0. Always 0 with no tokenizer.
 */
garbled: number,
/**
 * In bits per token.
 */
entropy: number, };

export type RowPiece = { file: string, tokenOffset: number, position: number, tokens: number, };

export type RunInfo = { trainer: Trainer,
/**
 * The trainer, and the version of its loader that is replayed.
 */
loader: string, settings: { [key in string]: RunSetting },
/**
 * The train files, in the order in which the loader lists them.
 */
files: Array<string>,
/**
 * What else is assumed.
 */
notes: Array<EngineText>, firstStep: number,
/**
 * Null if the loader starts over without end, and the run's length is not known.
 */
lastStep: number | null, stepsPerEpoch: number, };

export type RunQuery = {
/**
 * Null for the log's.
 */
trainer: Trainer | null,
/**
 * By the names of their keys. They take the place of the log's.
 */
settings: { [key in string]: string }, log: LogOptions | null, };

export type RunSetting = { value: string, origin: SettingOrigin,
/**
 * The line of the log, or the name of the cache's file.
 */
evidence: string | null, };

export type SearchOptions = { dataset: number, query: Query,
/**
 * Hits are listed from this position on. All of them are counted.
 */
from: number,
/**
 * At most 100,000.
 */
limit: number, };

export type SearchResult = {
/**
 * Every place where a hit starts, so the text `aa` is in `aaa` twice.
 */
count: number, hits: Array<Hit>,
/**
 * Hits in each of 512 equal parts of the stream.
 */
density: Array<number>, };

export type SettingKey = { name: string,
/**
 * Null for a setting with no flag of its own.
 */
option: OptionName | null, about: string, };

export type SettingOrigin = "given" | "log" | "cache" | "derived" | "assumed";

export type Severity = "error" | "warning" | "note";

/**
 * Its name in JSON is stored in manifests, so it never changes.
 */
export type ShardFormat = "llmc" | "automodel" | "litgpt" | "stream" | "npy" | "safetensors" | "json-header" | "raw" | "megatron" | "fairseq" | "datatrove" | "olmo" | "parquet" | "arrow" | "mds" | "litdata" | "jsonl";

export type ShardGroup = { dataset: number,
/**
 * Indexes into its shards.
 */
shards: Array<number>, };

export type ShardInfo = { file: string, path: string, split: Split | null, bytes: number, dtype: Dtype | null,
/**
 * Position of its first token in the dataset's stream.
 */
start: number,
/**
 * 0 for floats.
 */
tokens: number,
/**
 * Absent in a format that only ever holds tokens.
 */
tensor?: TensorInfo, };

export type ShardRef = { dataset: number, shard: number, };

export type ShardStats = {
/**
 * Those of its index, or else its separators, since a document may run on into the next shard.
 */
documents: number | null, entropyBits: number, };

export type SkipCause = "not-applicable" | "explained" | "needs-tokenizer" | "cannot-check";

export type SourcePreview = { name: string, path: string, format: ShardFormat | null, tokenizer: string | null, trainTokens: number, valTokens: number,
/**
 * These three are 0 if the weights cannot be used.
 */
share: number, tokens: number, epochs: number,
/**
 * For the line of a trainer that blends by itself.
 */
shards: Array<SourceShard>, };

export type SourceShard = { path: string, split: Split, tokens: number, };

/**
 * How to encode a special token's text when a document contains it.
 */
export type SpecialText = "plain" | "parse";

export type SpecialToken = { id: number, text: string, };

export type Spike = {
/**
 * Where it is highest.
 */
step: number, loss: number, trend: number,
/**
 * The first logged step of its rise.
 */
onset: number, };

export type Split = "val" | "train";

export type Stats = {
/**
 * Whether these figures cover only a part of the data: a scan under way, or a sample.
 */
partial: boolean, fromCache: boolean, format: ShardFormat | null, dtype: Dtype | null,
/**
 * Those that were read.
 */
tokens: number,
/**
 * Null with neither an index nor a separator.
 */
documents: number | null,
/**
 * Those that count in the loss. Null if the data has no mask.
 */
trainedTokens: number | null, distinctTokens: number, entropyBits: number,
/**
 * Of the decoded text, with special tokens and unknown ids left out of both sides.
 */
bytesPerToken: number | null,
/**
 * The share of the tokenizer's ids that occur.
 */
vocabularyUse: number | null, topTokens: Array<TokenCount>,
/**
 * Null for a shard that has not been read.
 */
shards: Array<ShardStats | null>, };

export type StatsOptions = { dataset: number, top: number, };

export type StepComparison = {
/**
 * The mean over this step's rows.
 */
mean: RowFigures, oddRows: number,
/**
 * Null if the run has too few other steps.
 */
ordinary: OrdinarySteps | null,
/**
 * The measures by which the step as a whole is far from every ordinary one.
 */
shifted: Array<Measure>,
/**
 * Whether it has an odd row that is a quarter odder than any of the ordinary steps'.
 */
isUnprecedented: boolean,
/**
 * Whether it is either of those, or has more odd rows than any ordinary step and than chance explains.
 */
standsOut: boolean, };

export type StepInfo = { run: RunInfo, step: number, logged: LoggedLoss | null, rowCount: number, tokens: number, };

export type Strategy = "none" | "sequential" | "random" | "adaptive";

export type StreamPoint = { at: number, tokens: number,
/**
 * Of the stretch by itself, so it is lower than the whole dataset's.
 */
entropyBits: number,
/**
 * Jensen-Shannon distance from the whole dataset, from 0 to 1, with the ids folded into 256 groups.
 */
drift: number, };

export type TaskOptions = { array: ArrayOptions,
/**
 * From 0.
 */
index: number, };

export type TaskReport = {
/**
 * Of its share, or of the whole dataset once that is merged.
 */
report: TokenizeReport,
/**
 * Whether an earlier run had done the work.
 */
alreadyDone: boolean, merged: boolean,
/**
 * The tasks that have not finished.
 */
unfinished: Array<number>, };

export type TensorInfo = { shape: Array<number>,
/**
 * Those that can be read.
 */
elements: number,
/**
 * Its name, and those of all the file's tensors, in a format that has names.
 */
name: string | null, names: Array<string>,
/**
 * How many compressed frames hold it.
 */
frames: number | null, };

/**
 * The minimum, maximum, mean and histogram are of the finite values, and null or empty when there are none.
 */
export type TensorStats = { elements: number, min: number | null, max: number | null,
/**
 * For integers, the minimum and maximum as text, since a number does not hold every 64-bit one.
 */
exactRange: [string, string] | null, mean: number | null, nanCount: number, infinityCount: number, histogram: Array<ValueBin>, };

export type TextInfo = { id: number, bytes: number, tokenizer: TokenizerInfo, };

export type TextListing = {
/**
 * A line for each token.
 */
lines: string, tokens: number, unknown: number,
/**
 * The offset at which to continue.
 */
next: number, };

export type TextPart = string | { option: OptionName, value: string | null, } | { command: CommandName, };

export type TextRef = { text: number, };

export type TextSplit = "marker" | "blank-line" | "line" | "file";

/**
 * The tokens that start in a range of bytes.
 */
export type TextWindow = {
/**
 * Positions in it count from its first token.
 */
tokens: TokenWindow,
/**
 * Where each token starts in the file, and then where the last one ends.
 */
offsets: Array<number>,
/**
 * False when no safe cut was near, so that these are the tokens of an excerpt and may differ from the file's.
 */
exact: boolean, };

export type Threshold = { name: string, value: number, default: number, least: number, most: number, meaning: string, };

export type TokenCount = { id: number, count: number,
/**
 * Null when the tokenizer lacks the id, or none is known.
 */
text: string | null, };

export type TokenDifference = {
/**
 * Its id on side A, or on side B if A lacks it.
 */
id: number,
/**
 * Its id on each side where it occurs. Of several ids with one text, the most frequent.
 */
idA: number | null, idB: number | null,
/**
 * Null if no side's tokenizer is known to have it.
 */
text: string | null, countA: number, countB: number,
/**
 * Its part of the Jensen-Shannon divergence, which is the distance squared.
 */
divergence: number, };

export type TokenFacts = { token: VocabularyRow, shard: number, tokenOffset: number,
/**
 * Null in a container, where a token has no bytes of its own.
 */
byteOffset: number | null,
/**
 * The tokens that its count covers: 0 before any scan.
 */
countedTokens: number, };

export type TokenKind = "latin" | "cyrillic" | "cjk" | "other-script" | "digits" | "whitespace" | "punctuation" | "partial-bytes" | "special" | "unknown";

/**
 * The texts of adjoining windows join up exactly. Without a tokenizer, `pieces` is empty.
 */
export type TokenWindow = { at: number,
/**
 * Negative where a file of signed integers holds a negative value.
 */
ids: Array<number>, pieces: Array<Piece>,
/**
 * Where the format's index starts a document that no separator marks. Absent if there is no index.
 */
starts?: Array<number>,
/**
 * The runs of tokens that a mask leaves out of the loss, each as a position and an exclusive end. Absent if the
 * data has no mask.
 */
untrained?: Array<[number, number]>, };

export type TokenizeOptions = {
/**
 * `-` is standard input.
 */
inputs: Array<string>, out: string, name: string, format: OutputFormat, tokenizer: string, separator: string | null,
/**
 * With either of these, documents get exactly those tokens, and not the format's own separator.
 */
bos: boolean, eos: boolean, inputFormat: InputFormat | null,
/**
 * For files with no byte-order mark. Null is UTF-8.
 */
encoding: string | null, textField: string,
/**
 * Null goes by the content.
 */
quoting: Quoting | null, split: TextSplit, splitOn: string, specialText: SpecialText, onBadRecord: OnBadRecord,
/**
 * The seed.
 */
shuffle: number | null, shardTokens: number,
/**
 * It has no effect with `valShare` or `valInputs`.
 */
valEvery: number,
/**
 * The share of documents for validation, chosen by a hash of their text.
 */
valShare: number | null,
/**
 * Inputs that go to validation whole. They need not be among `inputs`.
 */
valInputs: Array<string>,
/**
 * Whether to add to the set in `out`, whose own options the others must be.
 */
append: boolean, overwrite: boolean, resume: boolean, threads: number | null,
/**
 * False reads the inputs without memory maps.
 */
mmap?: boolean, };

export type TokenizeReport = { out: string,
/**
 * Always `documents` plus `skipped`.
 */
records: number, documents: number,
/**
 * Separators included.
 */
tokens: number,
/**
 * Null, empty and bad records.
 */
skipped: number, badRecords: number,
/**
 * The first 1,000 of them. `shardscope.skipped.jsonl` in the folder lists all.
 */
bad: Array<BadRecord>,
/**
 * Special tokens that documents spell out.
 */
spelledSpecials: number, unknownTokens: number, lostText: LostText, inputBytes: number,
/**
 * Whether an earlier run did a part of the work, which `seconds` then does not cover.
 */
resumed: boolean, seconds: number, format: ShardFormat, dtype: Dtype, tokenizer: TokenizerInfo, separator: SpecialToken, separatorTrails: boolean,
/**
 * The token at each document's other end, if it has both BOS and EOS.
 */
pairedToken: SpecialToken | null, shards: Array<WrittenShard>,
/**
 * What the latest append added. The other figures are of the whole set.
 */
appended: AppendRecord | null, ignored: Array<IgnoredFile>, notes: Array<EngineText>, };

export type TokenizerCandidate = {
/**
 * The name that loads it, which may download it.
 */
name: string,
/**
 * What it is known as, such as "Llama 3".
 */
title: string, vocabSize: number, evidence: string, };

export type TokenizerInfo = {
/**
 * The name or path that loads it again.
 */
source: string, name: string, vocabSize: number, path: EncodePath, specialTokens: Array<SpecialToken>,
/**
 * A sentence on why its default separator was chosen. Null if it has none, so that the user must name one.
 */
separatorEvidence: string | null,
/**
 * Whether it puts a space before each document, as SentencePiece does.
 */
addsSpace: boolean, };

/**
 * How the two sides' vocabularies relate, whatever their names.
 */
export type TokenizerMatch = "same" | "different" | "unknown";

export type TokenizerRef = { source: string, };

export type Trainer = "megatron" | "gpt-neox" | "llmc" | "modded-nanogpt" | "build-nanogpt" | "olmo" | "olmo-core" | "nanotron" | "nanogpt";

/**
 * What is left out is the trainer's own default.
 */
export type TrainerOptions = { name: Trainer, microBatch: number | null, seqLen: number | null, worldSize: number | null,
/**
 * The folder of Megatron's index files.
 */
dataCache?: string, };

export type TrainerReport = { name: Trainer, microBatch: number, seqLen: number, worldSize: number,
/**
 * Micro-batches for each process in one pass over train. Null when samples cannot tell.
 */
stepsPerEpoch: number | null,
/**
 * Of train.
 */
unusedTokens: number | null, };

/**
 * A job that can be resumed.
 */
export type Unfinished = {
/**
 * What finishes it, with `resume` set.
 */
options: TokenizeOptions, documents: number, tokens: number, shards: number, };

export type UnfinishedExport = { source: OpenedAs,
/**
 * With `resume` set.
 */
options: Omit<ConvertOptions, "dataset">,
/**
 * For a cleaning, the choices that finish it.
 */
cleaning: Pick<CleanOptions, "format" | "drop" | "flagging"> | null, shards: number, tokens: number, };

export type UnfinishedMix = {
/**
 * What finishes it, with `resume` set.
 */
options: MixOptions, shards: number, tokens: number, };

export type ValidateOptions = { dataset: number,
/**
 * Headers and samples only.
 */
quick?: boolean, trainer?: TrainerOptions,
/**
 * By the names in `Validation.thresholds`.
 */
thresholds?: { [key in string]: number }, benchmarks?: BenchmarkFiles, };

export type Validation = { verdict: Verdict,
/**
 * The checks that were skipped for want of a tokenizer. While there are any, a verdict of `ok` proves little.
 */
unverified: string[],
/**
 * The widely used tokenizers that the ids look like and do not exceed, best first.
 */
tokenizerCandidates: Array<TokenizerCandidate>,
/**
 * Whether only headers and samples were read.
 */
sampled: boolean, findings: Array<Finding>, checks: Array<CheckResult>,
/**
 * One for each of the dataset's shards.
 */
verdicts: Array<Verdict>, thresholds: Array<Threshold>, trainer: TrainerReport | null,
/**
 * From the same pass over the data, with the 100 most frequent tokens.
 */
stats: Stats, };

export type ValueBin = { from: number,
/**
 * Exclusive, except in the last bin.
 */
to: number, count: number, };

/**
 * `rows` runs of `count` elements, the first at `at` and each `stride` after the last, in row-major order.
 */
export type ValueOptions = { dataset: number, shard: number, at: number, count: number, rows: number, stride: number, };

export type Verdict = "ok" | "warning" | "error";

export type VocabularyOptions = { dataset: number,
/**
 * Keeps the tokens that hold this text, in any case and also as tables draw it, and the one with this id.
 */
filter: string, kind: TokenKind | null,
/**
 * The first and the last id to keep.
 */
ids: [number, number] | null,
/**
 * Keeps only the ids that occur, or only those that never do.
 */
occurs: boolean | null, sort: VocabularySort, descending: boolean, offset: number,
/**
 * At most 65,536.
 */
limit: number, };

export type VocabularyPage = {
/**
 * The rows that pass the filters, on all pages.
 */
total: number,
/**
 * The tokens that the counts cover.
 */
tokens: number, partial: boolean, rows: Array<VocabularyRow>, };

export type VocabularyRow = { id: number,
/**
 * Null when the tokenizer lacks the id, or none is known.
 */
text: string | null,
/**
 * In hex, such as `20 74 68 65`.
 */
bytes: string | null, kind: TokenKind | null, count: number, };

export type VocabularySort = "id" | "count" | "text";

export type WrittenShard = { file: string, split: Split, tokens: number, documents: number,
/**
 * zlib's CRC-32 of the whole file, in hex. For an archive, it is that of the file the archive was made from.
 */
crc32: string,
/**
 * The files that its format keeps beside it.
 */
sidecars?: Array<WrittenSidecar>, };

export type WrittenSidecar = { file: string, bytes: number, crc32: string, };

export type Calls = {
  identify: { params: Paths; result: DropKind; partial: null };
  list_folder: { params: ListFolderOptions; result: FolderListing; partial: null };
  preview: { params: TokenizeOptions; result: Preview; partial: null };
  /** Streams warnings of what the rest of the job will bring. */
  tokenize: { params: TokenizeOptions; result: TokenizeReport; partial: Array<string> };
  /** One share of a job, into a hidden folder of the output. It streams what `tokenize` does. */
  tokenize_task: { params: TaskOptions; result: TaskReport; partial: Array<string> };
  /** Checks the inputs and the tokenizer once, so that the tasks do not all fail alike. */
  prepare_tasks: { params: PrepareOptions; result: ArrayStatus; partial: null };
  task_status: { params: OutFolder; result: ArrayStatus; partial: null };
  merge: { params: OutFolder; result: TokenizeReport; partial: null };
  /** The job that can be resumed in the first of these folders. */
  unfinished: { params: Paths; result: Unfinished | null; partial: null };
  unfinished_export: { params: Paths; result: UnfinishedExport | null; partial: null };
  unfinished_mix: { params: Paths; result: UnfinishedMix | null; partial: null };
  /** The options that append to the set in this folder, but for the inputs. */
  append_options: { params: OutFolder; result: TokenizeOptions; partial: null };
  open: { params: OpenOptions; result: DatasetInfo; partial: null };
  close: { params: DatasetRef; result: null; partial: null };
  /** Whether a file of it was added, removed or changed since it was opened. */
  changed: { params: DatasetRef; result: boolean; partial: null };
  /** The report of the job that tokenized it, from its manifest. */
  job_report: { params: DatasetRef; result: TokenizeReport | null; partial: null };
  /** At most 65,536 tokens; cut short at the end of the stream. */
  read: { params: ReadOptions; result: TokenWindow; partial: null };
  token: { params: Position; result: TokenFacts; partial: null };
  document: { params: DocumentOptions; result: DocumentPlace; partial: null };
  locate: { params: Position; result: DocumentPlace; partial: null };
  source: { params: Position; result: DocumentSource; partial: null };
  /** Scans the dataset, unless it has been scanned, now or in the cache. */
  stats: { params: StatsOptions; result: Stats; partial: null };
  /** What is known at this moment, from the cache or a scan under way. It reads no shard. */
  summary: { params: DatasetRef; result: Stats | null; partial: null };
  /** Of what `summary` covers. */
  distributions: { params: DatasetRef; result: Distributions | null; partial: null };
  /** With the counts that `summary` covers. */
  vocabulary: { params: VocabularyOptions; result: VocabularyPage; partial: null };
  search: { params: SearchOptions; result: SearchResult; partial: SearchResult };
  compare: { params: CompareOptions; result: Comparison; partial: null };
  /** Reads both sides. */
  compare_documents: { params: CompareOptions; result: DocumentComparison; partial: null };
  /** Loads it, which may download it. */
  tokenizer: { params: TokenizerRef; result: TokenizerInfo; partial: null };
  encode: { params: EncodeOptions; result: EncodedText; partial: null };
  open_text: { params: OpenTextOptions; result: TextInfo; partial: null };
  /** The tokens that start in at most 64 KiB of an open text, at once wherever that is. */
  read_text: { params: ReadTextOptions; result: TextWindow; partial: null };
  /** The tokens that start in at most 1 MiB of an open text, as lines. For going through it in order. */
  list_text: { params: ListTextOptions; result: TextListing; partial: null };
  close_text: { params: TextRef; result: null; partial: null };
  /** Always reads the data. `summary` follows its scan. */
  validate: { params: ValidateOptions; result: Validation; partial: Array<Finding> };
  pages: { params: PagesOptions; result: Residency; partial: null };
  warm: { params: DatasetRef; result: null; partial: null };
  evict: { params: DatasetRef; result: null; partial: null };
  /** Evicts the dataset's files. */
  replay: { params: ReplayOptions; result: Replay; partial: Replay };
  /** The loader and its cache, after any change that is asked for. */
  memory: { params: MemoryOptions; result: MemoryStatus; partial: null };
  /** At most 65,536, as text, since a number holds neither NaN nor every 64-bit integer. */
  values: { params: ValueOptions; result: Array<Array<string>>; partial: null };
  /** Reads all of one tensor. */
  measure: { params: ShardRef; result: TensorStats; partial: null };
  convert: { params: ConvertOptions; result: ConvertReport; partial: null };
  /** Reads all the data, unless these flags and this expression are the latest that were asked for. */
  documents: { params: ListDocuments; result: DocumentList; partial: null };
  document_text: { params: ReadDocument; result: DocumentText; partial: null };
  document_lines: { params: ReadDocumentLines; result: DocumentLines; partial: null };
  export_documents: { params: ExportDocuments; result: null; partial: null };
  /** What `clean` would remove. It writes nothing. */
  clean_plan: { params: CleanOptions; result: CleanPlan; partial: null };
  clean: { params: CleanOptions; result: CleanReport; partial: null };
  /** From headers alone. */
  mix_preview: { params: MixOptions; result: MixPreview; partial: null };
  /** What `mix` would write. It reads the sources. */
  mix_plan: { params: MixOptions; result: MixReport; partial: null };
  mix: { params: MixOptions; result: MixReport; partial: null };
  loaders: { params: NoOptions; result: Array<LoaderInfo>; partial: null };
  /** Whether any of these looks like a training log. */
  is_log: { params: Paths; result: boolean; partial: null };
  /** With no range, it reads the log again if that has changed. */
  training_log: { params: ReadLog; result: LogSummary; partial: null };
  /** Works out the run's order, unless it is the latest that was asked for. */
  step_info: { params: ReadBatch; result: StepInfo; partial: null };
  /** Also reads the rows, and those of a sample of ordinary steps. */
  batch: { params: ReadBatch; result: Batch; partial: null };
  batch_rows: { params: ReadBatchRows; result: Array<BatchRow>; partial: null };
  /** Goes through every step of the run. */
  document_reads: { params: FindReads; result: DocumentReads; partial: null };
};

export const SHARD_FORMAT_FACTS: Record<ShardFormat, { takesDtype: boolean }> = {
  "llmc": {"takesDtype":false},
  "automodel": {"takesDtype":false},
  "litgpt": {"takesDtype":false},
  "stream": {"takesDtype":false},
  "npy": {"takesDtype":false},
  "safetensors": {"takesDtype":false},
  "json-header": {"takesDtype":false},
  "raw": {"takesDtype":true},
  "megatron": {"takesDtype":false},
  "fairseq": {"takesDtype":false},
  "datatrove": {"takesDtype":true},
  "olmo": {"takesDtype":true},
  "parquet": {"takesDtype":false},
  "arrow": {"takesDtype":false},
  "mds": {"takesDtype":false},
  "litdata": {"takesDtype":false},
  "jsonl": {"takesDtype":false},
};

export const OUTPUT_FORMAT_WORDING: Record<OutputFormat, { title: string; use: string }> = {
  "llmc": {"title":"llm.c shards","use":"For llm.c and modded-nanogpt."},
  "raw": {"title":"Headerless .bin","use":"For nanoGPT."},
  "npy": {"title":"NumPy .npy","use":"For build-nanogpt, and numpy.load."},
  "megatron": {"title":"Megatron .bin and .idx","use":"For Megatron-LM, NeMo and GPT-NeoX."},
  "datatrove": {"title":"datatrove .ds","use":"For nanotron."},
  "safetensors": {"title":"safetensors","use":"For your own loader: one tensor, named tokens."},
};
