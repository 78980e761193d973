//! The way that every token and value is read: in place from a shared mapping, or by positioned reads. Each read is
//! counted against what the kernel held at that moment, and followed by the strategy's advice.

use std::{
    fs::File,
    hash::BuildHasher,
    ops::Range,
    sync::{Arc, Mutex, OnceLock},
};

use bytes::Bytes;

use super::{
    ChunkCache, LoaderSettings, LoaderStats, Mapping, SourceFile,
    hints::{self, ReadAhead},
    ledger::{Ledger, pages_of},
    prefetch::Planner,
    residency,
};
use crate::{
    failure::{Failure, FailureCode, Result},
    wording::{counted, exact},
};

#[derive(Default)]
struct State {
    settings: LoaderSettings,
    ledger: Ledger,
    planner: Planner,
}

pub struct Loader {
    state: Mutex<State>,
    /// For whatever cannot be read in place.
    pub cache: ChunkCache,
}

impl Default for Loader {
    fn default() -> Self {
        let state = State::default();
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

    /// Takes effect at the next read, except that `mmap` waits for a file's next reader.
    pub fn configure(&self, settings: LoaderSettings) -> Result<()> {
        settings.check()?;
        let mut state = self.state.lock().unwrap();
        if settings.page_bytes != state.settings.page_bytes {
            // Pages of two sizes cannot be added up.
            state.ledger = Ledger::default();
        }
        (state.settings, state.planner) = (settings, Planner::default());
        self.cache.set_limits(settings.cache_limits());
        Ok(())
    }

    pub fn stats(&self) -> LoaderStats {
        let state = self.state.lock().unwrap();
        let (direction, window_bytes) = state.planner.detected().unzip();
        LoaderStats { direction, window_bytes, ..state.ledger.stats() }
    }

    pub fn reset_counters(&self) {
        self.state.lock().unwrap().ledger = Ledger::default();
        self.cache.reset_counters();
    }

    /// After an eviction, what was asked for is no longer on its way.
    pub fn forget_prefetches(&self) {
        let mut state = self.state.lock().unwrap();
        state.ledger.forget_prefetches();
        state.planner = Planner::default();
    }

    /// Reads nothing. The file stays open, and mapped, until the handle and all that it gave out are dropped.
    pub fn open(self: &Arc<Self>, source: &SourceFile) -> Result<Handle> {
        if source.bytes == 0 {
            let hint = "A copy or download probably failed. Fetch it again.";
            return Err(Failure::at(FailureCode::EmptyInput, &source.path, "the file is empty.", hint));
        }
        let file = source.open()?;
        let mapping =
            self.settings().mmap.then(|| Mapping::of(source, &file)).transpose().map_err(|error| Failure {
                hint: "If its file system cannot map files, pass --no-mmap.".into(),
                ..Failure::reading(&source.path, &error)
            })?;
        Ok(Handle {
            loader: self.clone(),
            key: std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default().hash_one(source),
            source: source.clone(),
            file,
            mapped: mapping.map(|mapping| (mapping.clone(), Bytes::from_owner(mapping))),
            may_ask: OnceLock::new(),
        })
    }
}

/// One open file. Threads may share it.
pub struct Handle {
    pub loader: Arc<Loader>,
    pub source: SourceFile,
    /// Stands for the file's identity.
    pub key: u64,
    file: File,
    mapped: Option<(Mapping, Bytes)>,
    may_ask: OnceLock<std::result::Result<(), &'static str>>,
}

impl Handle {
    pub fn is_mapped(&self) -> bool {
        self.mapped.is_some()
    }

    /// A view of the mapping, or without one a copy.
    pub fn read(&self, offset: u64, length: u64) -> Result<Bytes> {
        self.read_around(offset, length, [0, 0])
    }

