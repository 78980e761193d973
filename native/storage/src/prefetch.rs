//! Decides what each strategy prefetches after a read. The loader then passes the ranges to the kernel.

use std::{collections::VecDeque, ops::Range};

use rustc_hash::FxHashMap;
use serde::Serialize;
use ts_rs::TS;

use crate::{LoaderSettings, Strategy, advice::ReadAhead};

const MAX_TRACKED_FILES: usize = 128;
/// More than one, because a scan's workers read neighbouring segments in any order.
const MAX_TRACKED_READS: usize = 8;
const MIN_WINDOW_BYTES: u64 = 64 << 10;
const MAX_STRIDES_AHEAD: u64 = 64;
/// `adaptive` leaves longer reads to the kernel's read-ahead, which uses large folios. Explicit advice does not, and
/// takes about four times the system time on a cold scan.
const MAX_ADVISED_READ_BYTES: u64 = 1 << 20;
const READS_BETWEEN_REWARMS: u64 = 64;
/// A longer read is a scan, and does not count towards which pages are hot.
const MAX_PAGES_PER_HOT_READ: u64 = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Forward,
    Backward,
    Strided,
    Scattered,
}

impl Strategy {
    pub(super) fn read_ahead(self, read: &Range<u64>) -> ReadAhead {
        match self {
            Self::Adaptive if read.end - read.start > MAX_ADVISED_READ_BYTES => ReadAhead::Normal,
            Self::None => ReadAhead::Normal,
            Self::Sequential => ReadAhead::Eager,
            Self::Random | Self::Adaptive => ReadAhead::Off,
        }
    }
}

/// The recent reads of one file.
#[derive(Default)]
struct ReadHistory {
    file: u64,
    count: u64,
    /// The latest first.
    reads: VecDeque<Range<u64>>,
    direction: Option<Direction>,
    window: u64,
    /// How far in `direction` the kernel has been asked to read.
    frontier: Option<u64>,
}

impl ReadHistory {
    fn direction_of(&self, read: &Range<u64>, slack: u64) -> Direction {
        let follows = |a: &Range<u64>, b: &Range<u64>| a.start < b.start && b.start <= a.end + slack;
        let step = |from: &Range<u64>, to: &Range<u64>| to.start.wrapping_sub(from.start);
        match (self.reads.front(), self.reads.get(1)) {
            (Some(last), _) if follows(last, read) => Direction::Forward,
            (Some(last), _) if follows(read, last) => Direction::Backward,
            (Some(last), Some(before)) if last.start != read.start && step(before, last) == step(last, read) => {
                Direction::Strided
            }
            _ if self.reads.iter().any(|earlier| earlier.end == read.start) => Direction::Forward,
            _ => Direction::Scattered,
        }
    }

    fn adapt(&mut self, read: &Range<u64>, settings: &LoaderSettings) -> Direction {
        let direction = self.direction_of(read, super::residency::page_size());
        if self.direction.replace(direction) != Some(direction) {
            self.frontier = None;
        }
        let window = if direction == Direction::Scattered { self.window / 2 } else { self.window * 2 };
        self.window = window.max(MIN_WINDOW_BYTES).min(settings.max_window_bytes);
        direction
    }

    /// The window is topped up once half of it is used, so that the disk gets long requests.
    fn ahead(&mut self, from: u64, window: u64) -> Option<Range<u64>> {
        let requested = self.frontier.filter(|at| (from..=from + window).contains(at)).unwrap_or(from);
        (requested - from <= window / 2).then(|| requested..*self.frontier.insert(from + window))
    }

    fn behind(&mut self, from: u64) -> Option<Range<u64>> {
        let until = from.saturating_sub(self.window);
        let requested = self.frontier.filter(|at| (until..=from).contains(at)).unwrap_or(from);
        (from - requested <= self.window / 2).then(|| *self.frontier.insert(until)..requested)
    }

