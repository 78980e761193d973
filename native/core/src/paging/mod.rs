//! A dataset in the page cache: measuring it, warming it, evicting it, and watching its loader.

mod replay;

use serde::Serialize;
use ts_rs::TS;

pub use replay::{Replay, ReplayOptions, replay};

use crate::{
    dataset::Dataset,
    failure::Result,
    memory::{
        CacheStats, CachedChunk, LoaderSettings, LoaderStats, SourceFile,
        residency::{self, Faults, FilePages},
    },
    task::{Phase, Task},
};

const WARMING_BYTES: usize = 1 << 20;
const MOST_HEAT_PARTS: u64 = 1024;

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
    let parts = heat_parts.map(|parts| parts.min(MOST_HEAT_PARTS));
    let files = dataset.shards.iter().map(|shard| {
        task.proceed()?;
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
    task.expect_bytes(sources(dataset).map(|source| source.bytes).sum());
    task.enter(phase);
}

/// Reads every byte, since advice alone may be ignored. It goes past the loader, whose counters are about the data.
pub fn warm(dataset: &Dataset, task: &Task) -> Result<()> {
    begin(dataset, Phase::Warming, task);
    let mut buffer = vec![0; WARMING_BYTES];
    for source in sources(dataset) {
        let file = source.open()?;
        for offset in (0..source.bytes).step_by(WARMING_BYTES) {
            task.proceed()?;
            let length = WARMING_BYTES.min((source.bytes - offset) as usize);
            source.fill(&file, offset, &mut buffer[..length])?;
            task.advance(length as u64, 0, 0);
        }
    }
    Ok(())
}

pub fn evict(dataset: &Dataset, task: &Task) -> Result<()> {
    begin(dataset, Phase::Evicting, task);
    dataset.loader.forget_prefetches();
    sources(dataset).try_for_each(|source| {
        task.proceed()?;
        source.evict().map(|()| task.advance(source.bytes, 0, 0))
    })
}
