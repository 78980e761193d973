//! Writes a dataset again in another format, with the same care through a crash as tokenizing. Every token and
//! document is kept, or nothing is written.

mod archive;
mod cuts;
mod describe;
mod documents;
mod job;
mod shards;
mod source;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use describe::ConvertReport;

use self::{archive::Archived, shards::Shards, source::Reader};
use crate::{
    access,
    checks::{self, Severity},
    dataset::{Dataset, Folder},
    failure::{Failure, FailureCode, Result},
    formats::Dtype,
    pack::{self, OutputFormat},
    stream::{Preset, StreamSettings},
    task::{Phase, Task},
    walk,
};

/// Each file that is being written gets at least this share of the preset's memory. It needs a tenth of that.
const LEAST_BYTES_A_WORKER: u64 = 64 << 20;
/// The presets' buffers are for streams. Shards pass a document at a time, and few should be cut by a buffer's end.
const SHARD_BUFFER_BYTES: usize = 256 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum ConvertFormat {
    Stream,
    /// The file that a stream was made from, whatever its format.
    Original,
    #[serde(untagged)]
    Shards(OutputFormat),
}

#[derive(Debug, Clone, Deserialize, TS)]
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
    #[serde(default)]
    pub resume: bool,
}

/// What is to be written, in order.
enum Targets<'a> {
    Archive(Vec<Archived<'a>>),
    Shards(Shards),
}

impl Targets<'_> {
    fn files(&self) -> Vec<Vec<String>> {
        match self {
            Self::Archive(files) => files.iter().map(Archived::files).collect(),
            Self::Shards(it) => it.names.iter().map(|(name, _)| it.style.format.files_with(name.clone())).collect(),
        }
    }
}

pub fn convert(dataset: &Dataset, options: &ConvertOptions, task: &Task) -> Result<ConvertReport> {
    expect_whole(dataset)?;
    options.check()?;
    let (out, preset) = (output_path(dataset, &options.out)?, options.preset.settings());
    let most_files = if options.shard_tokens.is_some() { usize::MAX } else { dataset.shards.len() };
    let workers = dataset.threads.min(most_files).min((preset.memory_bytes / LEAST_BYTES_A_WORKER) as usize);
    let is_stream = options.format == ConvertFormat::Stream;
    let settings = StreamSettings {
        compress: is_stream && (options.compress || preset.compress),
        memory_bytes: preset.memory_bytes / workers as u64,
        buffer_bytes: if is_stream { preset.buffer_bytes } else { SHARD_BUFFER_BYTES },
        ..preset
    };
    let reader = Reader { dataset, settings: &settings, task };
    task.enter(Phase::Converting);
    let targets = match options.format {
        ConvertFormat::Shards(format) if !restores(dataset, format, options) => {
            Targets::Shards(Shards::plan(reader, format, describe::tokenizer_name(dataset), options)?)
        }
        _ => Targets::Archive(dataset.shards.iter().map(|it| Archived::of(it, !is_stream)).collect::<Result<_>>()?),
    };
    expect_distinct(&targets.files())?;
    job::Job { reader, targets: &targets, options, workers }.run(&out)
}

impl ConvertOptions {
    fn changes_shards(&self) -> Option<&'static str> {
        let flags = [
            (self.out_dtype.is_some(), "--out-dtype"),
            (self.shard_tokens.is_some(), "--shard-tokens"),
            (self.add_separators, "--add-separators"),
        ];
        flags.into_iter().find_map(|(is_given, flag)| is_given.then_some(flag))
    }

    fn check(&self) -> Result<()> {
        let bad = |message: &str, hint: String| Err(Failure::new(FailureCode::BadOption, message, hint));
        match (self.format, self.changes_shards()) {
            (format, _) if self.compress && format != ConvertFormat::Stream => {
                bad("Only a stream can be compressed.", "Leave out --compress.".into())
            }
            (ConvertFormat::Stream | ConvertFormat::Original, Some(flag)) => {
                bad("Archiving and restoring change nothing in a file.", format!("Leave out {flag}."))
            }
            _ if self.shard_tokens == Some(0) => bad("A shard cannot hold 0 tokens.", "Raise --shard-tokens.".into()),
            _ => Ok(()),
        }
    }
}

/// Streams that were made from the format that is asked for give their originals back.
fn restores(dataset: &Dataset, format: OutputFormat, options: &ConvertOptions) -> bool {
    let origins = dataset.shards.iter().map(|shard| shard.contents.origin.as_ref().map(|origin| origin.format));
    options.changes_shards().is_none() && origins.into_iter().all(|origin| origin == Some(format.convention().format))
}

/// The folder, when the dataset is all of one.
fn whole_folder(dataset: &Dataset) -> Option<&Folder> {
    if let [folder @ Folder { whole: true, .. }] = &dataset.folders[..] { Some(folder) } else { None }
}

/// The folders of a set are folded into its names, and text from a header must not lead out of the folder.
fn flat(name: &str) -> String {
    name.replace(['/', '\\', '\0'], "_")
}

/// A new manifest would vouch for what is left of damaged data.
fn expect_whole(dataset: &Dataset) -> Result<()> {
    match checks::from_headers(dataset).listed().into_iter().find(|it| it.severity == Severity::Error) {
        Some(finding) => {
            let message = format!("{}: {} Nothing was converted.", finding.file.unwrap_or_default(), finding.message);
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
        return Err(Failure::new(FailureCode::BadOption, "There is no output folder.", "Choose one with --out."));
    }
    let (out, real) = (walk::absolute(out)?, |path: &Path| access::canonicalize(path).ok());
    // A shard may be a link to a file in there.
    let linked = dataset.shards.iter().filter_map(|shard| Some(real(&shard.path)?.parent()?.to_owned()));
    let mut inputs = dataset.folders.iter().filter_map(|folder| real(&folder.path)).chain(linked);
    if real(&out).is_some_and(|out| inputs.any(|folder| folder == out)) {
        let cause = "holds the files to convert, and inputs are never changed.";
        return Err(Failure::at(FailureCode::BadOption, &out, cause, "Choose another output folder."));
    }
    Ok(out)
}

fn expect_distinct(files: &[Vec<String>]) -> Result<()> {
    let mut names = HashSet::new();
    files.iter().flatten().find(|&name| !names.insert(name) || pack::is_sidecar(name)).map_or(Ok(()), |name| {
        let message = format!("Two files would both be written as {name}.");
        Err(Failure::new(FailureCode::BadOption, message, "Convert them to separate folders."))
    })
}