    /// With so many bytes before and after, which are seldom looked at and so are not counted as read.
    pub fn read_around(&self, offset: u64, length: u64, [before, after]: [u64; 2]) -> Result<Bytes> {
        let whole = self.inside(offset.wrapping_sub(before), length.saturating_add(before).saturating_add(after))?;
        let Some((_, bytes)) = &self.mapped else {
            let mut copy = vec![0; (whole.end - whole.start) as usize];
            return self.read_into(whole.start, &mut copy).map(|()| copy.into());
        };
        self.prepare(offset..offset + length, true);
        Ok(bytes.slice(whole.start as usize..whole.end as usize))
    }

    /// Always a positioned read, so the file's pages do not count towards the process's memory.
    pub fn read_into(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        self.prepare(self.inside(offset, buffer.len() as u64)?, false);
        self.source.fill(&self.file, offset, buffer)
    }

    fn inside(&self, offset: u64, length: u64) -> Result<Range<u64>> {
        let end = offset.checked_add(length).filter(|&end| end <= self.source.bytes);
        end.map(|end| offset..end).ok_or_else(|| {
            let (asked, size) = (counted(length, "byte"), exact(self.source.bytes));
            let cause = format!("cannot read {asked} at byte {}: the file has {size}.", exact(offset));
            Failure::at(FailureCode::OutOfRange, &self.source.path, cause, "Read inside the file.")
        })
    }

    fn prepare(&self, range: Range<u64>, in_place: bool) {
        if range.is_empty() {
            return;
        }
        let absent = self.absent(&range);
        let (settings, wanted) = {
            let State { settings, ledger, planner } = &mut *self.loader.state.lock().unwrap();
            let warm = ledger.read(self.key, &range, absent.as_deref().map_err(|&it| it), settings.page_bytes);
            (*settings, planner.plan(self.key, &range, warm, settings))
        };
        let read_ahead = settings.prefetch.read_ahead(&range);
        match self.mapped.as_ref().filter(|_| in_place) {
            Some((mapping, _)) => mapping.set_read_ahead(read_ahead),
            None => hints::set_read_ahead(&self.file, read_ahead),
        }
        // With read-ahead off each absent page would be a fault and a request of its own. Before a prefetch, this
        // puts the read first in the disk's queue.
        if !wanted.is_empty() || (in_place && read_ahead == ReadAhead::Off) {
            absent.unwrap_or_else(|_| vec![range.clone()]).into_iter().for_each(|run| self.will_need(run));
        }
        wanted.into_iter().for_each(|wanted| self.prefetch(wanted, &range, settings.page_bytes));
    }

    fn prefetch(&self, wanted: Range<u64>, read: &Range<u64>, page_bytes: u64) {
        let unit = page_bytes.max(residency::page_size());
        let [wanted, read] = [&wanted, read].map(|it| it.start / unit * unit..it.end.next_multiple_of(unit));
        // The pages of the read itself are its misses.
        let wanted = match wanted.start < read.start {
            true => wanted.start..wanted.end.min(read.start),
            false => wanted.start.max(read.end)..wanted.end.min(self.source.bytes),
        };
        if wanted.is_empty() {
            return;
        }
        let Ok(absent) = self.absent(&wanted) else { return self.will_need(wanted) };
        let mut state = self.loader.state.lock().unwrap();
        pages_of(&absent, page_bytes).for_each(|pages| state.ledger.prefetched(self.key, pages));
        drop(state);
        absent.into_iter().for_each(|run| self.will_need(run));
    }

    fn will_need(&self, range: Range<u64>) {
        hints::will_need(&self.file, self.mapped.as_ref().map(|(mapping, _)| mapping), range);
    }

    /// The parts of a range that the kernel does not hold, or why it will not say.
    fn absent(&self, range: &Range<u64>) -> std::result::Result<Vec<Range<u64>>, &'static str> {
        (*self.may_ask.get_or_init(|| residency::may_ask(&self.source)))?;
        match &self.mapped {
            Some((mapping, _)) => residency::absent(mapping, range.clone()),
            None => residency::absent_unmapped(&self.file, range.clone()),
        }
    }
}
