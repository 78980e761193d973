//! The loader's counters. Whether a page was there is asked of the kernel at each read; all that is remembered here
//! is a bounded list of what was prefetched and has not been read yet.

use std::{collections::BTreeMap, ops::Range};

use serde::Serialize;
use ts_rs::TS;

use super::Direction;

/// Past this, a run is forgotten, and its use goes uncounted.
const MOST_WAITING_RUNS: usize = 4096;

/// The page counts are null when the system has told of no read what it held.
#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct LoaderStats {
    pub reads: u64,
    pub bytes_read: u64,
    /// Pages that the kernel held just before they were read.
    pub page_hits: Option<u64>,
    pub page_misses: Option<u64>,
    /// Missed or prefetched. What the kernel reads ahead by itself is not counted.
    pub pages_loaded: Option<u64>,
    /// Pages that were absent when the strategy asked for them.
    pub pages_prefetched: Option<u64>,
    pub prefetched_used: Option<u64>,
    /// Why some or all reads are not in the page counts.
    pub unknown_because: Option<String>,
    /// What `adaptive` made of the last read, and how far ahead it went.
    pub direction: Option<Direction>,
    pub window_bytes: Option<u64>,
}

#[derive(Default)]
pub(super) struct Ledger {
    reads: u64,
    bytes: u64,
    hits: u64,
    misses: u64,
    loaded: u64,
    prefetched: u64,
    used: u64,
    unknown_because: Option<&'static str>,
    /// By file and first page, the page after the last.
    waiting: BTreeMap<(u64, u64), u64>,
}

/// The pages that rising byte ranges touch, each once.
pub(super) fn pages_of(ranges: &[Range<u64>], page_bytes: u64) -> impl Iterator<Item = Range<u64>> {
    let mut next = 0;
    let pages = ranges.iter().map(move |range| {
        let end = range.end.div_ceil(page_bytes);
        (range.start / page_bytes).max(std::mem::replace(&mut next, end))..end
    });
    pages.filter(|pages| !pages.is_empty())
}

impl Ledger {
    /// Returns whether the read found every page there with no help from a prefetch.
    pub(super) fn read(
        &mut self,
        file: u64,
        range: &Range<u64>,
        absent: Result<&[Range<u64>], &'static str>,
        page_bytes: u64,
    ) -> bool {
        self.reads += 1;
        self.bytes += range.end - range.start;
        let Ok(absent) = absent.inspect_err(|&reason| self.unknown_because = Some(reason)) else { return false };
        let (mut missed, mut on_the_way) = (0, 0);
        for pages in pages_of(absent, page_bytes) {
            missed += pages.end - pages.start;
            on_the_way += self.take(file, pages);
        }
        let pages = range.start / page_bytes..range.end.div_ceil(page_bytes);
        self.hits += pages.end - pages.start - missed;
        self.misses += missed;
        self.loaded += missed - on_the_way;
        let used = on_the_way + self.take(file, pages);
        self.used += used;
        missed + used == 0
    }

    pub(super) fn prefetched(&mut self, file: u64, pages: Range<u64>) {
        let fresh = pages.end - pages.start - self.take(file, pages.clone());
        self.prefetched += fresh;
        self.loaded += fresh;
        self.waiting.insert((file, pages.start), pages.end);
        while self.waiting.len() > MOST_WAITING_RUNS {
            self.waiting.pop_first();
        }
    }

    /// Removes pages from those that wait to be read, and counts them.
    fn take(&mut self, file: u64, pages: Range<u64>) -> u64 {
        let mut taken = 0;
        while let Some((&(_, start), &end)) = self.waiting.range((file, 0)..(file, pages.end)).next_back()
            && end > pages.start
        {
            self.waiting.remove(&(file, start));
            taken += end.min(pages.end) - start.max(pages.start);
            for rest in [start..pages.start, pages.end..end].into_iter().filter(|rest| !rest.is_empty()) {
                self.waiting.insert((file, rest.start), rest.end);
            }
        }
        taken
    }

    pub(super) fn forget_prefetches(&mut self) {
        self.waiting.clear();
    }

    pub(super) fn stats(&self) -> LoaderStats {
        let known = |count| Some(count).filter(|_| self.unknown_because.is_none() || self.hits + self.misses > 0);
        LoaderStats {
            reads: self.reads,
            bytes_read: self.bytes,
            page_hits: known(self.hits),
            page_misses: known(self.misses),
            pages_loaded: known(self.loaded),
            pages_prefetched: known(self.prefetched),
            prefetched_used: known(self.used),
            unknown_because: self.unknown_because.map(Into::into),
            direction: None,
            window_bytes: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bookkeeping_stays_small_for_a_terabyte() {
        let mut ledger = Ledger::default();
        (0..1 << 28).step_by(1 << 12).for_each(|page| ledger.prefetched(1, page..page + 2));
        assert_eq!((ledger.waiting.len(), ledger.prefetched), (MOST_WAITING_RUNS, 1 << 17));
    }
}
