//! The steps that read a document.

use std::{collections::BTreeMap, ops::Range};

use serde::Serialize;
use ts_rs::TS;

use base::{MAX_REPLY_ITEMS, failure::Result, task::Task};
use dataset::Dataset;
use loaders::{Run, RunInfo, Slot};

#[derive(Debug, Serialize, TS)]
pub struct DocumentRead {
    pub step: u64,
    #[serde(flatten)]
    pub slot: Slot,
    /// The first token that the row reads, counted from the document's start.
    pub offset: u64,
    pub tokens: u64,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct DocumentReads {
    pub run: RunInfo,
    /// The first and the last step that were searched. For a run with no known end, those of its first epoch.
    pub searched: (u64, u64),
    /// How many of those have rows that cannot be known.
    pub unknown_steps: u64,
    /// The earliest 65,536 of `readCount`.
    pub reads: Vec<DocumentRead>,
    pub read_count: u64,
    /// The steps of `reads`.
    pub steps: Vec<u64>,
    pub tokens: u64,
    /// How many of its tokens are an input at least once.
    pub tokens_read: u64,
}

/// `document` is its span in the dataset.
pub fn reads_of(dataset: &Dataset, run: &Run, document: Range<u64>, task: &Task) -> Result<DocumentReads> {
    let (searched, mut earliest, mut read_count) = (run.steps(), BTreeMap::new(), 0);
    // By start, the furthest end.
    let mut covered = BTreeMap::new();
    run.visit(dataset, (searched.clone(), 1), task, |step, slot, span| {
        let (start, end) = (span.start.max(document.start), span.end.min(document.end));
        if start < end {
            read_count += 1;
            covered.entry(start).and_modify(|known: &mut u64| *known = end.max(*known)).or_insert(end);
            earliest.insert((step, slot, read_count), start..end);
            if earliest.len() as u64 > MAX_REPLY_ITEMS {
                earliest.pop_last();
            }
        }
    })?;
    let add = |(sum, reached): (u64, u64), (start, end): (u64, u64)| {
        (sum + end.saturating_sub(start.max(reached)), end.max(reached))
    };
    let read = |((step, slot, _), span): (_, Range<u64>)| DocumentRead {
        step,
        slot,
        offset: span.start - document.start,
        tokens: span.end - span.start,
    };
    let reads: Vec<_> = earliest.into_iter().map(read).collect();
    let mut steps: Vec<_> = reads.iter().map(|read| read.step).collect();
    steps.dedup();
    Ok(DocumentReads {
        run: run.info.clone(),
        searched: (searched.start, searched.end.saturating_sub(1)),
        unknown_steps: run.unknown_steps(),
        reads,
        read_count,
        steps,
        tokens: document.end - document.start,
        tokens_read: covered.into_iter().fold((0, 0), add).0,
    })
}
