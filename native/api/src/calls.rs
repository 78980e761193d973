//! The table of calls. One line gives a call its dispatch and its TypeScript type.

use std::{path::PathBuf, sync::Arc};

use serde::Deserialize;
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode, Result},
    model::Finding,
    task::Task,
};
use building::{MixOptions, MixPreview, MixReport, UnfinishedMix};
use checks::{ValidateOptions, Validation};
use cleaning::{CleanOptions, CleanPlan, CleanReport, DocumentComparison, DocumentLines, DocumentList, DocumentText};
use dataset::{Dataset, DatasetInfo, DocumentSource, OpenOptions, SourceFinder, documents::DocumentPlace};
use explore::{
    CompareOptions, Comparison, Distributions, EncodeOptions, EncodedText, SearchOptions, SearchResult, Side,
    TokenFacts, VocabularyOptions, VocabularyPage,
    page_cache::{self, MemoryStatus, Replay, ReplayOptions, Residency},
};
use formats::tensor::{self, TensorStats, ValueOptions};
use loaders::LoaderInfo;
use scan::Stats;
use storage::{LoaderSettings, access, walk};
use tokenizer::{
    Tokenizer, TokenizerInfo,
    pieces::TokenWindow,
    text_file::{TextListing, TextWindow},
};
use training::{Batch, BatchRow, DocumentReads, StepInfo, log::LogSummary};
use write::{
    convert::{self, ConvertOptions, ConvertReport, UnfinishedExport},
    tasks::{self, ArrayOptions, ArrayStatus, TaskOptions, TaskReport},
    tokenize::{BatchSizes, Preview, TokenizeOptions, TokenizeReport, Unfinished},
};

use crate::{
    Engine,
    building_calls::{append_options, convert, mix, mix_plan, mix_preview, unfinished_mix},
    documents::{
        ExportDocuments, ListDocuments, ReadDocument, ReadDocumentLines, clean, clean_plan, compare_documents,
        document_lines, document_text, documents, export_documents,
    },
    identify::{self, DropKind},
    listing::{FolderListing, ListFolderOptions, list_folder},
    open_dataset::OpenDataset,
    text::{
        ListTextOptions, OpenTextOptions, ReadTextOptions, TextInfo, TextRef, close_text, list_text, open_text,
        read_text,
    },
    training_calls::{
        FindReads, NoOptions, ReadBatch, ReadBatchRows, ReadLog, batch, batch_rows, document_reads, is_log, loaders,
        step_info, training_log,
    },
    typescript::Declarations,
};

macro_rules! or_nothing {
    () => {
        ()
    };
    ($partial:ty) => {
        $partial
    };
}

