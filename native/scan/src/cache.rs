//! Caches finished scans on disk, so that an unchanged dataset reopens at once. A scan can be repeated, so any read or
//! write error is just a cache miss.

#![expect(clippy::disallowed_methods, reason = "the engine's own folder, with hashes for names")]

use std::{
    fs,
    hash::Hash,
    io,
    path::{Path, PathBuf},
};

use xxhash_rust::xxh3::Xxh3Default;

use dataset::Dataset;

use crate::Scan;

/// Raise this when [`Scan`] or the way it is computed changes.
const VERSION: u32 = 3;
/// A scan takes about a megabyte.
const MAX_CACHED_SCANS: usize = 200;

#[derive(Clone)]
pub struct ScanCache {
    folder: PathBuf,
}

impl ScanCache {
    pub fn new(cache_folder: PathBuf) -> Self {
        Self { folder: cache_folder.join("scans") }
    }

    /// The file's name is a hash of everything that a scan depends on.
    fn file_for(&self, dataset: &Dataset) -> PathBuf {
        let mut key = Xxh3Default::new();
        (VERSION, dataset.separator(), dataset.interpretation.separator_trails, dataset.indexed).hash(&mut key);
        dataset.shards.iter().for_each(|shard| {
            (&shard.source, shard.layout, &shard.contents.name, &shard.contents.sidecars).hash(&mut key);
            shard.contents.masks.iter().for_each(|mask| mask.source.hash(&mut key));
        });
        self.folder.join(format!("{:032x}", key.digest128()))
    }

    pub fn load(&self, dataset: &Dataset) -> Option<Scan> {
        let bytes = fs::read(self.file_for(dataset)).ok()?;
        let (content, checksum) = bytes.split_last_chunk()?;
        let scan =
            postcard::from_bytes(content).ok().filter(|_| crc32fast::hash(content).to_le_bytes() == *checksum)?;
        Some(Scan { from_cache: true, ..scan })
    }

    pub fn store(&self, dataset: &Dataset, scan: &Scan) {
        let Ok(mut bytes) = postcard::to_stdvec(scan) else { return };
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        // A reader that meets a half-written file sees the wrong checksum.
        let _ = fs::create_dir_all(&self.folder)
            .and_then(|()| fs::write(self.file_for(dataset), bytes))
            .and_then(|()| drop_oldest(&self.folder));
    }
}

fn drop_oldest(folder: &Path) -> io::Result<()> {
    let dated = |entry: fs::DirEntry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()));
    let mut files: Vec<_> = fs::read_dir(folder)?.flatten().filter_map(dated).collect();
    files.sort();
    files.iter().rev().skip(MAX_CACHED_SCANS).try_for_each(|(_, path)| fs::remove_file(path))
}
