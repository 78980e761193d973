//! A dataset in the page cache: measuring it, warming it, evicting it, and watching its loader.

mod replay;

use serde::Serialize;
use ts_rs::TS;

use base::{
    failure::Result,
    task::{Phase, Task},
};
use dataset::Dataset;
use storage::{
    CacheStats, CachedChunk, LoaderSettings, LoaderStats, ReadMode, SourceFile,
    residency::{self, Faults, FilePages},
};

pub use replay::{Replay, ReplayOptions, replay};

const MAX_HEAT_PARTS: u64 = 1024;

#[derive(Serialize, TS)]
pub struct Residency {
    pub files: Vec<FilePages>,
}

#[derive(Serialize, TS)]
pub struct MemoryStatus {
    pub settings: LoaderSettings,
    pub loader: LoaderStats,
    pub cache: CacheStats,
    /// The most recently used first.
    pub chunks: Vec<CachedChunk>,
    pub faults: Option<Faults>,
}

pub fn status(dataset: &Dataset) -> MemoryStatus {
    let loader = &dataset.loader;
    let (cache, chunks) = (loader.cache.stats(), loader.cache.contents());
    MemoryStatus { settings: loader.settings(), loader: loader.stats(), cache, chunks, faults: Faults::now() }
}

pub fn measure(dataset: &Dataset, heat_parts: Option<u64>, task: &Task) -> Result<Residency> {
    let parts = heat_parts.map(|parts| parts.min(MAX_HEAT_PARTS));
    let files = dataset.shards.iter().map(|shard| {
        task.check_cancelled()?;
        Ok(match &shard.source {
            Some(source) => residency::measure(source, shard.file.clone(), parts),
            None => FilePages::unknown(shard.file.clone(), "The file cannot be opened.".into()),
        })
    });
    Ok(Residency { files: files.collect::<Result<_>>()? })
}

fn sources(dataset: &Dataset) -> impl Iterator<Item = &SourceFile> {
    dataset.shards.iter().filter_map(|shard| shard.source.as_ref())
}

fn begin(dataset: &Dataset, phase: Phase, task: &Task) {
    task.add_total_bytes(sources(dataset).map(|source| source.bytes).sum());
    task.enter(phase);
}

/// Reads every byte, since the OS may ignore a prefetch hint. It bypasses the loader, so as not to affect the loader's
/// counters.
pub fn warm(dataset: &Dataset, task: &Task) -> Result<()> {
    begin(dataset, Phase::Warming, task);
    sources(dataset).try_for_each(|source| {
        let reader = source.reader(ReadMode::Sequential)?.with_cancellation(task);
        reader.for_each_block(0..source.bytes, |block| {
            task.advance(block.len() as u64, 0, 0);
            Ok(())
        })
    })
}

pub fn evict(dataset: &Dataset, task: &Task) -> Result<()> {
    begin(dataset, Phase::Evicting, task);
    dataset.loader.forget_prefetches();
    sources(dataset).try_for_each(|source| {
        task.check_cancelled()?;
        source.evict().map(|()| task.advance(source.bytes, 0, 0))
    })
}
