//! The loader's counters. Each read asks the kernel which of its pages are resident. The only state kept here is a
//! bounded list of pages that were prefetched and not yet read.

use std::{collections::BTreeMap, ops::Range};

use serde::Serialize;
use ts_rs::TS;

use crate::Direction;

/// Beyond this many runs, one is dropped, and reading it no longer counts as using a prefetch.
const MAX_UNREAD_RUNS: usize = 4096;

/// The page counts are null if residency was unknown for every read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct LoaderStats {
    pub reads: u64,
    pub bytes_read: u64,
    /// Pages that were in the page cache just before they were read.
    pub page_hits: Option<u64>,
    pub page_misses: Option<u64>,
    /// Pages missed or prefetched. The kernel's own read-ahead is not counted.
    pub pages_loaded: Option<u64>,
    /// Pages that were not resident when the strategy prefetched them.
    pub pages_prefetched: Option<u64>,
    pub prefetched_used: Option<u64>,
    /// Why some or all reads are not in the page counts.
    pub unknown_because: Option<String>,
    /// The direction that `adaptive` detected at the last read, and the size of its window.
    pub direction: Option<Direction>,
    pub window_bytes: Option<u64>,
}

#[derive(Default)]
pub(super) struct Counters {
    reads: u64,
    bytes: u64,
    hits: u64,
    misses: u64,
    loaded: u64,
    prefetched: u64,
    used: u64,
    unknown_because: Option<&'static str>,
    /// Prefetched runs that have not been read: (file, first page) to the exclusive end page.
    unread: BTreeMap<(u64, u64), u64>,
}

/// The pages that sorted byte ranges touch, without repeats.
pub(super) fn pages_of(ranges: &[Range<u64>], page_bytes: u64) -> impl Iterator<Item = Range<u64>> {
    let mut next = 0;
    let pages = ranges.iter().map(move |range| {
        let end = range.end.div_ceil(page_bytes);
        (range.start / page_bytes).max(std::mem::replace(&mut next, end))..end
    });
    pages.filter(|pages| !pages.is_empty())
}

impl Counters {
    /// Counts a read. Returns whether all its pages were resident without having been prefetched.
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
        let (mut missed, mut in_flight) = (0, 0);
        for pages in pages_of(absent, page_bytes) {
            missed += pages.end - pages.start;
            in_flight += self.take(file, pages);
        }
        let pages = range.start / page_bytes..range.end.div_ceil(page_bytes);
        self.hits += pages.end - pages.start - missed;
        self.misses += missed;
        self.loaded += missed - in_flight;
        let used = in_flight + self.take(file, pages);
        self.used += used;
        missed + used == 0
    }

    pub(super) fn prefetched(&mut self, file: u64, pages: Range<u64>) {
        let fresh = pages.end - pages.start - self.take(file, pages.clone());
        self.prefetched += fresh;
        self.loaded += fresh;
        self.unread.insert((file, pages.start), pages.end);
        while self.unread.len() > MAX_UNREAD_RUNS {
            self.unread.pop_first();
        }
    }

    /// Removes `pages` from the unread prefetches, and returns how many were there.
    fn take(&mut self, file: u64, pages: Range<u64>) -> u64 {
        let mut taken = 0;
        while let Some((&(_, start), &end)) = self.unread.range((file, 0)..(file, pages.end)).next_back()
            && end > pages.start
        {
            self.unread.remove(&(file, start));
            taken += end.min(pages.end) - start.max(pages.start);
            for rest in [start..pages.start, pages.end..end].into_iter().filter(|rest| !rest.is_empty()) {
                self.unread.insert((file, rest.start), rest.end);
            }
        }
        taken
    }

    pub(super) fn forget_prefetches(&mut self) {
        self.unread.clear();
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
        let mut counters = Counters::default();
        (0..1 << 28).step_by(1 << 12).for_each(|page| counters.prefetched(1, page..page + 2));
        assert_eq!((counters.unread.len(), counters.prefetched), (MAX_UNREAD_RUNS, 1 << 17));
    }
}
