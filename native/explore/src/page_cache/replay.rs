//! Replays a trainer's batch reads on the real files: first with a cold page cache, then with a warm one.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use xxhash_rust::xxh3::xxh3_64;

use base::{
    failure::{Failure, FailureCode, Result},
    task::{Phase, Task},
};
use dataset::{Dataset, Shard};
use storage::{CacheStats, Loader, LoaderSettings, LoaderStats, Strategy, residency::Faults};

use super::{measure, sources};

const BATCH_ELEMENTS: u64 = 1 << 14;
const BATCHES: u64 = 1024;
const MAX_BATCHES: u64 = 1 << 20;
/// The strided pattern reads as one of this many ranks would.
const RANKS: u64 = 8;
const MAX_OPEN_FILES: usize = 128;
/// Random reads of large compressed frames would otherwise take many minutes.
const MAX_RUN_TIME: Duration = Duration::from_secs(20);
const EVICTION_TRIES: usize = 10;
const EVICTION_PAUSE: Duration = Duration::from_millis(20);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum ReadPattern {
    Sequential,
    Strided,
    Random,
}

#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ReplayOptions {
    pub dataset: u32,
    pub patterns: Vec<ReadPattern>,
    pub strategies: Vec<Strategy>,
    pub batch_tokens: Option<u64>,
    /// At most; never more than cover an eighth of the data.
    pub batches: Option<u64>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ReplayRun {
    pub pattern: ReadPattern,
    pub strategy: Strategy,
    /// After an eviction. Otherwise it repeats the cold run's reads.
    pub cold: bool,
    /// The share of the files that the page cache held at its start.
    pub resident_before: Option<f64>,
    /// Fewer than planned when time ran out.
    pub batches: u64,
    pub bytes: u64,
    pub seconds: f64,
    /// CRC-32 of the bytes that were read, which no strategy changes.
    pub checksum: String,
    pub loader: LoaderStats,
    pub cache: CacheStats,
    pub faults: Option<Faults>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Replay {
    pub batch_tokens: u64,
    pub batches: u64,
    pub runs: Vec<ReplayRun>,
}

/// The data as whole batches, none across two shards.
struct BatchLayout<'a> {
    dataset: &'a Dataset,
    elements: u64,
    /// The cumulative number of batches at the end of each shard.
    ends: Vec<u64>,
}

impl<'a> BatchLayout<'a> {
    fn of(dataset: &'a Dataset, asked: Option<u64>) -> Result<Self> {
        let lengths = || dataset.shards.iter().map(Shard::elements);
        let Some(longest) = lengths().max().filter(|&longest| longest > 0) else {
            return Err(Failure::new(FailureCode::EmptyInput, "There is no data to read.", "Give shards or tensors."));
        };
        let elements = asked.unwrap_or(BATCH_ELEMENTS.min(lengths().sum::<u64>() / (RANKS * RANKS))).clamp(1, longest);
        let ends = lengths().scan(0, |sum, length| {
            *sum += length / elements;
            Some(*sum)
        });
        Ok(Self { dataset, elements, ends: ends.collect() })
    }

    fn total(&self) -> u64 {
        self.ends.last().copied().unwrap_or(0)
    }

    /// The shard and first element of a pattern's nth read.
    fn place(&self, pattern: ReadPattern, n: u64) -> (usize, u64) {
        let batch = match pattern {
            ReadPattern::Sequential => n,
            ReadPattern::Strided => n * RANKS,
            ReadPattern::Random => xxh3_64(&n.to_le_bytes()) % self.total(),
        };
        let shard = self.ends.partition_point(|&end| end <= batch);
        (shard, (batch - self.ends[..shard].last().unwrap_or(&0)) * self.elements)
    }

    fn bytes(&self, pattern: ReadPattern, reads: std::ops::Range<u64>) -> u64 {
        reads.map(|n| self.dataset.shards[self.place(pattern, n).0].bytes_of(self.elements)).sum()
    }

