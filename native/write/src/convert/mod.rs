//! Rewrites a dataset in another format, as crash-safely as tokenizing. It keeps every token and document that no
//! filter drops, or fails without writing anything.

mod archive;
mod copier;
mod cuts;
mod describe;
mod job;
mod labels;
mod masks;
mod plan;
mod records;
mod shards;
mod source;
mod unfinished;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode, Result},
    model::{Dtype, Severity},
    task::{Phase, Task},
    text::{Opt, Text, text},
};
use dataset::{Dataset, Folder, LoadTokenizer};
use formats::archive::{ArchiveSettings, Preset};
use storage::{access, walk};

use self::{archive::ArchiveTarget, shards::Shards, source::SourceReader};
use crate::{Filter, OutputFormat};

pub use copier::max_safe_id;
pub use describe::{ConvertReport, tokenizer_name, tokenizer_record};
pub(crate) use plan::ConvertPlan;
pub use plan::input_checksum;
pub use records::{Append, RecordFiles, WriteRecords};
pub use source::ensure_intact;
pub use unfinished::{ConvertRequest, UnfinishedExport, unfinished};

/// Each worker gets at least this much of the preset's memory, ten times what it needs.
const MIN_BYTES_PER_WORKER: u64 = 64 << 20;
/// The presets' buffer sizes are meant for archives. Shards are copied a document at a time, so the buffer should
/// rarely split one.
const SHARD_BUFFER_BYTES: usize = 512 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum ConvertFormat {
    Stream,
    /// The file that an archive was made from, whatever its format.
    Original,
    #[serde(untagged)]
    Shards(OutputFormat),
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ConvertOptions {
    pub dataset: u32,
    pub out: PathBuf,
    pub format: ConvertFormat,
    pub compress: bool,
    pub preset: Preset,
    pub overwrite: bool,
    /// Null for what the format's makers choose.
    pub out_dtype: Option<Dtype>,
    /// Null for a shard of each file.
    pub shard_tokens: Option<u64>,
    #[serde(default)]
    pub add_separators: bool,
    /// A tokenizer with which to encode the text again.
    #[serde(default)]
    pub retokenize: Option<String>,
    #[serde(default)]
    pub resume: bool,
}

/// What is to be written, in order.
enum Targets<'a> {
    Archive(Vec<ArchiveTarget<'a>>),
    Shards(Shards<'a>),
}

impl Targets<'_> {
    fn files(&self) -> Vec<Vec<String>> {
        match self {
            Self::Archive(files) => files.iter().map(ArchiveTarget::files).collect(),
            Self::Shards(shards) => shards.files(),
        }
    }
}

/// `filter` gets each document's position in the dataset. Only shards of a trainer's format can be filtered.
pub fn convert(
    dataset: &Dataset,
    options: &ConvertOptions,
    filter: Option<Filter>,
    load: LoadTokenizer,
    task: &Task,
) -> Result<ConvertReport> {
    convert_with_records(dataset, options, filter, None, load, task)
}

/// Fails as a filtered conversion would before it has read a token, for a job that has long work to do first.
pub fn ensure_convertible(dataset: &Dataset, out: &Path, format: OutputFormat, load: LoadTokenizer) -> Result<()> {
    labels::ensure_true(dataset, false, load)?;
    shards::ensure_place_for_masks(dataset, format)?;
    ensure_undamaged(dataset).and_then(|()| ensure_outside(dataset, out))
}

/// Fails unless a new set in `out` may be made of the dataset's documents. Returns any doubt about its tokenizer.
pub fn ensure_fit_source(dataset: &Dataset, out: &Path, load: LoadTokenizer) -> Result<Option<Text>> {
    ensure_undamaged(dataset)?;
    dataset.shards.iter().try_for_each(shards::ensure_ids)?;
    ensure_outside(dataset, out)?;
    labels::ensure_true(dataset, false, load)
}

/// With `records`, the source's own records are not copied.
pub fn convert_with_records(
    dataset: &Dataset,
    options: &ConvertOptions,
    filter: Option<Filter>,
    records: Option<WriteRecords>,
    load: LoadTokenizer,
    task: &Task,
) -> Result<ConvertReport> {
    let doubt = labels::ensure_true(dataset, !matches!(options.format, ConvertFormat::Shards(_)), load)?;
    ensure_undamaged(dataset)?;
    options.check()?;
    let (out, preset) = (output_path(dataset, &options.out)?, options.preset.settings());
    let max_files = if options.shard_tokens.is_some() { usize::MAX } else { dataset.shards.len() };
    let workers = dataset.threads.min(max_files).min((preset.memory_bytes / MIN_BYTES_PER_WORKER) as usize);
    let is_archive = options.format == ConvertFormat::Stream;
    let settings = ArchiveSettings {
        compress: is_archive && (options.compress || preset.compress),
        memory_bytes: preset.memory_bytes / workers as u64,
        buffer_bytes: if is_archive { preset.buffer_bytes } else { SHARD_BUFFER_BYTES },
        ..preset
    };
    let reader = SourceReader { dataset, settings: &settings, task };
    task.enter(Phase::Converting);
    let targets = match options.format {
        ConvertFormat::Shards(format) if filter.is_some() || !restores(dataset, format, options) => {
            Targets::Shards(Shards::plan(reader, format, describe::tokenizer_name(dataset), options, filter)?)
        }
        _ if filter.is_some() => {
            return Err(Failure::new(
                FailureCode::BadOption,
                "An archive keeps every document.",
                "Write shards instead.",
            ));
        }
        _ => {
            Targets::Archive(dataset.shards.iter().map(|it| ArchiveTarget::of(it, !is_archive)).collect::<Result<_>>()?)
        }
    };
    ensure_distinct(&targets.files())?;
    let plan = ConvertPlan::new(reader, options, filter);
    let cleaning = filter.and_then(|filter| filter.request);
    let mut report =
        job::Conversion { reader, targets: &targets, plan: &plan, options, cleaning, workers }.run(&out, records)?;
    report.notes.extend(doubt);
    Ok(report)
}

impl ConvertOptions {
    fn changes_shards(&self) -> Option<Opt> {
        let options = [
            (self.out_dtype.is_some(), Opt::OutDtype),
            (self.shard_tokens.is_some(), Opt::ShardTokens),
            (self.add_separators, Opt::AddSeparators),
        ];
        options.into_iter().find_map(|(is_given, option)| is_given.then_some(option))
    }

    fn check(&self) -> Result<()> {
        let bad = |message: &str, hint: Text| Err(Failure::new(FailureCode::BadOption, message, hint));
        match (self.format, self.changes_shards()) {
            (format, _) if self.compress && format != ConvertFormat::Stream => {
                bad("Only a stream can be compressed.", text!("Leave out {}.", Opt::Compress))
            }
            (ConvertFormat::Stream | ConvertFormat::Original, Some(option)) => {
                bad("Archiving and restoring change nothing in a file.", text!("Leave out {}.", option))
            }
            _ if self.shard_tokens == Some(0) => {
                bad("A shard cannot hold 0 tokens.", text!("Raise {}.", Opt::ShardTokens))
            }
            _ => Ok(()),
        }
    }
}

/// Whether to restore the original files: all shards are archives of the requested format, and no option changes them.
fn restores(dataset: &Dataset, format: OutputFormat, options: &ConvertOptions) -> bool {
    let origins = dataset.shards.iter().map(|shard| shard.contents.origin.as_ref().map(|origin| origin.format));
    options.changes_shards().is_none() && origins.into_iter().all(|origin| origin == Some(format.convention().format))
}

/// The dataset's folder, if the dataset is exactly one whole folder.
fn whole_folder(dataset: &Dataset) -> Option<&Folder> {
    if let [folder @ Folder { whole: true, .. }] = &dataset.folders[..] { Some(folder) } else { None }
}

/// Replaces path separators, so that subfolders become part of the name and text from a header cannot escape the output
/// folder.
fn flatten_name(name: &str) -> String {
    name.replace(['/', '\\', '\0'], "_")
}

/// Refuses damaged data, which a new manifest would make look intact.
fn ensure_undamaged(dataset: &Dataset) -> Result<()> {
    match dataset.header_findings().into_iter().find(|it| it.severity == Severity::Error) {
        Some(finding) => {
            let message = text!("{}: {} Nothing was written.", finding.file.unwrap_or_default(), finding.message);
            Err(Failure::new(FailureCode::DamagedInput, message, finding.hint))
        }
        None if dataset.shards.is_empty() => {
            Err(Failure::new(FailureCode::EmptyInput, "There is no shard to convert.", "Give shards or their folder."))
        }
        None => Ok(()),
    }
}

fn output_path(dataset: &Dataset, out: &Path) -> Result<PathBuf> {
    if out.as_os_str().is_empty() {
        return Err(Failure::new(
            FailureCode::BadOption,
            "There is no output folder.",
            text!("Choose one with {}.", Opt::Out),
        ));
    }
    let (out, real) = (walk::absolute(out)?, |path: &Path| access::canonicalize(path).ok());
    // A shard may be a symbolic link to a file in the output folder.
    let linked = dataset.shards.iter().filter_map(|shard| Some(real(&shard.path)?.parent()?.to_owned()));
    let mut inputs = dataset.folders.iter().filter_map(|folder| real(&folder.path)).chain(linked);
    if real(&out).is_some_and(|out| inputs.any(|folder| folder == out)) {
        let cause = "holds the files that the job reads, and inputs are never changed.";
        return Err(Failure::at(FailureCode::BadOption, &out, cause, "Choose another output folder."));
    }
    Ok(out)
}

/// A folder is read with those inside it, so a set that is written there would join its own source.
fn ensure_outside(dataset: &Dataset, out: &Path) -> Result<()> {
    let out = output_path(dataset, out)?;
    let existing = out.ancestors().find_map(|folder| access::canonicalize(folder).ok());
    let holds_it = |input: &&PathBuf| {
        access::canonicalize(input).is_ok_and(|input| existing.as_ref().is_some_and(|it| it.starts_with(input)))
    };
    dataset.opened_as.paths.iter().find(holds_it).map_or(Ok(()), |input| {
        let cause = format!("is inside {}, whose shards would then include the new ones.", input.display());
        Err(Failure::at(FailureCode::BadOption, &out, cause, "Choose a folder beside it."))
    })
}

fn ensure_distinct(files: &[Vec<String>]) -> Result<()> {
    let mut names = HashSet::new();
    files.iter().flatten().find(|&name| !names.insert(name) || manifest::is_own_file(name)).map_or(Ok(()), |name| {
        let message = format!("Two files would both be written as {name}.");
        Err(Failure::new(FailureCode::BadOption, message, "Convert them to separate folders."))
    })
}
