//! The one pass over a dataset that statistics and checks share. Workers summarise segments, and the summaries are
//! merged in stream order. Segments depend on the dataset alone, so no result depends on the number of threads.

mod counts;
mod stats;

use std::{ops::Range, sync::Arc};

pub use counts::Counts;
pub use stats::{ShardStats, Stats};

use self::counts::{Counter, Tally};
use crate::{
    dataset::{Dataset, Reader, Shard, Tokens},
    failure::Result,
    parallel,
    task::{Phase, Task},
};

/// Long enough that clearing and merging a histogram is a few percent of filling it.
pub const SEGMENT_TOKENS: u64 = 1 << 22;

/// A range of one shard, with what every check would otherwise work out again.
pub struct Segment<'a> {
    pub shard_index: usize,
    pub shard: &'a Shard,
    pub reader: &'a Reader,
    /// Inside the shard.
    pub range: Range<u64>,
    pub tokens: Tokens<'a>,
    pub counts: &'a Counts,
}

/// Joins a scan.
pub trait Observer: Sync {
    /// Called on any thread, in any order.
    fn segment(&self, segment: &Segment);
}

#[derive(Default)]
pub struct Scan {
    pub counts: Counts,
    pub documents: u64,
    pub shards: Vec<ShardStats>,
}

struct Summary {
    shard_index: usize,
    range: Range<u64>,
    counts: Counts,
    /// Documents that begin at one of its separators.
    boundaries: u64,
}

/// Splits a shard evenly.
fn segments(tokens: u64) -> impl Iterator<Item = Range<u64>> {
    let length = tokens.div_ceil(tokens.div_ceil(SEGMENT_TOKENS).max(1)).max(1);
    (0..tokens).step_by(length as usize).map(move |start| start..tokens.min(start + length))
}

/// Each segment, with its shard's index and mapping. A shard stays mapped while a worker has a segment of it.
fn plan(dataset: &Dataset) -> impl Iterator<Item = Result<(usize, Arc<Reader>, Range<u64>)>> + Send {
    dataset.shards.iter().enumerate().filter(|(_, shard)| shard.tokens() > 0).flat_map(|(index, shard)| {
        let reader = shard.reader().map(Arc::new);
        segments(shard.tokens()).map(move |range| Ok((index, reader.clone()?, range)))
    })
}

pub fn scan(dataset: &Dataset, observers: &[&dyn Observer], task: &Task) -> Result<Scan> {
    let payload = |shard: &Shard, tokens: u64| tokens * shard.layout.map_or(0, |layout| layout.dtype.width() as u64);
    task.expect_bytes(dataset.shards.iter().map(|shard| payload(shard, shard.tokens())).sum());
    task.enter(Phase::Scanning);

    let new_worker = || {
        let mut counter = Counter::default();
        move |(shard_index, reader, range): (usize, Arc<Reader>, Range<u64>)| {
            let (shard, tokens) = (&dataset.shards[shard_index], reader.read(range.clone()));
            let counts = counter.count(tokens);
            let mut boundaries = 0;
            if let Some(separator) = dataset.separator() {
                let first = shard.start + range.start;
                tokens
                    .find(separator, |index| boundaries += u64::from(dataset.boundary(first + index as u64).is_some()));
            }
            let segment =
                Segment { shard_index, shard, reader: &reader, range: range.clone(), tokens, counts: &counts };
            observers.iter().for_each(|observer| observer.segment(&segment));
            Ok(Summary { shard_index, range, counts, boundaries })
        }
    };

    let mut scan = Scan { documents: u64::from(dataset.tokens > 0), ..Scan::default() };
    scan.shards.resize(dataset.shards.len(), ShardStats::default());
    let (mut whole, mut current_shard) = (Tally::default(), Tally::default());
    let merge = |Summary { shard_index, range, counts, boundaries }| {
        let shard = &dataset.shards[shard_index];
        scan.documents += boundaries;
        task.advance(payload(shard, range.end - range.start), boundaries, range.end - range.start);
        if range != (0..shard.tokens()) {
            current_shard.add(&counts);
        }
        if range.end == shard.tokens() {
            shard.expect_unchanged()?;
            let counts = if range.start == 0 { counts } else { current_shard.take() };
            let documents = dataset.separator().map(|separator| counts.of(separator));
            scan.shards[shard_index] = ShardStats { documents, entropy_bits: counts.entropy_bits() };
            whole.add(&counts);
        }
        Ok(())
    };
    parallel::in_order(task, dataset.threads, plan(dataset), new_worker, merge)?;
    Ok(Scan { counts: whole.take(), ..scan })
}
