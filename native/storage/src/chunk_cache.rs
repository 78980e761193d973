//! A bounded cache of chunks that were read or decompressed. A hit shares the chunk and copies nothing.

use std::{
    sync::{Arc, Condvar, Mutex, MutexGuard, Weak},
    thread,
    time::{Duration, Instant},
};

use bytes::Bytes;
use serde::Serialize;
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode, Result},
    text::{Opt, text},
    wording::{counted, exact},
};

const SWEEP_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy)]
pub struct CacheLimits {
    pub chunks: usize,
    pub bytes: u64,
    /// How long a chunk stays after its last use.
    pub idle: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ChunkKey {
    pub file: u64,
    /// Together with `bytes`, identifies the chunk within its file.
    pub offset: u64,
    pub first_element: u64,
    pub elements: u64,
    pub bytes: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, TS)]
pub struct Evictions {
    /// Evicted to stay within the limit on the number of chunks.
    pub count: u64,
    /// Evicted to stay within the memory limit.
    pub memory: u64,
    pub idle: u64,
    pub cleared: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, TS)]
pub struct CacheStats {
    /// Includes chunks that are still loading.
    pub chunks: usize,
    pub elements: u64,
    pub bytes: u64,
    pub hits: u64,
    pub misses: u64,
    pub evictions: Evictions,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CachedChunk {
    pub file: String,
    pub first_element: u64,
    pub elements: u64,
    pub bytes: u64,
    pub hits: u64,
    pub idle_seconds: f64,
}

struct CacheEntry {
    key: ChunkKey,
    file: String,
    /// `None` while loading. The entry already counts towards the limits, and cannot be evicted.
    data: Option<Bytes>,
    hits: u64,
    last_used: Duration,
}

struct CacheState {
    limits: CacheLimits,
    /// The least recently used first.
    entries: Vec<CacheEntry>,
    hits: u64,
    misses: u64,
    evictions: Evictions,
    sweeping: bool,
}

impl CacheState {
    fn bytes(&self) -> u64 {
        self.entries.iter().map(|entry| entry.key.bytes).sum()
    }

    fn remove_loaded(&mut self, should_remove: impl Fn(&CacheEntry) -> bool) -> u64 {
        self.entries.extract_if(.., |entry| entry.data.is_some() && should_remove(entry)).count() as u64
    }

    /// Evicts until `chunks` more chunks and `bytes` more bytes fit. Returns false if only loading entries are left to
    /// evict.
    fn make_room(&mut self, chunks: usize, bytes: u64) -> bool {
        loop {
            let too_many = self.entries.len() + chunks > self.limits.chunks;
            if !too_many && self.bytes() + bytes <= self.limits.bytes {
                return true;
            }
            let Some(oldest) = self.entries.iter().position(|entry| entry.data.is_some()) else { return false };
            self.entries.remove(oldest);
            *if too_many { &mut self.evictions.count } else { &mut self.evictions.memory } += 1;
        }
    }
}

struct SharedCache {
    state: Mutex<CacheState>,
    changed: Condvar,
    clock: Box<dyn Fn() -> Duration + Send + Sync>,
}

impl SharedCache {
    /// Locks the state, and first evicts chunks that have been idle too long.
    fn lock_and_expire(&self) -> MutexGuard<'_, CacheState> {
        let mut state = self.state.lock().unwrap();
        let (now, idle) = ((self.clock)(), state.limits.idle);
        state.evictions.idle += state.remove_loaded(|entry| now.saturating_sub(entry.last_used) >= idle);
        state
    }
}

/// A background loop that frees idle chunks when the cache is not being used. It ends once the cache is empty or
/// dropped.
fn sweep(cache: &Weak<SharedCache>) {
    loop {
        thread::sleep(SWEEP_INTERVAL);
        let Some(cache) = cache.upgrade() else { return };
        let mut state = cache.lock_and_expire();
        state.sweeping = !state.entries.is_empty();
        if !state.sweeping {
            return;
        }
    }
}

/// Completes or removes a loading entry on drop, even after a panic, so that waiting threads always wake.
struct LoadGuard<'a> {
    cache: &'a SharedCache,
    key: ChunkKey,
    data: Option<Bytes>,
}

