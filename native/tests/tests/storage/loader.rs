//! Mappings, bounds, and that no setting changes what is read.

use std::fs;

use proptest::prelude::*;

use base::failure::FailureCode;
use storage::{Loader, LoaderSettings, Mapping};

use crate::files::{on_disk, seeded, source, varied};

#[test]
fn readers_share_a_mapping_that_goes_with_the_last_of_them() {
    let (_folder, path) = on_disk(b"first");
    let file = source(&path);
    let read = |file| Loader::new(LoaderSettings::default()).unwrap().open(file).unwrap().read(0, 5).unwrap();
    assert!(Mapping::existing(&file).is_none());
    let (a, b) = (read(&file), read(&file));
    assert_eq!(a.as_ptr(), b.as_ptr());

    if cfg!(unix) {
        fs::write(path.with_extension("new"), b"other").unwrap();
        fs::rename(path.with_extension("new"), &path).unwrap();
        assert_eq!((&read(&source(&path))[..], &a[..]), (&b"other"[..], &b"first"[..]));
    }
    drop(a);
    assert!(Mapping::existing(&file).is_some());
    drop(b);
    assert!(Mapping::existing(&file).is_none());
}

#[test]
fn empty_files_and_reads_outside_a_file_are_errors() {
    let ((_a, empty), (_b, short)) = (on_disk(b""), on_disk(b"0123456789"));
    for mmap in [true, false] {
        let loader = Loader::new(LoaderSettings { mmap, ..Default::default() }).unwrap();
        assert_eq!(loader.open(&source(&empty)).err().unwrap().code, FailureCode::EmptyInput);
        let reader = loader.open(&source(&short)).unwrap();
        assert_eq!(Mapping::existing(&reader.source).is_some(), mmap);
        for (offset, length) in [(0, 11), (10, 1), (11, 0), (u64::MAX, 2), (2, u64::MAX)] {
            assert_eq!(reader.read(offset, length).unwrap_err().code, FailureCode::OutOfRange);
        }
        assert_eq!((reader.read(10, 0).unwrap().len(), loader.stats().reads), (0, 0));
    }
    let odd_pages = LoaderSettings { page_bytes: 5000, ..Default::default() };
    assert_eq!(Loader::new(odd_pages).err().unwrap().code, FailureCode::BadOption);
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn no_setting_changes_a_read(
        mmap: bool,
        strategy in 0..4_usize,
        page_shift in 9..18_u32,
        window_bytes in 1..1_u64 << 18,
        reads in prop::collection::vec((0..200_000_u64, 1..50_000_u64), 1..80),
    ) {
        use storage::Strategy::*;
        let bytes = varied(250_000);
        let (_folder, path) = on_disk(&bytes);
        let (prefetch, page_bytes) = ([None, Sequential, Random, Adaptive][strategy], 1 << page_shift);
        let settings = LoaderSettings { mmap, prefetch, page_bytes, window_bytes, ..Default::default() };
        let loader = Loader::new(settings).unwrap();
        let reader = loader.open(&source(&path)).unwrap();
        prop_assert_eq!(reader.source.evict().is_ok(), cfg!(target_os = "linux"));
        let mut pages = 0;
        for &(offset, length) in &reads {
            prop_assert!(reader.read(offset, length).unwrap() == bytes[offset as usize..][..length as usize]);
            pages += (offset + length).div_ceil(page_bytes) - offset / page_bytes;
        }
        let stats = loader.stats();
        prop_assert_eq!((stats.reads, stats.bytes_read), (reads.len() as u64, reads.iter().map(|it| it.1).sum()));
        prop_assert!(stats.page_hits.zip(stats.page_misses).is_none_or(|(hits, misses)| hits + misses == pages));
        prop_assert!(stats.prefetched_used <= stats.pages_prefetched && stats.pages_prefetched <= stats.pages_loaded);
    }
}
