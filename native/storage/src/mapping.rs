//! A read-only mapping of a whole file. Its readers share it, and it is unmapped when the last one is dropped.
#![allow(unsafe_code)]

use std::{
    collections::HashMap,
    fs::File,
    io,
    ops::Deref,
    sync::{Arc, LazyLock, Mutex, Weak},
};

use memmap2::{Mmap, MmapOptions};

use crate::{SourceFile, advice::ReadAhead, bus_error::SigbusWatch};

/// Keyed by file identity and not by path alone, so a replaced file gets a new mapping.
static MAPPED: LazyLock<Mutex<HashMap<SourceFile, Weak<SharedMap>>>> = LazyLock::new(Mutex::default);

struct SharedMap {
    // Declared first, so that the watch ends before its addresses can be given to another mapping.
    _watch: Option<SigbusWatch>,
    map: Mmap,
    read_ahead: Mutex<ReadAhead>,
}

#[derive(Clone)]
pub struct Mapping(Arc<SharedMap>);

impl Mapping {
    /// `file` must be an open handle to `source`.
    pub(super) fn of(source: &SourceFile, file: &File) -> io::Result<Self> {
        let mut mapped = MAPPED.lock().unwrap();
        if let Some(shared) = mapped.get(source).and_then(Weak::upgrade) {
            return Ok(Self(shared));
        }
        let length = usize::try_from(source.bytes).map_err(io::Error::other)?;
        // SAFETY: this cannot be made sound, since any process may change the file under us. A file that shrinks
        // raises SIGBUS, which `bus_error` turns into a message and an exit, and the window's supervisor survives.
        // Any other change is caught by `SourceFile::ensure_unchanged` before a long read's result is used.
        let map = unsafe { MmapOptions::new().len(length).map(file)? };
        let shared =
            Arc::new(SharedMap { _watch: SigbusWatch::new(&map, &source.path), map, read_ahead: Mutex::default() });
        mapped.retain(|_, shared| shared.strong_count() > 0);
        mapped.insert(source.clone(), Arc::downgrade(&shared));
        Ok(Self(shared))
    }

    /// The file's current mapping, if any reader holds one.
    pub fn existing(source: &SourceFile) -> Option<Self> {
        MAPPED.lock().unwrap().get(source)?.upgrade().map(Self)
    }

    pub(super) fn set_read_ahead(&self, wanted: ReadAhead) {
        if std::mem::replace(&mut *self.0.read_ahead.lock().unwrap(), wanted) != wanted {
            // Advice affects speed only, so ignore a failure.
            #[cfg(unix)]
            let _ = self.0.map.advise(match wanted {
                ReadAhead::Normal => memmap2::Advice::Normal,
                ReadAhead::Eager => memmap2::Advice::Sequential,
                ReadAhead::Off => memmap2::Advice::Random,
            });
        }
    }

    #[cfg(all(unix, not(target_os = "linux")))]
    pub(super) fn will_need(&self, range: std::ops::Range<u64>) {
        let _ = self.0.map.advise_range(memmap2::Advice::WillNeed, range.start as _, (range.end - range.start) as _);
    }

    /// Takes the pages out of our page tables, since the kernel evicts none that a process has mapped.
    #[cfg(target_os = "linux")]
    pub(super) fn release_pages(&self) -> io::Result<()> {
        // SAFETY: the mapping is shared and read-only, so a reader faults the same bytes in again.
        unsafe { self.0.map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) }
    }
}

impl Deref for Mapping {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0.map
    }
}

impl AsRef<[u8]> for Mapping {
    fn as_ref(&self) -> &[u8] {
        self
    }
}
