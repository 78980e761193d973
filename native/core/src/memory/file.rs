//! A file as it was when first seen. It holds no descriptor, so a set of 20,000 costs nothing.

use std::{
    fs::{File, Metadata},
    io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use super::{Mapping, Peek, hints};
use crate::{
    access,
    failure::{Failure, FailureCode, Result},
};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct SourceFile {
    pub path: PathBuf,
    pub bytes: u64,
    pub modified: Option<SystemTime>,
    inode: u64,
}

impl SourceFile {
    /// Notes the file's identity and reads its first `length` bytes, without read-ahead.
    pub fn with_head(path: &Path, length: usize) -> Result<(Self, Vec<u8>)> {
        let peek = Peek::open(path, false)?;
        let head = peek.read(0..length as u64)?;
        Ok((peek.source, head))
    }

    pub(super) fn from_metadata(path: &Path, metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(metadata);
        #[cfg(not(unix))]
        let inode = 0;
        Self { path: path.to_owned(), bytes: metadata.len(), modified: metadata.modified().ok(), inode }
    }

    fn expect_same(&self, now: io::Result<Metadata>) -> Result<()> {
        match now {
            Ok(metadata) if Self::from_metadata(&self.path, &metadata) == *self => Ok(()),
            Ok(_) => Err(Failure::changed(&self.path)),
            Err(error) => Err(Failure::reading(&self.path, &error)),
        }
    }

    /// Called after a long read: a file cut inside its last page reads as zeros and raises no signal.
    pub fn expect_unchanged(&self) -> Result<()> {
        self.expect_same(access::metadata(&self.path))
    }

    pub fn open(&self) -> Result<File> {
        let file = access::open(&self.path).map_err(|error| Failure::reading(&self.path, &error))?;
        self.expect_same(file.metadata())?;
        Ok(file)
    }

    pub fn map(&self) -> Result<Mapping> {
        Mapping::of(self, &self.open()?).map_err(|error| Failure::reading(&self.path, &error))
    }

    /// Fills a buffer from `file`, which is this one, open.
    pub fn fill(&self, file: &File, mut offset: u64, mut buffer: &mut [u8]) -> Result<()> {
        while !buffer.is_empty() {
            match read_at(file, offset, buffer) {
                Ok(0) => return Err(Failure::changed(&self.path)),
                Ok(count) => (offset, buffer) = (offset + count as u64, &mut buffer[count..]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(Failure::reading(&self.path, &error)),
            }
        }
        Ok(())
    }

    pub fn evict(&self) -> Result<()> {
        hints::evict(&self.open()?, Mapping::existing(self)).map_err(|error| {
            let cause = format!("cannot be evicted from the page cache: {error}.");
            Failure::at(FailureCode::UnsupportedInput, &self.path, cause, "Only Linux lets a program evict a file.")
        })
    }
}

pub(super) fn read_at(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, buffer, offset);
    #[cfg(windows)]
    std::os::windows::fs::FileExt::seek_read(file, buffer, offset)
}