impl Drop for LoadGuard<'_> {
    fn drop(&mut self) {
        let mut state = self.cache.lock_and_expire();
        if let Some(index) = state.entries.iter().position(|entry| entry.key == self.key) {
            let entry =
                CacheEntry { data: self.data.take(), last_used: (self.cache.clock)(), ..state.entries.remove(index) };
            state.entries.extend(entry.data.is_some().then_some(entry));
        }
        // The limits may have been lowered meanwhile.
        state.make_room(0, 0);
        self.cache.changed.notify_all();
    }
}

pub struct ChunkCache(Arc<SharedCache>);

impl ChunkCache {
    pub fn new(limits: CacheLimits) -> Self {
        let started = Instant::now();
        Self::with_clock(limits, move || started.elapsed())
    }

    pub fn with_clock(limits: CacheLimits, clock: impl Fn() -> Duration + Send + Sync + 'static) -> Self {
        let state = CacheState {
            limits,
            entries: vec![],
            hits: 0,
            misses: 0,
            evictions: Evictions::default(),
            sweeping: false,
        };
        Self(Arc::new(SharedCache { state: Mutex::new(state), changed: Condvar::new(), clock: Box::new(clock) }))
    }

    /// Threads that want the same chunk share one `load`, which runs outside the lock.
    pub fn get(&self, key: ChunkKey, file: &str, load: impl FnOnce() -> Result<Bytes>) -> Result<Bytes> {
        let mut state = self.0.lock_and_expire();
        loop {
            match state.entries.iter().position(|entry| entry.key == key) {
                Some(index) => {
                    if let Some(data) = state.entries[index].data.clone() {
                        let entry = state.entries.remove(index);
                        state.entries.push(CacheEntry { hits: entry.hits + 1, last_used: (self.0.clock)(), ..entry });
                        state.hits += 1;
                        return Ok(data);
                    }
                }
                None if key.bytes > state.limits.bytes => return Err(too_large(file, key.bytes, state.limits.bytes)),
                None if state.make_room(1, key.bytes) => break,
                None => {}
            }
            state = self.0.changed.wait(state).unwrap();
        }
        state.misses += 1;
        state.entries.push(CacheEntry { key, file: file.into(), data: None, hits: 0, last_used: (self.0.clock)() });
        if !state.sweeping {
            let cache = Arc::downgrade(&self.0);
            state.sweeping = thread::Builder::new().spawn(move || sweep(&cache)).is_ok();
        }
        drop(state);
        let mut loading = LoadGuard { cache: &self.0, key, data: None };
        Ok(loading.data.insert(load()?).clone())
    }

    pub fn set_limits(&self, limits: CacheLimits) {
        let mut state = self.0.lock_and_expire();
        state.limits = limits;
        state.make_room(0, 0);
        self.0.changed.notify_all();
    }

    pub fn clear(&self) {
        let mut state = self.0.lock_and_expire();
        state.evictions.cleared += state.remove_loaded(|_| true);
    }

    pub(super) fn reset_counters(&self) {
        let mut state = self.0.lock_and_expire();
        (state.hits, state.misses, state.evictions) = Default::default();
    }

    pub fn stats(&self) -> CacheStats {
        let state = self.0.lock_and_expire();
        CacheStats {
            chunks: state.entries.len(),
            elements: state.entries.iter().map(|entry| entry.key.elements).sum(),
            bytes: state.bytes(),
            hits: state.hits,
            misses: state.misses,
            evictions: state.evictions,
        }
    }

    /// The most recently used first.
    pub fn contents(&self) -> Vec<CachedChunk> {
        let (state, now) = (self.0.lock_and_expire(), (self.0.clock)());
        let describe = |CacheEntry { key, file, hits, last_used, .. }: &CacheEntry| CachedChunk {
            file: file.clone(),
            first_element: key.first_element,
            elements: key.elements,
            bytes: key.bytes,
            hits: *hits,
            idle_seconds: now.saturating_sub(*last_used).as_secs_f64(),
        };
        state.entries.iter().rev().map(describe).collect()
    }
}

fn too_large(file: &str, bytes: u64, limit: u64) -> Failure {
    let message =
        format!("{file}: a chunk takes {}, and the cache's memory limit is {}.", counted(bytes, "byte"), exact(limit));
    let hint = text!("Raise {}, or convert it with {}.", Opt::CacheMemory, Opt::Preset.set_to("low-memory"));
    Failure::new(FailureCode::OverLimit, message, hint)
}
