//! A file that lies beside a shard and describes it.

use std::{
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{
    access,
    failure::{Failure, Result},
    memory::{Peek, SourceFile},
    walk::file_name,
};

/// A parser takes either kind, so it reads a byte slice as it reads an index of many gigabytes.
#[derive(Debug, Clone)]
pub enum Sidecar {
    File { source: SourceFile, traceless: bool },
    Held(Arc<[u8]>),
}

pub(super) enum OpenSidecar {
    File(Peek),
    Held(Arc<[u8]>),
}

impl From<&[u8]> for Sidecar {
    fn from(bytes: &[u8]) -> Self {
        Self::Held(bytes.into())
    }
}

/// `path` with another ending, if it has the first.
pub(super) fn with_ending(path: &Path, old: &str, new: &str) -> Option<PathBuf> {
    let name = path.file_name()?.as_encoded_bytes();
    if name.len() <= old.len() || !name.ends_with(old.as_bytes()) {
        return None;
    }
    let mut stem = old.matches('.').fold(path.to_owned(), |path, _| path.with_extension("")).into_os_string();
    stem.push(new);
    Some(stem.into())
}

/// A broken link counts, so that opening it says what is wrong. A pipe does not, since opening it would wait.
pub(super) fn is_there(path: &Path) -> bool {
    access::metadata(path).map_or_else(|_| access::symlink_metadata(path).is_ok(), |it| it.is_file())
}

impl Sidecar {
    pub(super) fn beside(data: &Peek, old: &str, new: &str) -> Result<Option<Self>> {
        let path = with_ending(&data.source.path, old, new).filter(|path| is_there(path));
        let traceless = data.is_traceless();
        path.map(|path| Ok(Self::File { source: Peek::open(&path, traceless)?.source, traceless })).transpose()
    }

    pub(super) fn source(&self) -> Option<SourceFile> {
        match self {
            Self::File { source, .. } => Some(source.clone()),
            Self::Held(_) => None,
        }
    }

    pub(super) fn name(&self) -> String {
        self.source().map_or("the sidecar".into(), |source| file_name(&source.path))
    }

    pub(super) fn bytes(&self) -> u64 {
        match self {
            Self::File { source, .. } => source.bytes,
            Self::Held(bytes) => bytes.len() as u64,
        }
    }

    pub(super) fn open(&self) -> Result<OpenSidecar> {
        match self {
            Self::File { source, traceless } => match Peek::open(&source.path, *traceless)? {
                file if file.source == *source => Ok(OpenSidecar::File(file)),
                _ => Err(Failure::changed(&source.path)),
            },
            Self::Held(bytes) => Ok(OpenSidecar::Held(bytes.clone())),
        }
    }
}

impl OpenSidecar {
    /// The range is cut to the file's length.
    pub fn read(&self, range: Range<u64>) -> Result<Vec<u8>> {
        match self {
            Self::File(file) => file.read(range),
            Self::Held(bytes) => {
                let [start, end] = [range.start, range.end.max(range.start)].map(|at| at.min(bytes.len() as u64));
                Ok(bytes[start as usize..end as usize].to_vec())
            }
        }
    }

    /// Entries of an array of little-endian numbers that starts at byte `offset`, aligned or not.
    pub fn numbers<const WIDTH: usize>(&self, offset: u64, entries: Range<u64>) -> Result<Vec<u64>> {
        let byte = |entry: u64| offset.saturating_add(entry.saturating_mul(WIDTH as u64));
        let widen = |entry: &[u8; WIDTH]| {
            let mut wide = [0; 8];
            wide[..WIDTH].copy_from_slice(entry);
            u64::from_le_bytes(wide)
        };
        Ok(self.read(byte(entries.start)..byte(entries.end))?.as_chunks().0.iter().map(widen).collect())
    }

    /// 0 past the end.
    pub fn number<const WIDTH: usize>(&self, offset: u64, entry: u64) -> Result<u64> {
        Ok(self.numbers::<WIDTH>(offset, entry..entry.saturating_add(1))?.first().copied().unwrap_or(0))
    }
}

/// A little-endian `u64` of a header.
pub(super) fn long(head: &[u8], offset: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*head.get(offset..)?.first_chunk()?))
}