    fn strides(&mut self, read: &Range<u64>) -> Vec<Range<u64>> {
        let (stride, length) = (read.start.wrapping_sub(self.reads[0].start) as i64, read.end - read.start);
        let count = (self.window / length).clamp(1, MAX_STRIDES_AHEAD) as i64;
        let requested = self.frontier.map_or(0, |at| at.wrapping_sub(read.start) as i64 / stride).max(0);
        let starts = (requested + 1..=count).map_while(|n| read.start.checked_add_signed(stride.checked_mul(n)?));
        let wanted: Vec<_> = starts.map(|start| start..start + length.min(self.window)).collect();
        self.frontier = wanted.last().map(|range| range.start).or(self.frontier);
        wanted
    }
}

#[derive(Default)]
pub(super) struct PrefetchPlanner {
    /// The most recently read file last.
    histories: Vec<ReadHistory>,
    /// Use counts by (file, page). All are halved when the map gets too large, so pages that are no longer used drop
    /// out.
    uses: FxHashMap<(u64, u64), u32>,
}

impl PrefetchPlanner {
    /// The byte ranges to prefetch after `read`. `warm` means that its pages were all resident without a prefetch.
    pub(super) fn plan(
        &mut self,
        file: u64,
        read: &Range<u64>,
        warm: bool,
        settings: &LoaderSettings,
    ) -> Vec<Range<u64>> {
        let known = self.histories.iter().rposition(|history| history.file == file);
        let mut history =
            known.map_or_else(|| ReadHistory { file, ..ReadHistory::default() }, |index| self.histories.remove(index));
        history.count += 1;
        let wanted = match settings.prefetch {
            Strategy::None => vec![],
            Strategy::Sequential => Vec::from_iter(history.ahead(read.end, settings.window_bytes)),
            Strategy::Random => {
                self.count_uses(file, read, settings);
                if history.count.is_multiple_of(READS_BETWEEN_REWARMS) { self.hottest(file, settings) } else { vec![] }
            }
            Strategy::Adaptive => match history.adapt(read, settings) {
                // The data is already in memory, so querying residency would only slow the pass.
                _ if warm => vec![],
                _ if settings.prefetch.read_ahead(read) != ReadAhead::Off => vec![],
                Direction::Forward => Vec::from_iter(history.ahead(read.end, history.window)),
                Direction::Backward => Vec::from_iter(history.behind(read.start)),
                Direction::Strided => history.strides(read),
                Direction::Scattered => vec![],
            },
        };
        history.reads.truncate(MAX_TRACKED_READS - 1);
        history.reads.push_front(read.clone());
        if self.histories.len() >= MAX_TRACKED_FILES {
            self.histories.remove(0);
        }
        self.histories.push(history);
        wanted
    }

    /// The direction that `adaptive` detected at the last read, and the size of its window.
    pub(super) fn detected(&self) -> Option<(Direction, u64)> {
        self.histories.last().and_then(|history| Some((history.direction?, history.window)))
    }

    fn count_uses(&mut self, file: u64, read: &Range<u64>, settings: &LoaderSettings) {
        let pages = read.start / settings.page_bytes..read.end.div_ceil(settings.page_bytes);
        if pages.end - pages.start > MAX_PAGES_PER_HOT_READ {
            return;
        }
        for page in pages {
            let uses = self.uses.entry((file, page)).or_default();
            *uses = uses.saturating_add(1);
        }
        while self.uses.len() > 4 * settings.hot_pages.max(MAX_PAGES_PER_HOT_READ as usize) {
            self.uses.retain(|_, uses| {
                *uses /= 2;
                *uses > 0
            });
        }
    }

    /// Of the most used pages across all files, those in this file.
    fn hottest(&self, file: u64, settings: &LoaderSettings) -> Vec<Range<u64>> {
        let mut reused: Vec<_> = self.uses.iter().filter(|(_, uses)| **uses > 1).map(|(at, uses)| (uses, at)).collect();
        reused.sort_unstable_by(|a, b| b.cmp(a));
        let ours = reused.into_iter().take(settings.hot_pages).filter(|(_, at)| at.0 == file);
        ours.map(|(_, &(_, page))| page * settings.page_bytes..(page + 1) * settings.page_bytes).collect()
    }
}
