//! The one pass over a dataset that statistics and checks share. Workers summarise segments, and the summaries are
//! merged in stream order. It knows of no check, and keeps no result.

mod cache;
mod counts;
mod merge;
pub mod plan;
mod sketch;
mod stats;

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use serde::{Deserialize, Serialize};

use base::{
    failure::Result,
    parallel,
    task::{Phase, Task, Throttle},
};
use dataset::{
    Dataset,
    documents::{BlockDocuments, DocumentPositions},
    masks::{MaskReader, Masked, tokens_within},
};

use crate::{
    counts::Counter,
    merge::{ScanMerger, SegmentSummary},
};

pub use cache::ScanCache;
pub use counts::Counts;
pub use plan::{Coverage, PlannedSegment, Segment};
pub use sketch::{Sketch, divergence_term};
pub use stats::{DEFAULT_TOP_TOKENS, ShardStats, Stats};

/// A segment, with the results that all checks share.
pub struct ScannedSegment<'a> {
    pub segment: &'a Segment<'a>,
    pub counts: &'a Counts,
    /// Positions in the stream.
    pub separators: &'a [u64],
    /// `None` when nothing tells the documents apart.
    pub documents: Option<&'a BlockDocuments<'a>>,
    /// `None` when the shard has no mask.
    pub masked: Option<&'a Masked>,
}

impl ScannedSegment<'_> {
    /// Visits it in parts that fit the CPU cache, unless a document is longer. They share its `counts` and `masked`.
    pub fn for_each_part(&self, mut visit: impl FnMut(&ScannedSegment)) {
        const PART_TOKENS: u64 = 1 << 16;
        let mut visit_part = |span: Range<u64>, documents: Option<&BlockDocuments>| {
            let [first, end] = [span.start, span.end].map(|edge| self.separators.partition_point(|&at| at < edge));
            let (segment, separators) = (&self.segment.part(span), &self.separators[first..end]);
            visit(&ScannedSegment { segment, separators, documents, ..*self });
        };
        let whole = self.segment.span();
        match self.documents {
            Some(all) => all.groups(whole, PART_TOKENS).for_each(|(span, own)| visit_part(span, Some(&own))),
            None => (whole.clone().step_by(PART_TOKENS as usize))
                .for_each(|start| visit_part(start..whole.end.min(start + PART_TOKENS), None)),
        }
    }
}

/// The part of an observer's work that needs order. It runs on one thread, segment after segment.
pub type InOrder<'a> = Box<dyn FnOnce() + Send + 'a>;

/// Receives a scan's segments and shards.
pub trait Observer: Sync {
    /// Called on any thread, in any order.
    fn segment(&self, scanned: &ScannedSegment) -> InOrder<'_>;

    /// Called after the last segment of a shard, with the counts of all of them.
    fn shard(&self, index: usize, counts: &Counts);
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Section {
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
    /// How many tokens the masks leave out of the loss. `None` if no shard has a mask.
    pub untrained: Option<u64>,
    /// How many documents have each length, separator included.
    pub lengths: BTreeMap<u64, u64>,
    /// `None` for a shard that has not been read.
    pub shards: Vec<Option<ShardStats>>,
    pub positions: DocumentPositions,
    pub sections: Vec<Section>,
}

/// In a scan of the whole dataset, `on_progress` gets the partial result from time to time, and then the final one.
pub fn scan(
    dataset: &Dataset,
    coverage: Coverage,
    observers: &[&dyn Observer],
    on_progress: &dyn Fn(Arc<Scan>),
    task: &Task,
) -> Result<Arc<Scan>> {
    task.add_total_bytes(plan::planned_bytes(dataset, coverage));
    task.enter(Phase::Scanning);
    let new_worker = || {
        let (mut counter, mut separators, mut reader) = (Counter::default(), Vec::new(), dataset.documents().ok());
        let mut masks: Option<(usize, Option<MaskReader>)> = None;
        move |planned: PlannedSegment| {
            let segment = planned.load()?;
            let open = masks.take().filter(|&(index, _)| index == segment.shard_index);
            let (_, open) =
                masks.insert(open.map_or_else(|| segment.shard.masks().map(|it| (segment.shard_index, it)), Ok)?);
            let masked = open.as_ref().map(|masks| segment.masked(masks)).transpose()?;
            separators.clear();
            let counts = counter.count(segment.tokens(), |start, block| {
                let first = segment.at() + start as u64;
                dataset
                    .separator()
                    .into_iter()
                    .for_each(|id| block.find(id, |index| separators.push(first + index as u64)));
            });
            let documents = reader.as_mut().map(|reader| reader.split(segment.span(), &separators)).transpose()?;
            let scanned = ScannedSegment {
                segment: &segment,
                counts: &counts,
                separators: &separators,
                documents: documents.as_ref(),
                masked: masked.as_ref(),
            };
            let in_order: Vec<_> = observers.iter().map(|observer| observer.segment(&scanned)).collect();
            let untrained = masked.map(|masked| tokens_within(&masked.untrained, segment.span()));
            Ok((SegmentSummary::of(&segment, counts, documents.as_ref(), untrained), in_order))
        }
    };
    let (mut merger, mut throttle) = (ScanMerger::new(dataset, coverage == Coverage::Whole), Throttle::default());
    let merge = |(summary, in_order): (SegmentSummary, Vec<InOrder>)| {
        let (index, tokens) = (summary.shard_index, summary.counts.tokens);
        task.advance(dataset.shards[index].bytes_of(tokens), summary.documents, tokens);
        in_order.into_iter().for_each(|step| step());
        if let Some(counts) = merger.add(summary) {
            dataset.shards[index].ensure_unchanged()?;
            observers.iter().for_each(|observer| observer.shard(index, &counts));
        }
        if coverage == Coverage::Whole && throttle.is_due() {
            on_progress(Arc::new(merger.snapshot()));
        }
        Ok(())
    };
    parallel::in_order(task, dataset.threads, plan::segments(dataset, coverage), new_worker, merge)?;
    let scan = Arc::new(merger.finish());
    if scan.complete {
        on_progress(scan.clone());
    }
    Ok(scan)
}
