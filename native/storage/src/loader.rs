//! A dataset's loader. For each read it counts page cache hits and misses, and then prefetches according to its
//! strategy.

use std::{
    ops::Range,
    sync::{Arc, Mutex, OnceLock},
};

use base::failure::{Failure, FailureCode, Result};

use crate::{
    ChunkCache, FileReader, LoaderSettings, LoaderStats, ReadMode, SourceFile,
    advice::{self, ReadAhead},
    counters::{Counters, pages_of},
    prefetch::PrefetchPlanner,
    residency,
};

#[derive(Default)]
struct LoaderState {
    settings: LoaderSettings,
    counters: Counters,
    planner: PrefetchPlanner,
}

pub struct Loader {
    state: Mutex<LoaderState>,
    /// Holds data that cannot be read in place from a mapping.
    pub cache: ChunkCache,
}

impl Default for Loader {
    fn default() -> Self {
        let state = LoaderState::default();
        Self { cache: ChunkCache::new(state.settings.cache_limits()), state: Mutex::new(state) }
    }
}

impl Loader {
    pub fn new(settings: LoaderSettings) -> Result<Arc<Self>> {
        let loader = Self::default();
        loader.configure(settings)?;
        Ok(Arc::new(loader))
    }

    pub fn settings(&self) -> LoaderSettings {
        self.state.lock().unwrap().settings
    }

    /// Takes effect at the next read, except `mmap`, which applies only to files opened afterwards.
    pub fn configure(&self, settings: LoaderSettings) -> Result<()> {
        settings.check()?;
        let mut state = self.state.lock().unwrap();
        if settings.page_bytes != state.settings.page_bytes {
            // Pages of two sizes cannot be added up.
            state.counters = Counters::default();
        }
        (state.settings, state.planner) = (settings, PrefetchPlanner::default());
        self.cache.set_limits(settings.cache_limits());
        Ok(())
    }

    pub fn stats(&self) -> LoaderStats {
        let state = self.state.lock().unwrap();
        let (direction, window_bytes) = state.planner.detected().unzip();
        LoaderStats { direction, window_bytes, ..state.counters.stats() }
    }

    pub fn reset_counters(&self) {
        self.state.lock().unwrap().counters = Counters::default();
        self.cache.reset_counters();
    }

    /// Call it after evicting files from the page cache, which also discards their prefetched pages.
    pub fn forget_prefetches(&self) {
        let mut state = self.state.lock().unwrap();
        state.counters.forget_prefetches();
        state.planner = PrefetchPlanner::default();
    }

    /// Opens the file without reading it. It stays open and mapped until the reader and all its slices are dropped.
    pub fn open(self: &Arc<Self>, source: &SourceFile) -> Result<FileReader> {
        if source.bytes == 0 {
            let hint = "A copy or download probably failed. Fetch it again.";
            return Err(Failure::at(FailureCode::EmptyInput, &source.path, "the file is empty.", hint));
        }
        let mut reader = source.reader(if self.settings().mmap { ReadMode::Mapped } else { ReadMode::Sequential })?;
        reader.tracker =
            Some(Arc::new(ReadTracker { loader: self.clone(), key: source.key(), permission: OnceLock::new() }));
        Ok(reader)
    }
}

/// Reports one open file's reads to its loader.
pub(crate) struct ReadTracker {
    loader: Arc<Loader>,
    key: u64,
    permission: OnceLock<std::result::Result<(), &'static str>>,
}

impl ReadTracker {
    /// Called before each read.
    pub fn track(&self, reader: &FileReader, range: &Range<u64>, in_place: bool) {
        let absent = self.absent(reader, range);
        let (settings, wanted) = {
            let LoaderState { settings, counters, planner } = &mut *self.loader.state.lock().unwrap();
            let warm = counters.read(self.key, range, absent.as_deref().map_err(|&it| it), settings.page_bytes);
            (*settings, planner.plan(self.key, range, warm, settings))
        };
        let read_ahead = settings.prefetch.read_ahead(range);
        match reader.mapping.as_ref().filter(|_| in_place) {
            Some(mapping) => mapping.set_read_ahead(read_ahead),
            None => advice::set_read_ahead(&reader.file, read_ahead),
        }
        // Request the read's own missing pages first. With read-ahead off, each would otherwise be a separate fault and
        // disk request. It also puts the read ahead of the prefetch in the disk's queue.
        if !wanted.is_empty() || (in_place && read_ahead == ReadAhead::Off) {
            absent.unwrap_or_else(|_| vec![range.clone()]).into_iter().for_each(|run| will_need(reader, run));
        }
        wanted.into_iter().for_each(|wanted| self.prefetch(reader, wanted, range, settings.page_bytes));
    }

    fn prefetch(&self, reader: &FileReader, wanted: Range<u64>, read: &Range<u64>, page_bytes: u64) {
        let unit = page_bytes.max(residency::page_size());
        let [wanted, read] = [&wanted, read].map(|it| it.start / unit * unit..it.end.next_multiple_of(unit));
        // Leave out the read's own pages, which count as misses and not as prefetches.
        let wanted = match wanted.start < read.start {
            true => wanted.start..wanted.end.min(read.start),
            false => wanted.start.max(read.end)..wanted.end.min(reader.source.bytes),
        };
        if wanted.is_empty() {
            return;
        }
        let Ok(absent) = self.absent(reader, &wanted) else { return will_need(reader, wanted) };
        let mut state = self.loader.state.lock().unwrap();
        pages_of(&absent, page_bytes).for_each(|pages| state.counters.prefetched(self.key, pages));
        drop(state);
        absent.into_iter().for_each(|run| will_need(reader, run));
    }

    /// The parts of a range that are not in the page cache, or why that is unknown.
    fn absent(&self, reader: &FileReader, range: &Range<u64>) -> std::result::Result<Vec<Range<u64>>, &'static str> {
        (*self.permission.get_or_init(|| residency::check_permission(&reader.source)))?;
        match &reader.mapping {
            Some(mapping) => residency::absent(mapping, range.clone()),
            None => residency::absent_unmapped(&reader.file, range.clone()),
        }
    }
}

fn will_need(reader: &FileReader, range: Range<u64>) {
    advice::will_need(&reader.file, reader.mapping.as_ref(), range);
}
