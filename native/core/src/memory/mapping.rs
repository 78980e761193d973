//! A read-only mapping of a whole file.
#![allow(unsafe_code)]

use std::{fs::File, io, ops::Deref, path::Path};

use memmap2::{Mmap, MmapOptions};

use super::bus_error::Watch;

pub struct Mapping {
    // Declared first, so that the watch ends before its addresses can be given to another mapping.
    _watch: Option<Watch>,
    map: Mmap,
}

impl Mapping {
    pub(super) fn new(file: &File, length: u64, path: &Path) -> io::Result<Self> {
        let length = usize::try_from(length).map_err(io::Error::other)?;
        // SAFETY: this cannot be made sound, since any process may change the file under us. A file that shrinks
        // raises SIGBUS, which `bus_error` turns into a message and an exit, and the window's supervisor survives.
        // Any other change is caught by `SourceFile::expect_unchanged` before a long read's result is used.
        let map = unsafe { MmapOptions::new().len(length).map(file)? };
        Ok(Self { _watch: Watch::new(&map, path), map })
    }

    /// Stops a short read from pulling its neighbourhood into the page cache.
    pub fn expect_random_reads(&self) {
        // Advice changes speed and never results, so its failure is of no interest.
        #[cfg(unix)]
        let _ = self.map.advise(memmap2::Advice::Random);
    }
}

impl Deref for Mapping {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.map
    }
}

impl AsRef<[u8]> for Mapping {
    fn as_ref(&self) -> &[u8] {
        self
    }
}
