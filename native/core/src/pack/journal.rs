//! What an unfinished job has made durable: one JSON entry a line, in the folder's marker. This is a stored format.
//! A crash can tear only the last line, which is then disregarded.

use std::{
    io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{
    TokenizeOptions, UNFINISHED_MARKER,
    conversion::{Conversion, ConversionHeader, Converted},
    ledger::SavedLedger,
    manifest::WrittenShard,
    plan::Plan,
    shuffle::SavedSpool,
    writer::SavedPacker,
};
use crate::{
    access,
    corpus::Position,
    failure::{Failure, FailureCode, Result},
};

/// Version 2 added conversions, and the format, which a reader of version 1 would take for llm.c's.
pub const VERSION: u32 = 2;
pub const START_AGAIN: &str = "Pass --overwrite in place of --resume to start again.";

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Entry {
    Job(Box<Header>),
    Checkpoint(Box<Checkpoint>),
    Conversion(Box<ConversionHeader>),
    Converted(Box<Converted>),
    /// The earlier output has been removed.
    Cleared,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    pub format_version: u32,
    pub plan: Plan,
    /// As they were given, so that the window can offer to resume.
    pub paths: Vec<PathBuf>,
    pub tokenizer_source: String,
    pub replaces: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Closed {
    pub partial: usize,
    /// The partial file of each of the shard's sidecars.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sidecars: Vec<usize>,
    pub shard: WrittenShard,
}

impl Closed {
    /// Each partial file with the name that it is to get, the tokens last.
    pub fn files(&self) -> impl Iterator<Item = (usize, &String)> {
        let sidecars = self.sidecars.iter().copied().zip(self.shard.sidecars.iter().map(|sidecar| &sidecar.file));
        sidecars.chain([(self.partial, &self.shard.file)])
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    pub position: Position,
    /// The shards closed since the checkpoint before.
    pub closed: Vec<Closed>,
    pub packer: SavedPacker,
    pub ledger: SavedLedger,
    pub spool: Option<SavedSpool>,
    /// The highest number of a partial file.
    pub partials: usize,
    /// Whether only names and the manifest are left to write.
    pub done: bool,
}

pub struct Journal {
    pub header: Header,
    pub checkpoint: Checkpoint,
    /// Of all checkpoints.
    pub closed: Vec<Closed>,
    pub cleared: bool,
    /// The length of its whole lines.
    pub bytes: u64,
}

pub fn lost(path: &Path) -> Failure {
    Failure::at(
        FailureCode::CannotResume,
        path,
        "this part of the unfinished job is missing or cut short.",
        START_AGAIN,
    )
}

pub(super) fn damaged(path: &Path) -> Failure {
    Failure::at(FailureCode::CannotResume, path, "the record of the unfinished job is damaged.", START_AGAIN)
}

pub fn other_job(folder: &Path, difference: &str) -> Failure {
    let (cause, hint) = (
        format!("this is not the job that began here: {difference}."),
        format!("Give the same inputs and options as before. {START_AGAIN}"),
    );
    Failure::at(FailureCode::CannotResume, folder, cause, hint)
}

pub(super) fn is_resumable(folder: &Path) -> Result<bool> {
    Ok(Journal::read(folder)?.is_some() || Conversion::read(folder)?.is_some())
}

pub fn with_resume_hint(failure: Failure, out: &Path) -> Failure {
    let hint = match failure.code {
        FailureCode::Cancelled => "Run it again with --resume to go on from where it stopped.",
        FailureCode::Unwritable => "Make room on the drive, then run it again with --resume to keep what is written.",
        _ => return failure,
    };
    if matches!(is_resumable(out), Ok(true)) { Failure { hint: hint.into(), ..failure } } else { failure }
}

/// With the length of their lines.
pub(super) fn entries(path: &Path) -> Result<(Vec<Entry>, u64)> {
    let text = match access::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => vec![],
        read => read.map_err(|error| Failure::reading(path, &error))?,
    };
    let lines: Vec<_> = text.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n")).collect();
    let first = lines.first().and_then(|line| serde_json::from_slice::<serde_json::Value>(line).ok());
    let version = first.and_then(|first| first.as_object()?.values().next()?["formatVersion"].as_u64());
    if version.is_some_and(|version| version > VERSION.into()) {
        return Err(Failure::at(FailureCode::CannotResume, path, "a newer Shardscope began this job.", START_AGAIN));
    }
    let (mut entries, mut bytes) = (Vec::new(), 0);
    for (index, line) in lines.iter().enumerate() {
        match serde_json::from_slice(line) {
            Ok(entry) => entries.push(entry),
            Err(_) if index + 1 == lines.len() => break,
            Err(_) => return Err(damaged(path)),
        }
        bytes += line.len() as u64;
    }
    Ok((entries, bytes))
}

/// These names are written to and deleted. They must not lead out of the folder.
pub(super) fn expect_file_names<'a>(path: &Path, mut names: impl Iterator<Item = &'a String>) -> Result<()> {
    if names.all(|name| Path::new(name).file_name() == Some(name.as_ref())) { Ok(()) } else { Err(damaged(path)) }
}

impl Journal {
    /// `None` when no checkpoint was reached.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(UNFINISHED_MARKER);
        let (entries, bytes) = entries(&path)?;
        let (mut header, mut last, mut closed, mut cleared) = (None, None, Vec::new(), false);
        for entry in entries {
            match entry {
                Entry::Job(job) => header = Some(*job),
                Entry::Checkpoint(checkpoint) => closed.extend(last.insert(*checkpoint).closed.iter().cloned()),
                Entry::Cleared => cleared = true,
                Entry::Conversion(_) | Entry::Converted(_) => return Ok(None),
            }
        }
        let Some((header, checkpoint)) = header.zip(last) else { return Ok(None) };
        let shards = closed.iter().flat_map(|closed: &Closed| closed.shard.files());
        expect_file_names(&path, header.replaces.iter().chain(shards))?;
        Ok(Some(Self { header, checkpoint, closed, cleared, bytes }))
    }
}

/// A job that can be resumed.
#[derive(Debug, Serialize, TS)]
pub struct Unfinished {
    /// What finishes it, with `resume` set.
    pub options: TokenizeOptions,
    pub documents: u64,
    pub tokens: u64,
    pub shards: usize,
}

pub fn unfinished(folder: &Path) -> Result<Option<Unfinished>> {
    Ok(Journal::read(folder)?.map(|Journal { header, checkpoint, closed, .. }| {
        let recorded = header.plan.options;
        let options = TokenizeOptions {
            inputs: header.paths,
            out: folder.into(),
            name: recorded.name,
            format: header.plan.format,
            tokenizer: header.tokenizer_source,
            separator: Some(header.plan.separator.id.to_string()),
            input_format: recorded.input_format,
            encoding: recorded.encoding,
            text_field: recorded.text_field,
            split: recorded.split,
            split_on: recorded.split_on,
            special_text: recorded.special_text,
            on_bad_record: recorded.on_bad_record,
            shuffle: recorded.shuffle,
            shard_tokens: recorded.shard_tokens,
            val_every: recorded.val_every,
            overwrite: false,
            resume: true,
            threads: None,
        };
        let tally = checkpoint.ledger.tally;
        Unfinished { options, documents: tally.documents, tokens: tally.tokens, shards: closed.len() }
    }))
}
