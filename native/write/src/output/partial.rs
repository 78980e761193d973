//! The hidden, numbered files that a job writes to. Each is renamed once it is complete.

use std::{
    fs::File,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use base::failure::Result;
use storage::access;

use super::{disk, folder::names_in};

/// No "train" or "val" in these names: some loaders take every such file for a shard.
const PREFIX: &str = ".shardscope-partial-";

pub fn is_partial(name: &str) -> bool {
    name.starts_with(PREFIX)
}

pub struct Partial {
    pub path: PathBuf,
    pub file: File,
    pub number: usize,
}

/// The partial files of one folder. Clones share the counter, so any thread can create one.
#[derive(Clone)]
pub struct Partials {
    pub folder: PathBuf,
    highest: Arc<AtomicUsize>,
}

impl Partials {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.into(), highest: Arc::default() }
    }

    pub fn path(&self, number: usize) -> PathBuf {
        self.folder.join(format!("{PREFIX}{number}"))
    }

    pub fn highest(&self) -> usize {
        self.highest.load(Relaxed)
    }

    pub fn continue_after(&self, highest: usize) {
        self.highest.store(highest, Relaxed);
    }

    pub fn create(&self) -> Result<Partial> {
        let number = self.highest.fetch_add(1, Relaxed) + 1;
        let path = self.path(number);
        Ok(Partial { file: disk::change(&self.folder, || access::create(&path))?, path, number })
    }

    /// What cannot be removed is hidden and harmless, and the next job tries again.
    pub fn remove(&self, is_stale: impl Fn(usize) -> bool) {
        let numbers = names_in(&self.folder).filter_map(|name| name.strip_prefix(PREFIX)?.parse().ok());
        for path in numbers.filter(|&number| is_stale(number)).map(|number| self.path(number)) {
            let _ = disk::change(&path, || access::remove_file(&path));
        }
    }
}
