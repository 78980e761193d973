//! The chunk cache's bounds, with a clock that the tests move.

use std::{
    sync::{
        Arc, Barrier,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

use bytes::Bytes;

use base::failure::{Failure, FailureCode};
use storage::{CacheLimits, ChunkCache, ChunkKey};

const IDLE: Duration = Duration::from_secs(300);

fn cache(chunks: usize, bytes: u64) -> (ChunkCache, Arc<AtomicU64>) {
    let seconds = Arc::new(AtomicU64::new(0));
    let clock = seconds.clone();
    (
        ChunkCache::with_clock(CacheLimits { chunks, bytes, idle: IDLE }, move || {
            Duration::from_secs(clock.load(SeqCst))
        }),
        seconds,
    )
}

fn key(number: u64, bytes: u64) -> ChunkKey {
    ChunkKey { file: 1, offset: number, first_element: number, elements: bytes, bytes }
}

fn get(cache: &ChunkCache, number: u64, bytes: u64) -> Bytes {
    cache.get(key(number, bytes), "a", || Ok(vec![number as u8; bytes as usize].into())).unwrap()
}

fn held(cache: &ChunkCache) -> Vec<u64> {
    cache.contents().iter().map(|chunk| chunk.first_element).collect()
}

#[test]
fn the_least_recently_used_goes_first_and_each_cause_is_counted() {
    let (cache, _) = cache(3, 100);
    let first = get(&cache, 1, 10);
    for number in [2, 3, 1, 4] {
        get(&cache, number, 10);
    }
    assert_eq!(held(&cache), [4, 1, 3]);
    assert_eq!(get(&cache, 1, 10).as_ptr(), first.as_ptr(), "a hit copies nothing");
    get(&cache, 5, 85);
    assert_eq!(held(&cache), [5, 1]);
    cache.set_limits(CacheLimits { chunks: 1, bytes: 100, idle: IDLE });
    let stats = cache.stats();
    assert_eq!((stats.chunks, stats.bytes, stats.hits, stats.misses), (1, 85, 2, 5));
    cache.clear();
    let evictions = cache.stats().evictions;
    assert_eq!((evictions.count, evictions.memory, evictions.cleared, cache.stats().bytes), (3, 1, 1, 0));
}

#[test]
fn use_renews_the_time_to_live() {
    let (cache, seconds) = cache(3, 100);
    get(&cache, 1, 10);
    get(&cache, 2, 10);
    seconds.store(299, SeqCst);
    get(&cache, 1, 10);
    seconds.store(598, SeqCst);
    assert_eq!(held(&cache), [1]);
    seconds.store(599, SeqCst);
    assert_eq!((held(&cache), cache.stats().evictions.idle), (vec![], 2));
}

#[test]
fn a_load_that_fails_or_cannot_fit_leaves_nothing_behind() {
    let (cache, _) = cache(1, 100);
    assert_eq!(cache.get(key(1, 101), "a", || unreachable!()).unwrap_err().code, FailureCode::OverLimit);
    assert!(cache.get(key(1, 10), "a", || Err(Failure::internal("no"))).is_err());
    assert!(thread::scope(|scope| scope.spawn(|| cache.get(key(1, 10), "a", || panic!("no"))).join().is_err()));
    assert_eq!((cache.stats().chunks, get(&cache, 1, 10).len()), (0, 10));
}

#[test]
fn threads_that_want_one_chunk_share_one_load() {
    let ((cache, _), start) = (cache(2, 100), Barrier::new(8));
    thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(|| (start.wait(), get(&cache, 1, 10))))));
    assert_eq!((cache.stats().misses, cache.stats().hits), (1, 7));
}

#[test]
fn the_bounds_hold_under_threads() {
    let (cache, seconds) = cache(4, 150);
    let expect_bounds = || assert!(matches!(cache.stats(), stats if stats.chunks <= 4 && stats.bytes <= 150));
    let work = |thread: u64| {
        for step in 0..500 {
            let number = (step * step + thread * 7) % 11;
            let load = || {
                expect_bounds();
                thread::yield_now();
                Ok(vec![number as u8; 10 + 7 * number as usize].into())
            };
            let chunk = cache.get(key(number, 10 + 7 * number), "a", load).unwrap();
            assert!(chunk.iter().all(|&byte| u64::from(byte) == number));
            seconds.fetch_add(if step % 50 == 0 { 300 } else { 1 }, SeqCst);
            expect_bounds();
        }
    };
    thread::scope(|scope| (0..8).for_each(|thread| drop(scope.spawn(move || work(thread)))));
    let stats = cache.stats();
    let gone = stats.evictions.count + stats.evictions.memory + stats.evictions.idle;
    assert_eq!((stats.hits + stats.misses, gone + stats.chunks as u64), (4000, stats.misses));
}
