//! What each strategy really brings into the page cache, as the kernel reports it.

use std::{
    collections::BTreeSet,
    hint::black_box,
    ops::Range,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use tempfile::TempDir;

use storage::{
    Direction, FileReader, Loader, LoaderSettings, LoaderStats, Strategy,
    residency::{self, page_size},
};

use crate::files::{on_disk, source};

const PAGES: u64 = 4096;
const WINDOW: u64 = 128;

struct Cold {
    reader: FileReader,
    loader: Arc<Loader>,
    _folder: TempDir,
}

impl Cold {
    fn under(prefetch: Strategy, mmap: bool) -> Self {
        let (_folder, path) = on_disk(&vec![1; (PAGES * page_size()) as usize]);
        let window_bytes = WINDOW * page_size();
        let settings = LoaderSettings {
            prefetch,
            mmap,
            window_bytes,
            max_window_bytes: window_bytes,
            hot_pages: 2,
            ..Default::default()
        };
        let loader = Loader::new(settings).unwrap();
        let cold = Self { reader: loader.open(&source(&path)).unwrap(), loader, _folder };
        cold.evict();
        cold
    }

    fn evict(&self) {
        self.reader.source.evict().unwrap();
        self.expect([]);
    }

    fn touch(&self, pages: Range<u64>) {
        let bytes = self.reader.read(pages.start * page_size(), (pages.end - pages.start) * page_size()).unwrap();
        black_box(crc32fast::hash(&bytes));
    }

    fn resident(&self) -> BTreeSet<u64> {
        let heat = residency::measure(&self.reader.source, String::new(), Some(PAGES)).heat.unwrap();
        (0..).zip(heat).filter(|&(_, share)| share == 1.0).map(|(page, _)| page).collect()
    }

    /// Advice is carried out in the background. The deadline only keeps a failure from hanging.
    fn await_resident(&self, is_done: impl Fn(&BTreeSet<u64>) -> bool) -> BTreeSet<u64> {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !is_done(&self.resident()) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(5));
        }
        self.resident()
    }

    fn expect(&self, pages: impl IntoIterator<Item = u64>) {
        let expected = BTreeSet::from_iter(pages);
        assert_eq!(self.await_resident(|resident| resident.is_superset(&expected)), expected);
    }

    fn stats(&self) -> LoaderStats {
        self.loader.stats()
    }
}

#[test]
fn a_hit_is_a_page_that_the_kernel_held() {
    let file = Cold::under(Strategy::Random, true);
    let counts = || file.stats().page_hits.zip(file.stats().page_misses).unwrap();
    file.touch(10..14);
    file.touch(12..16);
    assert_eq!(counts(), (2, 6));
    file.evict();
    file.touch(10..14);
    assert_eq!(counts(), (2, 10), "having read a page before does not make it a hit");
    std::fs::read(&file.reader.source.path).unwrap();
    file.touch(3000..3005);
    assert_eq!(counts(), (7, 10), "a page that someone else brought in is one");
}

#[test]
fn none_prefetches_nothing_and_leaves_read_ahead_to_the_kernel() {
    let file = Cold::under(Strategy::None, true);
    file.touch(2000..2001);
    assert!(file.await_resident(|resident| resident.len() > 1).len() > 1);
    assert_eq!((file.stats().pages_prefetched, file.stats().pages_loaded), (Some(0), Some(1)));
}

#[test]
fn sequential_brings_in_its_window_and_counts_what_is_used() {
    let file = Cold::under(Strategy::Sequential, true);
    file.touch(1000..1001);
    file.expect(1000..1001 + WINDOW);
    file.touch(1001..1011);
    let stats = file.stats();
    assert_eq!([stats.pages_prefetched, stats.prefetched_used], [Some(WINDOW), Some(10)]);
    assert_eq!([stats.page_hits, stats.page_misses, stats.pages_loaded], [Some(10), Some(1), Some(WINDOW + 1)]);
}

#[test]
fn random_brings_in_only_what_is_read() {
    for mmap in [true, false] {
        let (file, pages) = (Cold::under(Strategy::Random, mmap), [7, 3000, 512, 513, 90]);
        pages.iter().for_each(|&page| file.touch(page..page + 1));
        file.expect(pages);
    }
}

#[test]
fn random_keeps_the_most_used_pages_warm_and_no_more() {
    let file = Cold::under(Strategy::Random, true);
    for (page, uses) in [(100, 9), (900, 7), (1700, 3), (2500, 1)] {
        (0..uses).for_each(|_| file.touch(page..page + 1));
    }
    file.evict();
    (3000..3064).for_each(|page| file.touch(page..page + 1));
    file.expect([100, 900].into_iter().chain(3000..3064));
}

#[test]
fn adaptive_follows_reads_forward_and_backward() {
    for mmap in [true, false] {
        let file = Cold::under(Strategy::Adaptive, mmap);
        (0..8).for_each(|n| file.touch(1000 + 4 * n..1004 + 4 * n));
        assert_eq!(file.stats().direction, Some(Direction::Forward));
        let resident =
            file.await_resident(|resident| resident.range(1000..1032 + WINDOW / 2).count() as u64 == 32 + WINDOW / 2);
        assert!(
            resident.first() == Some(&1000) && (1031 + WINDOW / 2..1032 + WINDOW).contains(resident.last().unwrap())
        );

        let file = Cold::under(Strategy::Adaptive, mmap);
        (0..8).for_each(|n| file.touch(2996 - 4 * n..3000 - 4 * n));
        assert_eq!(file.stats().direction, Some(Direction::Backward));
        let resident = file.await_resident(|resident| resident.contains(&(2968 - WINDOW / 2)));
        assert!(
            resident.last() == Some(&2999) && (2968 - WINDOW..=2968 - WINDOW / 2).contains(resident.first().unwrap())
        );
    }
}

#[test]
fn adaptive_fetches_the_next_strides_and_nothing_between_them() {
    let file = Cold::under(Strategy::Adaptive, true);
    (0..8).for_each(|n| file.touch(100 * n..100 * n + 16));
    assert_eq!(file.stats().direction, Some(Direction::Strided));
    file.expect((0..8 + WINDOW / 16).flat_map(|n| 100 * n..100 * n + 16));
}

#[test]
fn adaptive_leaves_long_reads_to_the_kernel() {
    let file = Cold::under(Strategy::Adaptive, true);
    (0..3).for_each(|n| file.touch(512 * n..512 * (n + 1)));
    assert_eq!((file.stats().direction, file.stats().pages_prefetched), (Some(Direction::Forward), Some(0)));
    assert!(file.await_resident(|resident| resident.len() > 1536).len() > 1536);
}

#[test]
fn adaptive_grows_its_window_to_the_maximum_and_shrinks_it_again() {
    let file = Cold::under(Strategy::Adaptive, true);
    let window_after = |page: u64| {
        file.touch(page..page + 1);
        file.stats().window_bytes.unwrap()
    };
    let grown: Vec<_> = (0..12).map(window_after).collect();
    assert!(grown.is_sorted() && grown[0] < grown[11] && grown[11] == WINDOW * page_size());
    let prefetched = file.stats().pages_prefetched;
    assert_eq!([3000, 700].map(window_after), [grown[11] / 2, grown[11] / 4]);
    assert_eq!((file.stats().direction, file.stats().pages_prefetched), (Some(Direction::Scattered), prefetched));
}
