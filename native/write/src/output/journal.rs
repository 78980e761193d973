//! The journal of an unfinished job: one JSON entry per line, in the folder's marker file. This is a stored format.
//! Each line ends with the CRC-32 of its entry. A crash can tear only the last line, which is then ignored.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use base::{
    failure::{Failure, FailureCode, Result},
    text::{Opt, text},
};
use manifest::{UNFINISHED_MARKER, WrittenShard, is_file_name};
use storage::access;

use super::{folder::busy, lock, old_journals};
use crate::plan::start_again;

/// For versions 1 and 2, see [`old_journals`].
pub const VERSION: u32 = 3;
const CHECKSUM_KEY: &str = r#","crc32":""#;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum JournalEntry {
    /// Older releases look for the version under a line's first key in sorted order, so this sorts before `crc32`.
    Begin(JournalHeader),
    Checkpoint(Checkpoint),
    /// The earlier output has been removed.
    Cleared {},
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JournalHeader {
    pub format_version: u32,
    /// The [`crate::plan::Plan::KIND`] of `plan`.
    pub kind: String,
    pub plan: Value,
    /// What is needed besides the plan to restart the job, so that the window can offer to resume it.
    pub request: Value,
    /// The files of earlier output that this job replaces.
    pub replaces: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The shards closed since the checkpoint before.
    pub closed: Vec<ClosedShard>,
    /// The highest number of a partial file.
    pub partials: usize,
    /// The plan's `State`.
    pub state: Value,
}

/// A shard that is complete and synced, under its partial names.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ClosedShard {
    pub partial: usize,
    /// The size of the file that holds the tokens.
    pub bytes: u64,
    /// The partial file of each of the shard's sidecars.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sidecars: Vec<usize>,
    pub shard: WrittenShard,
}

impl ClosedShard {
    /// Each partial file with the name that it is to get, the tokens last.
    pub fn files(&self) -> impl Iterator<Item = (usize, &String)> {
        let sidecars = self.sidecars.iter().copied().zip(self.shard.sidecars.iter().map(|sidecar| &sidecar.file));
        sidecars.chain([(self.partial, &self.shard.file)])
    }
}

impl JournalEntry {
    pub fn to_line(&self) -> Result<String> {
        let json = serde_json::to_string(self).map_err(Failure::internal)?;
        let open = &json[..json.len() - 1];
        Ok(format!("{open}{CHECKSUM_KEY}{}\"}}\n", manifest::hex(crc32fast::hash(open.as_bytes()))))
    }

    fn from_line(line: &[u8]) -> Option<Self> {
        let (open, checksum) = str::from_utf8(line).ok()?.strip_suffix("\"}\n")?.rsplit_once(CHECKSUM_KEY)?;
        (checksum == manifest::hex(crc32fast::hash(open.as_bytes())))
            .then(|| serde_json::from_str(&format!("{open}}}")).ok())?
    }
}

#[derive(Clone)]
pub struct Journal {
    pub header: JournalHeader,
    /// The closed shards of all checkpoints.
    pub closed: Vec<ClosedShard>,
    /// `partials` and `state` come from the last checkpoint.
    pub partials: usize,
    pub state: Value,
    pub cleared: bool,
    /// The length of the journal without any torn last line.
    pub bytes: u64,
}

impl Journal {
    /// `None` when no checkpoint was reached.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(UNFINISHED_MARKER);
        match access::open(&path) {
            Ok(marker) => Self::read_from(&marker, folder),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Failure::reading(&path, &error)),
        }
    }

    /// `marker` has just been opened.
    pub(super) fn read_from(marker: &File, folder: &Path) -> Result<Option<Self>> {
        let (path, mut text) = (folder.join(UNFINISHED_MARKER), Vec::new());
        // An empty marker is not read at all, since this process may hold a mandatory lock on it.
        match marker.metadata().and_then(|metadata| marker.take(metadata.len()).read_to_end(&mut text)) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied && lock::is_held(&path) => {
                return Err(busy(folder));
            }
            read => read.map_err(|error| Failure::reading(&path, &error))?,
        };
        let (entries, bytes) = read_entries(&text, &path)?;
        let (mut header, mut last, mut closed, mut cleared) = (None, None, Vec::new(), false);
        for entry in entries {
            match entry {
                JournalEntry::Begin(first) => header = Some(first),
                JournalEntry::Checkpoint(checkpoint) => {
                    closed.extend(checkpoint.closed);
                    last = Some((checkpoint.partials, checkpoint.state));
                }
                JournalEntry::Cleared {} => cleared = true,
            }
        }
        let Some((header, (partials, state))) = header.zip(last) else { return Ok(None) };
        if !header
            .replaces
            .iter()
            .chain(closed.iter().flat_map(|closed| closed.shard.files()))
            .all(|name| is_file_name(name))
        {
            return Err(damaged(folder));
        }
        Ok(Some(Self { header, closed, partials, state, cleared, bytes }))
    }
}

/// Returns the entries and their length in bytes. A job that an older release began continues with lines of the current
/// version, so a journal can mix both.
fn read_entries(text: &[u8], path: &Path) -> Result<(Vec<JournalEntry>, u64)> {
    let lines: Vec<_> = text.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n")).collect();
    let first = lines.first().and_then(|line| serde_json::from_slice::<Value>(line).ok());
    let version = first.and_then(|first| first.as_object()?.values().next()?["formatVersion"].as_u64());
    if version.is_some_and(|version| version > VERSION.into()) {
        return Err(Failure::at(FailureCode::CannotResume, path, "a newer Shardscope began this job.", start_again()));
    }
    let (mut entries, mut bytes) = (Vec::new(), 0);
    for (index, line) in lines.iter().enumerate() {
        let is_old = version.is_some_and(|version| version < VERSION.into());
        match JournalEntry::from_line(line).or_else(|| is_old.then(|| old_journals::upgrade(line, &entries))?) {
            Some(entry) => entries.push(entry),
            None if index + 1 == lines.len() => break,
            None => return Err(damaged(path.parent().unwrap_or(path))),
        }
        bytes += line.len() as u64;
    }
    Ok((entries, bytes))
}

/// Deserializes a value from the journal in `folder`.
pub fn parse<T: DeserializeOwned>(part: &Value, folder: &Path) -> Result<T> {
    T::deserialize(part).map_err(|_| damaged(folder))
}

fn damaged(folder: &Path) -> Failure {
    Failure::at(
        FailureCode::CannotResume,
        &folder.join(UNFINISHED_MARKER),
        "the record of the unfinished job is damaged.",
        start_again(),
    )
}

pub fn with_resume_hint(failure: Failure, out: &Path) -> Failure {
    let hint = match failure.code {
        FailureCode::Cancelled => text!("Use {} to go on from where it stopped.", Opt::Resume),
        FailureCode::Unwritable => text!("Make room on the drive, then use {} to keep what is written.", Opt::Resume),
        _ => return failure,
    };
    if matches!(Journal::read(out), Ok(Some(_))) { failure.with_hint(hint) } else { failure }
}