    fn run(
        &self,
        loader: &Arc<Loader>,
        pattern: ReadPattern,
        count: u64,
        cold: bool,
        task: &Task,
    ) -> Result<ReplayRun> {
        let resident_before = if cold { make_cold(self.dataset, task)? } else { resident_share(self.dataset, task)? };
        loader.reset_counters();
        let (mut open, mut checksum, mut batches) = (HashMap::new(), crc32fast::Hasher::new(), 0);
        let (faults, started) = (Faults::now(), Instant::now());
        while batches < count && started.elapsed() < MAX_RUN_TIME {
            task.check_cancelled()?;
            let (shard, start) = self.place(pattern, batches);
            if open.len() >= MAX_OPEN_FILES {
                open.clear();
            }
            let tensor = match open.entry(shard) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(vacant) => vacant.insert(self.dataset.shards[shard].tensor_through(loader)?),
            };
            let bytes = tensor.stored(start..start + self.elements)?;
            checksum.update(&bytes);
            task.advance(bytes.len() as u64, 0, 0);
            batches += 1;
        }
        Ok(ReplayRun {
            seconds: started.elapsed().as_secs_f64(),
            faults: Faults::now().zip(faults).map(|(now, earlier)| now.since(earlier)),
            pattern,
            strategy: loader.settings().prefetch,
            cold,
            resident_before,
            batches,
            bytes: self.bytes(pattern, 0..batches),
            checksum: manifest::hex(checksum.finalize()),
            loader: loader.stats(),
            cache: loader.cache.stats(),
        })
    }
}

fn resident_share(dataset: &Dataset, task: &Task) -> Result<Option<f64>> {
    let files = measure(dataset, None, task)?.files;
    let totals = files.iter().try_fold((0, 0), |sum, it| Some((sum.0 + it.resident_pages?, sum.1 + it.pages?)));
    Ok(totals.map(|(resident, pages)| resident as f64 / pages.max(1) as f64))
}

/// Evicts with retries, since pages that the last run prefetched cannot be evicted until they have been read in.
fn make_cold(dataset: &Dataset, task: &Task) -> Result<Option<f64>> {
    dataset.loader.forget_prefetches();
    for _ in 0..EVICTION_TRIES {
        sources(dataset).try_for_each(|source| task.check_cancelled().and_then(|()| source.evict()))?;
        thread::sleep(EVICTION_PAUSE);
        if resident_share(dataset, task)? == Some(0.0) {
            break;
        }
    }
    resident_share(dataset, task)
}

/// Each pair of runs has a loader of its own, with the dataset's settings, so the dataset's counters are left alone.
pub fn replay(dataset: &Dataset, options: &ReplayOptions, task: &Task) -> Result<Replay> {
    let batches = BatchLayout::of(dataset, options.batch_tokens)?;
    let count = options.batches.unwrap_or(BATCHES).clamp(1, MAX_BATCHES).min(batches.total().div_ceil(RANKS));
    let planned: u64 = options.patterns.iter().map(|&pattern| batches.bytes(pattern, 0..count)).sum();
    task.add_total_bytes(2 * planned * options.strategies.len() as u64);
    task.enter(Phase::Replaying);
    let mut replay = Replay { batch_tokens: batches.elements, batches: count, runs: vec![] };
    for &pattern in &options.patterns {
        for &prefetch in &options.strategies {
            let loader = Loader::new(LoaderSettings { prefetch, ..dataset.loader.settings() })?;
            let cold = batches.run(&loader, pattern, count, true, task)?;
            let warm = batches.run(&loader, pattern, cold.batches, false, task)?;
            task.advance(2 * batches.bytes(pattern, 0..count) - cold.bytes - warm.bytes, 0, 0);
            replay.runs.extend([cold, warm]);
            task.offer(&replay);
        }
    }
    Ok(replay)
}
