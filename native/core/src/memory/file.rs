//! A file as it was when first seen. It holds no descriptor, so a set of 20,000 costs nothing.

use std::{
    fs::{self, File, Metadata},
    io::{self, Read},
    path::{Path, PathBuf},
    time::SystemTime,
};

use super::{Mapping, hints};
use crate::failure::{Failure, Result};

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
        let read = || -> io::Result<_> {
            let file = File::open(path)?;
            hints::no_read_ahead(&file);
            let seen = Self::from_metadata(path, &file.metadata()?);
            let mut head = Vec::with_capacity(length);
            file.take(length as u64).read_to_end(&mut head)?;
            Ok((seen, head))
        };
        read().map_err(|error| Failure::reading(path, &error))
    }

    fn from_metadata(path: &Path, metadata: &Metadata) -> Self {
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
        self.expect_same(fs::metadata(&self.path))
    }

    pub fn open(&self) -> Result<File> {
        let file = File::open(&self.path).map_err(|error| Failure::reading(&self.path, &error))?;
        self.expect_same(file.metadata())?;
        Ok(file)
    }

    pub fn map(&self) -> Result<Mapping> {
        Mapping::new(&self.open()?, self.bytes, &self.path).map_err(|error| Failure::reading(&self.path, &error))
    }
}
