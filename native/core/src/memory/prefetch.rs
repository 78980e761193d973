//! What each strategy asks for after a read. This only plans: the loader advises the kernel.

use std::{collections::VecDeque, ops::Range};

use rustc_hash::FxHashMap;
use serde::Serialize;
use ts_rs::TS;

use super::{LoaderSettings, Strategy, hints::ReadAhead};

const FILES_REMEMBERED: usize = 128;
/// The workers of a scan take neighbouring segments in any order.
const READS_REMEMBERED: usize = 8;
const LEAST_WINDOW_BYTES: u64 = 64 << 10;
const MOST_STRIDES_AHEAD: u64 = 64;
/// `adaptive` leaves longer reads to the kernel, whose own read-ahead uses large folios: advice does not, and so takes
/// about four times the system time on a cold scan.
const LONGEST_ADVISED_READ: u64 = 1 << 20;
const READS_BETWEEN_REWARMS: u64 = 64;
/// A longer read is a scan, and says nothing of which pages are in demand.
const MOST_PAGES_OF_A_HOT_READ: u64 = 256;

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
            Self::Adaptive if read.end - read.start > LONGEST_ADVISED_READ => ReadAhead::Usual,
            Self::None => ReadAhead::Usual,
            Self::Sequential => ReadAhead::Eager,
            Self::Random | Self::Adaptive => ReadAhead::Off,
        }
    }
}

/// The recent reads of one file.
#[derive(Default)]
struct Trail {
    file: u64,
    count: u64,
    /// The latest first.
    reads: VecDeque<Range<u64>>,
    direction: Option<Direction>,
    window: u64,
    /// How far in `direction` the kernel has been asked to read.
    frontier: Option<u64>,
}

impl Trail {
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
        self.window = window.max(LEAST_WINDOW_BYTES).min(settings.max_window_bytes);
        direction
    }

    /// The window is topped up once half of it is used, so that the disk gets long requests.
    fn ahead(&mut self, from: u64, window: u64) -> Option<Range<u64>> {
        let asked = self.frontier.filter(|at| (from..=from + window).contains(at)).unwrap_or(from);
        (asked - from <= window / 2).then(|| asked..*self.frontier.insert(from + window))
    }

    fn behind(&mut self, from: u64) -> Option<Range<u64>> {
        let until = from.saturating_sub(self.window);
        let asked = self.frontier.filter(|at| (until..=from).contains(at)).unwrap_or(from);
        (from - asked <= self.window / 2).then(|| *self.frontier.insert(until)..asked)
    }

    fn strides(&mut self, read: &Range<u64>) -> Vec<Range<u64>> {
        let (stride, length) = (read.start.wrapping_sub(self.reads[0].start) as i64, read.end - read.start);
        let count = (self.window / length).clamp(1, MOST_STRIDES_AHEAD) as i64;
        let asked = self.frontier.map_or(0, |at| at.wrapping_sub(read.start) as i64 / stride).max(0);
        let starts = (asked + 1..=count).map_while(|n| read.start.checked_add_signed(stride.checked_mul(n)?));
        let wanted: Vec<_> = starts.map(|start| start..start + length.min(self.window)).collect();
        self.frontier = wanted.last().map(|range| range.start).or(self.frontier);
        wanted
    }
}

#[derive(Default)]
pub(super) struct Planner {
    /// The most recently read file last.
    trails: Vec<Trail>,
    /// By file and page. Counts are halved when there are too many, so old favourites fade.
    uses: FxHashMap<(u64, u64), u32>,
}

impl Planner {
    /// The byte ranges to fetch after `read`. `warm` says that it found its pages there unaided.
    pub(super) fn plan(&mut self, file: u64, read: &Range<u64>, warm: bool, with: &LoaderSettings) -> Vec<Range<u64>> {
        let known = self.trails.iter().rposition(|trail| trail.file == file);
        let mut trail = known.map_or_else(|| Trail { file, ..Trail::default() }, |index| self.trails.remove(index));
        trail.count += 1;
        let wanted = match with.prefetch {
            Strategy::None => vec![],
            Strategy::Sequential => Vec::from_iter(trail.ahead(read.end, with.window_bytes)),
            Strategy::Random => {
                self.count_uses(file, read, with);
                if trail.count.is_multiple_of(READS_BETWEEN_REWARMS) { self.hottest(file, with) } else { vec![] }
            }
            Strategy::Adaptive => match trail.adapt(read, with) {
                // Asking what is absent would only slow a pass over data that is in memory.
                _ if warm => vec![],
                _ if with.prefetch.read_ahead(read) != ReadAhead::Off => vec![],
                Direction::Forward => Vec::from_iter(trail.ahead(read.end, trail.window)),
                Direction::Backward => Vec::from_iter(trail.behind(read.start)),
                Direction::Strided => trail.strides(read),
                Direction::Scattered => vec![],
            },
        };
        trail.reads.truncate(READS_REMEMBERED - 1);
        trail.reads.push_front(read.clone());
        if self.trails.len() >= FILES_REMEMBERED {
            self.trails.remove(0);
        }
        self.trails.push(trail);
        wanted
    }

    /// What `adaptive` made of the last read, with its window.
    pub(super) fn detected(&self) -> Option<(Direction, u64)> {
        self.trails.last().and_then(|trail| Some((trail.direction?, trail.window)))
    }

    fn count_uses(&mut self, file: u64, read: &Range<u64>, settings: &LoaderSettings) {
        let pages = read.start / settings.page_bytes..read.end.div_ceil(settings.page_bytes);
        if pages.end - pages.start > MOST_PAGES_OF_A_HOT_READ {
            return;
        }
        for page in pages {
            let uses = self.uses.entry((file, page)).or_default();
            *uses = uses.saturating_add(1);
        }
        while self.uses.len() > 4 * settings.hot_pages.max(MOST_PAGES_OF_A_HOT_READ as usize) {
            self.uses.retain(|_, uses| {
                *uses /= 2;
                *uses > 0
            });
        }
    }

    /// This file's share of the most used pages of all files.
    fn hottest(&self, file: u64, settings: &LoaderSettings) -> Vec<Range<u64>> {
        let mut reused: Vec<_> = self.uses.iter().filter(|(_, uses)| **uses > 1).map(|(at, uses)| (uses, at)).collect();
        reused.sort_unstable_by(|a, b| b.cmp(a));
        let ours = reused.into_iter().take(settings.hot_pages).filter(|(_, at)| at.0 == file);
        ours.map(|(_, &(_, page))| page * settings.page_bytes..(page + 1) * settings.page_bytes).collect()
    }
}
