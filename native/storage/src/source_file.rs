//! A file's identity when it was first opened. It holds no descriptor, so a dataset can have 20,000 of them.

use std::{
    fs::Metadata,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    path::{Path, PathBuf},
    time::SystemTime,
};

use bytes::Bytes;

use base::failure::{Failure, FailureCode, Result};

use crate::{FileReader, Mapping, ReadMode, access, advice, walk::file_name};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct SourceFile {
    pub path: PathBuf,
    pub bytes: u64,
    pub modified: Option<SystemTime>,
    inode: u64,
}

impl SourceFile {
    /// Stands for a pipe's path in messages and manifests, where a file's path is absolute.
    pub const STANDARD_INPUT: &str = "standard input";

    pub fn standard_input() -> Self {
        Self { path: Self::STANDARD_INPUT.into(), bytes: 0, modified: None, inode: 0 }
    }

    /// Notes the file's identity and reads its first `length` bytes, without read-ahead.
    pub fn with_head(path: &Path, length: usize) -> Result<(Self, Bytes)> {
        let reader = FileReader::open(path, ReadMode::Scattered)?;
        let head = reader.read_up_to(0..length as u64)?;
        Ok((reader.source, head))
    }

    /// Notes the file's identity without opening it.
    pub fn at(path: &Path) -> Result<Self> {
        access::metadata(path)
            .map(|metadata| Self::from_metadata(path, &metadata))
            .map_err(|error| Failure::reading(path, &error))
    }

    pub(super) fn from_metadata(path: &Path, metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(metadata);
        #[cfg(not(unix))]
        let inode = 0;
        Self { path: path.to_owned(), bytes: metadata.len(), modified: metadata.modified().ok(), inode }
    }

    pub fn name(&self) -> String {
        file_name(&self.path)
    }

    /// Identifies the file in the chunk cache and the counters.
    pub fn key(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(self)
    }

    /// Call it after a long read: a mapped file truncated within its last page reads as zeros and raises no signal.
    pub fn ensure_unchanged(&self) -> Result<()> {
        if self.path.as_os_str() == Self::STANDARD_INPUT {
            return Ok(());
        }
        if Self::at(&self.path)? == *self { Ok(()) } else { Err(Failure::changed(&self.path)) }
    }

    /// Opens it again, and fails if it has changed.
    pub fn reader(&self, mode: ReadMode) -> Result<FileReader> {
        let reader = FileReader::open(&self.path, mode)?;
        if reader.source == *self { Ok(reader) } else { Err(Failure::changed(&self.path)) }
    }

    pub fn evict(&self) -> Result<()> {
        advice::evict(&self.reader(ReadMode::Sequential)?.file, Mapping::existing(self)).map_err(|error| {
            let cause = format!("cannot be evicted from the page cache: {error}.");
            Failure::at(FailureCode::UnsupportedInput, &self.path, cause, "Only Linux lets a program evict a file.")
        })
    }
}
