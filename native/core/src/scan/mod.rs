//! The one pass over a dataset that statistics and checks share. Workers summarise segments, and the summaries are
//! merged in stream order.

mod cache;
mod counts;
mod merge;
pub mod plan;
mod sketch;
mod stats;

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};

pub use cache::ScanCache;
pub use counts::Counts;
pub use plan::{Coverage, Planned, Segment};
pub use sketch::{Sketch, divergence_term};
pub use stats::{ShardStats, Stats, USUAL_TOP_TOKENS};

use self::{
    counts::Counter,
    merge::{Merger, Summary},
};
use crate::{
    dataset::{Begun, Dataset},
    failure::Result,
    parallel,
    task::{Pacer, Phase, Task},
};

/// A segment, with what every check would otherwise work out again.
pub struct Seen<'a> {
    pub segment: &'a Segment<'a>,
    pub counts: &'a Counts,
    /// Offsets in the shard.
    pub separators: &'a [u64],
    /// The documents that begin here, when the dataset is indexed.
    pub begun: Option<&'a Begun>,
}

/// The part of an observer's work that needs order. It runs on one thread, segment after segment.
pub type InOrder<'a> = Box<dyn FnOnce() + Send + 'a>;

/// Joins a scan.
pub trait Observer: Sync {
    /// Called on any thread, in any order.
    fn segment(&self, seen: &Seen) -> InOrder<'_>;

    /// Called after the last segment of a shard, with the counts of all of them.
    fn shard(&self, index: usize, counts: &Counts);
}

/// The start of a segment, and how many document boundaries the separators before it make.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Mark {
    pub at: u64,
    pub boundaries: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Stretch {
    pub at: u64,
    pub tokens: u64,
    /// The mean over its segments, by their length.
    pub entropy_bits: f64,
    pub sketch: Sketch,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Scan {
    /// Whether it covers every token.
    pub complete: bool,
    #[serde(skip)]
    pub from_cache: bool,
    pub counts: Counts,
    pub val_counts: Counts,
    pub documents: u64,
    /// How many documents have each length, separator included.
    pub lengths: BTreeMap<u64, u64>,
    /// `None` for a shard that has not been read.
    pub shards: Vec<Option<ShardStats>>,
    pub marks: Vec<Mark>,
    pub stretches: Vec<Stretch>,
}

/// A scan of the whole dataset is remembered there as it grows, and cached at its end.
pub fn scan(dataset: &Dataset, coverage: Coverage, observers: &[&dyn Observer], task: &Task) -> Result<Arc<Scan>> {
    task.expect_bytes(plan::planned_bytes(dataset, coverage));
    task.enter(Phase::Scanning);
    let new_worker = || {
        let (mut counter, mut separators) = (Counter::default(), Vec::new());
        move |planned: Planned| {
            let segment = planned.load()?;
            separators.clear();
            let counts = counter.count(segment.tokens(), |start, block| {
                let first = segment.range.start + start as u64;
                dataset
                    .separator()
                    .into_iter()
                    .for_each(|id| block.find(id, |index| separators.push(first + index as u64)));
            });
            let begun = segment.begun(dataset)?;
            let seen = Seen { segment: &segment, counts: &counts, separators: &separators, begun: begun.as_ref() };
            let in_order: Vec<_> = observers.iter().map(|observer| observer.segment(&seen)).collect();
            Ok((Summary::of(dataset, &segment, counts, &separators, begun), in_order))
        }
    };

    let (mut merger, mut pacer) = (Merger::new(dataset, coverage == Coverage::Whole), Pacer::default());
    let merge = |(summary, in_order): (Summary, Vec<InOrder>)| {
        let (index, tokens) = (summary.shard_index, summary.counts.tokens);
        task.advance(dataset.shards[index].bytes_of(tokens), summary.documents(), tokens);
        in_order.into_iter().for_each(|step| step());
        if let Some(counts) = merger.add(summary) {
            dataset.shards[index].expect_unchanged()?;
            observers.iter().for_each(|observer| observer.shard(index, &counts));
        }
        if coverage == Coverage::Whole && pacer.is_due() {
            dataset.remember(Arc::new(merger.so_far()));
        }
        Ok(())
    };
    parallel::in_order(task, dataset.threads, plan::segments(dataset, coverage), new_worker, merge)?;

    let scan = Arc::new(merger.finish());
    if scan.complete {
        dataset.remember(scan.clone());
        dataset.cache.iter().for_each(|cache| cache.store(dataset, &scan));
    }
    Ok(scan)
}