macro_rules! calls {
    ($($(#[doc = $doc:literal])* $method:ident($params:ty) -> $result:ty $(, streams $partial:ty)?;)+) => {
        pub fn dispatch(engine: &Engine, method: &str, params: &str, task: &Task) -> Result<String> {
            let malformed = |cause: String| {
                Failure::new(FailureCode::BadOption, format!("Cannot {method}: {cause}."), "Check the values given.")
            };
            match method {
                $(stringify!($method) => {
                    let params: $params = serde_json::from_str(params).map_err(|error| malformed(error.to_string()))?;
                    let result: $result = $method(engine, params, task)?;
                    super::succeeded(&result)
                })+
                _ => Err(malformed("there is no such call".into())),
            }
        }

        pub fn declare(declarations: &mut Declarations) {
            $(declarations.call::<$params, $result, or_nothing!($($partial)?)>(stringify!($method), concat!($($doc),*));)+
        }
    };
}

calls! {
    identify(Paths) -> DropKind;
    list_folder(ListFolderOptions) -> FolderListing;
    preview(TokenizeOptions) -> Preview;
    /// Streams warnings of what the rest of the job will bring.
    tokenize(TokenizeOptions) -> TokenizeReport, streams Vec<String>;
    /// One share of a job, into a hidden folder of the output. It streams what `tokenize` does.
    tokenize_task(TaskOptions) -> TaskReport, streams Vec<String>;
    /// Checks the inputs and the tokenizer once, so that the tasks do not all fail alike.
    prepare_tasks(PrepareOptions) -> ArrayStatus;
    task_status(OutFolder) -> ArrayStatus;
    merge(OutFolder) -> TokenizeReport;
    /// The job that can be resumed in the first of these folders.
    unfinished(Paths) -> Option<Unfinished>;
    unfinished_export(Paths) -> Option<UnfinishedExport>;
    unfinished_mix(Paths) -> Option<UnfinishedMix>;
    /// The options that append to the set in this folder, but for the inputs.
    append_options(OutFolder) -> TokenizeOptions;
    open(OpenOptions) -> DatasetInfo;
    close(DatasetRef) -> ();
    /// Whether a file of it was added, removed or changed since it was opened.
    changed(DatasetRef) -> bool;
    /// The report of the job that tokenized it, from its manifest.
    job_report(DatasetRef) -> Option<TokenizeReport>;
    /// At most 65,536 tokens; cut short at the end of the stream.
    read(ReadTokensOptions) -> TokenWindow;
    token(Position) -> TokenFacts;
    document(DocumentOptions) -> DocumentPlace;
    locate(Position) -> DocumentPlace;
    source(Position) -> DocumentSource;
    /// Scans the dataset, unless it has been scanned, now or in the cache.
    stats(StatsOptions) -> Stats;
    /// What is known at this moment, from the cache or a scan under way. It reads no shard.
    summary(DatasetRef) -> Option<Stats>;
    /// Of what `summary` covers.
    distributions(DatasetRef) -> Option<Distributions>;
    /// With the counts that `summary` covers.
    vocabulary(VocabularyOptions) -> VocabularyPage;
    search(SearchOptions) -> SearchResult, streams SearchResult;
    compare(CompareOptions) -> Comparison;
    /// Reads both sides.
    compare_documents(CompareOptions) -> DocumentComparison;
    /// Loads it, which may download it.
    tokenizer(TokenizerRef) -> TokenizerInfo;
    encode(EncodeOptions) -> EncodedText;
    open_text(OpenTextOptions) -> TextInfo;
    /// The tokens that start in at most 64 KiB of an open text, at once wherever that is.
    read_text(ReadTextOptions) -> TextWindow;
    /// The tokens that start in at most 1 MiB of an open text, as lines. For going through it in order.
    list_text(ListTextOptions) -> TextListing;
    close_text(TextRef) -> ();
    /// Always reads the data. `summary` follows its scan.
    validate(ValidateOptions) -> Validation, streams Vec<Finding>;
    pages(PagesOptions) -> Residency;
    warm(DatasetRef) -> ();
    evict(DatasetRef) -> ();
    /// Evicts the dataset's files.
    replay(ReplayOptions) -> Replay, streams Replay;
    /// The loader and its cache, after any change that is asked for.
    memory(MemoryOptions) -> MemoryStatus;
    /// At most 65,536, as text, since a number holds neither NaN nor every 64-bit integer.
    values(ValueOptions) -> Vec<Vec<String>>;
    /// Reads all of one tensor.
    measure(ShardRef) -> TensorStats;
    convert(ConvertOptions) -> ConvertReport;
    /// Reads all the data, unless these flags and this expression are the latest that were asked for.
    documents(ListDocuments) -> DocumentList;
    document_text(ReadDocument) -> DocumentText;
    document_lines(ReadDocumentLines) -> DocumentLines;
    export_documents(ExportDocuments) -> ();
    /// What `clean` would remove. It writes nothing.
    clean_plan(CleanOptions) -> CleanPlan;
    clean(CleanOptions) -> CleanReport;
    /// From headers alone.
    mix_preview(MixOptions) -> MixPreview;
    /// What `mix` would write. It reads the sources.
    mix_plan(MixOptions) -> MixReport;
    mix(MixOptions) -> MixReport;
    loaders(NoOptions) -> Vec<LoaderInfo>;
    /// Whether any of these looks like a training log.
    is_log(Paths) -> bool;
    /// With no range, it reads the log again if that has changed.
    training_log(ReadLog) -> LogSummary;
    /// Works out the run's order, unless it is the latest that was asked for.
    step_info(ReadBatch) -> StepInfo;
    /// Also reads the rows, and those of a sample of ordinary steps.
    batch(ReadBatch) -> Batch;
    batch_rows(ReadBatchRows) -> Vec<BatchRow>;
    /// Goes through every step of the run.
    document_reads(FindReads) -> DocumentReads;
}

#[derive(Deserialize, TS)]
pub struct Paths {
    pub paths: Vec<PathBuf>,
}

fn identify(_: &Engine, Paths { paths }: Paths, task: &Task) -> Result<DropKind> {
    identify::identify(&paths, task)
}

fn preview(engine: &Engine, options: TokenizeOptions, task: &Task) -> Result<Preview> {
    write::tokenize::preview(&options, engine.tokenizer(&options.tokenizer).as_deref().map_err(Failure::clone), task)
}

fn tokenize(engine: &Engine, options: TokenizeOptions, task: &Task) -> Result<TokenizeReport> {
    write::tokenize::tokenize(&options, &*engine.tokenizer(&options.tokenizer)?, BatchSizes::default(), task)
}

fn tokenize_task(engine: &Engine, options: TaskOptions, task: &Task) -> Result<TaskReport> {
    tasks::tokenize_task(&options, &*tokenizer_of_tasks(engine, &options.array)?, BatchSizes::default(), task)
}

fn tokenizer_of_tasks(engine: &Engine, ArrayOptions { job, .. }: &ArrayOptions) -> Result<Arc<Tokenizer>> {
    tasks::recorded_tokenizer(job).map_or_else(|| engine.tokenizer(&job.tokenizer), |copy| Ok(copy.into()))
}

#[derive(Deserialize, TS)]
struct PrepareOptions {
    array: ArrayOptions,
    /// Whether to record the job in its folder. Otherwise nothing is written.
    claim: bool,
}

fn prepare_tasks(engine: &Engine, PrepareOptions { array, claim }: PrepareOptions, task: &Task) -> Result<ArrayStatus> {
    tasks::prepare(&array, &*tokenizer_of_tasks(engine, &array)?, claim, task)
}

#[derive(Deserialize, TS)]
pub struct OutFolder {
    pub out: PathBuf,
}

fn task_status(_: &Engine, OutFolder { out }: OutFolder, _: &Task) -> Result<ArrayStatus> {
    tasks::status(&out)
}

fn merge(engine: &Engine, OutFolder { out }: OutFolder, task: &Task) -> Result<TokenizeReport> {
    tasks::merge(&out, &|source| engine.tokenizer(source), task)
}

impl Paths {
    pub fn first_folder(&self) -> Option<PathBuf> {
        walk::absolute(self.paths.first()?).ok().filter(|path| access::is_dir(path))
    }
}

fn unfinished(_: &Engine, paths: Paths, _: &Task) -> Result<Option<Unfinished>> {
    paths.first_folder().map_or(Ok(None), |folder| write::tokenize::unfinished(&folder))
}

fn unfinished_export(_: &Engine, paths: Paths, _: &Task) -> Result<Option<UnfinishedExport>> {
    paths.first_folder().map_or(Ok(None), |folder| convert::unfinished(&folder))
}

fn open(engine: &Engine, options: OpenOptions, task: &Task) -> Result<DatasetInfo> {
    let dataset = Dataset::open(&options, &|source| engine.tokenizer(source), task)?;
    let opened = Arc::new(OpenDataset::new(dataset, options.cache.then(|| engine.cache.clone()), task)?);
    Ok(opened.dataset.info(engine.keep(opened.clone())))
}

#[derive(Deserialize, TS)]
struct DatasetRef {
    dataset: u32,
}

fn changed(engine: &Engine, DatasetRef { dataset }: DatasetRef, task: &Task) -> Result<bool> {
    engine.opened(dataset)?.has_changed(task)
}

fn job_report(engine: &Engine, DatasetRef { dataset }: DatasetRef, _: &Task) -> Result<Option<TokenizeReport>> {
    Ok(write::tokenize::of_finished(&engine.opened(dataset)?.dataset, &|source| engine.tokenizer(source)))
}

fn close(engine: &Engine, DatasetRef { dataset }: DatasetRef, _: &Task) -> Result<()> {
    engine.datasets.lock().unwrap().remove(&dataset);
    Ok(())
}

#[derive(Deserialize, TS)]
#[ts(rename = "ReadOptions")]
struct ReadTokensOptions {
    dataset: u32,
    at: u64,
    count: u64,
}

fn read(engine: &Engine, ReadTokensOptions { dataset, at, count }: ReadTokensOptions, _: &Task) -> Result<TokenWindow> {
    engine.opened(dataset)?.dataset.window(at, count)
}

#[derive(Deserialize, TS)]
struct DocumentOptions {
    dataset: u32,
    document: u64,
}

fn document(engine: &Engine, options: DocumentOptions, task: &Task) -> Result<DocumentPlace> {
    let opened = engine.opened(options.dataset)?;
    opened.dataset.document(options.document, &opened.scan_or_empty().positions, task)
}

#[derive(Deserialize, TS)]
struct Position {
    dataset: u32,
    at: u64,
}

fn token(engine: &Engine, Position { dataset, at }: Position, _: &Task) -> Result<TokenFacts> {
    let opened = engine.opened(dataset)?;
    explore::token_facts(&opened.dataset, &opened.scan_or_empty(), at)
}

fn source(engine: &Engine, Position { dataset, at }: Position, _: &Task) -> Result<DocumentSource> {
    SourceFinder::new(&engine.opened(dataset)?.dataset).source_at(at)
}

fn locate(engine: &Engine, Position { dataset, at }: Position, task: &Task) -> Result<DocumentPlace> {
    let opened = engine.opened(dataset)?;
    opened.dataset.document_at(at, &opened.scan_or_empty().positions, task)
}

#[derive(Deserialize, TS)]
struct StatsOptions {
    dataset: u32,
    top: usize,
}

fn stats(engine: &Engine, StatsOptions { dataset, top }: StatsOptions, task: &Task) -> Result<Stats> {
    let opened = engine.opened(dataset)?;
    Ok(opened.full_scan(task)?.stats(&opened.dataset, top))
}

fn summary(engine: &Engine, DatasetRef { dataset }: DatasetRef, _: &Task) -> Result<Option<Stats>> {
    let opened = engine.opened(dataset)?;
    let dataset = &opened.dataset;
    Ok(opened.latest_scan().map(|scan| scan.stats(dataset, scan::DEFAULT_TOP_TOKENS)))
}

fn distributions(engine: &Engine, DatasetRef { dataset }: DatasetRef, _: &Task) -> Result<Option<Distributions>> {
    let opened = engine.opened(dataset)?;
    let dataset = &opened.dataset;
    Ok(opened.latest_scan().map(|scan| Distributions::of(dataset, &scan)))
}

fn vocabulary(engine: &Engine, options: VocabularyOptions, _: &Task) -> Result<VocabularyPage> {
    let opened = engine.opened(options.dataset)?;
    Ok(explore::vocabulary_page(&opened.dataset, &opened.scan_or_empty(), &options))
}

fn search(engine: &Engine, options: SearchOptions, task: &Task) -> Result<SearchResult> {
    explore::search(&engine.opened(options.dataset)?.dataset, &options, task)
}

fn compare(engine: &Engine, CompareOptions { a, b, top }: CompareOptions, task: &Task) -> Result<Comparison> {
    let (first, second) = (engine.opened(a.dataset)?, engine.opened(b.dataset)?);
    let a = Side { dataset: &first.dataset, scan: &first.scan_or_empty(), shards: &a.shards };
    explore::compare(a, Side { dataset: &second.dataset, scan: &second.scan_or_empty(), shards: &b.shards }, top, task)
}

#[derive(Deserialize, TS)]
struct TokenizerRef {
    source: String,
}

fn tokenizer(engine: &Engine, TokenizerRef { source }: TokenizerRef, _: &Task) -> Result<TokenizerInfo> {
    Ok(engine.tokenizer(&source)?.info())
}

fn encode(engine: &Engine, options: EncodeOptions, _: &Task) -> Result<EncodedText> {
    explore::encode_text(&*engine.tokenizer(&options.tokenizer)?, &options)
}

fn validate(engine: &Engine, options: ValidateOptions, task: &Task) -> Result<Validation> {
    let opened = engine.opened(options.dataset)?;
    checks::validate(&opened.dataset, &options, &|scan| opened.store_scan(scan), task)
}

#[derive(Deserialize, TS)]
struct PagesOptions {
    dataset: u32,
    /// Also the resident share of each of up to so many parts of every file.
    #[ts(optional)]
    heat: Option<u64>,
}

fn pages(engine: &Engine, PagesOptions { dataset, heat }: PagesOptions, task: &Task) -> Result<Residency> {
    page_cache::measure(&engine.opened(dataset)?.dataset, heat, task)
}

fn warm(engine: &Engine, DatasetRef { dataset }: DatasetRef, task: &Task) -> Result<()> {
    page_cache::warm(&engine.opened(dataset)?.dataset, task)
}

fn evict(engine: &Engine, DatasetRef { dataset }: DatasetRef, task: &Task) -> Result<()> {
    page_cache::evict(&engine.opened(dataset)?.dataset, task)
}

fn replay(engine: &Engine, options: ReplayOptions, task: &Task) -> Result<Replay> {
    page_cache::replay(&engine.opened(options.dataset)?.dataset, &options, task)
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
struct MemoryOptions {
    dataset: u32,
    settings: Option<LoaderSettings>,
    clear_cache: Option<bool>,
    reset_counters: Option<bool>,
}

fn memory(engine: &Engine, options: MemoryOptions, _: &Task) -> Result<MemoryStatus> {
    let opened = engine.opened(options.dataset)?;
    let dataset = &opened.dataset;
    options.settings.into_iter().try_for_each(|settings| dataset.loader.configure(settings))?;
    if options.clear_cache == Some(true) {
        dataset.loader.cache.clear();
    }
    if options.reset_counters == Some(true) {
        dataset.loader.reset_counters();
    }
    Ok(page_cache::status(dataset))
}

fn values(engine: &Engine, options: ValueOptions, _: &Task) -> Result<Vec<Vec<String>>> {
    tensor::values(&engine.opened(options.dataset)?.dataset.shard(options.shard)?.tensor()?, &options)
}

#[derive(Deserialize, TS)]
struct ShardRef {
    dataset: u32,
    shard: usize,
}

fn measure(engine: &Engine, ShardRef { dataset, shard }: ShardRef, task: &Task) -> Result<TensorStats> {
    let opened = engine.opened(dataset)?;
    let dataset = &opened.dataset;
    tensor::summarize(&dataset.shard(shard)?.tensor()?, dataset.threads, task)
}
