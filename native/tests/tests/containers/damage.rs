//! A damaged container gives a finding or a clean read: never a failure, a crash, a hang or a huge allocation.

use std::{fs, path::Path};

use base::{
    failure::FailureCode,
    model::{Code, Finding},
};
use dataset::Dataset;

use crate::{
    HEAP, HEAP_USERS,
    cases::open,
    files::{Parquet, every_kind},
    reading::{errors, open_bytes, rows_of},
    share_heap,
};

/// The checks' own tables are most of this.
const MAX_HEAP_BYTES: usize = 64 << 20;

/// Decodes every piece and every row's bounds, as a scan does, at a fraction of the cost of validation.
fn read(path: &Path, bytes: &[u8]) -> (Dataset, Option<Vec<u32>>, Vec<Finding>) {
    fs::write(path, bytes).unwrap();
    let dataset = open(path, 1);
    let read = dataset.ids(0..dataset.tokens).and_then(|ids| {
        let parts = dataset.shards[0].bounds()?.map(|bounds| bounds.parts_in(0..dataset.tokens)).transpose()?;
        let covered = parts.map(|parts| parts.iter().map(|part| part.span.end - part.span.start).sum::<u64>());
        assert!(covered.is_none_or(|tokens| tokens == dataset.tokens));
        Ok(ids)
    });
    assert!(read.as_ref().err().is_none_or(|failure| failure.code == FailureCode::CorruptFrame), "{read:?}");
    let findings = dataset.info(0).findings;
    (dataset, read.ok(), findings)
}

#[test]
fn a_file_cut_at_any_length_is_reported_and_shows_what_is_left() {
    let (_heap, folder, rows) = (share_heap(), tempfile::tempdir().unwrap(), rows_of([3, 9, 1, 6]));
    for (name, _, bytes) in every_kind(&rows, 2) {
        let mut most_left = 0;
        for length in 0..bytes.len() {
            let (_, ids, findings) = read(&folder.path().join(name), &bytes[..length]);
            let expected = if length == 0 { Code::NOT_A_SHARD } else { Code::TRUNCATED };
            assert_eq!(
                findings.iter().map(|it| it.code).collect::<Vec<_>>(),
                [expected],
                "{name} cut at {length}: {findings:?}"
            );
            let ids = ids.unwrap();
            assert!(rows.concat().starts_with(&ids), "{name} cut at {length}");
            most_left = most_left.max(ids.len());
        }
        // Parquet's schema is at its end, and so small a zstd file is one block.
        assert!(most_left >= 13 || name.ends_with(".parquet") || name.ends_with(".zstd"), "{name}");
        let (.., findings) = read(&folder.path().join(name), &[&bytes[..], b"more bytes"].concat());
        assert_eq!(findings.len(), 1, "{name} with more bytes: {findings:?}");
    }
}

#[test]
fn no_changed_byte_does_harm() {
    let _alone = HEAP_USERS.write().unwrap_or_else(|poisoned| poisoned.into_inner());
    let (folder, rows) = (tempfile::tempdir().unwrap(), rows_of([3, 9, 0, 6]));
    let files = every_kind(&rows, 2);
    drop(open_bytes(folder.path(), "first", &files[0].2));
    HEAP.reset_peak_usage();
    let before = HEAP.current_usage();
    for (name, _, bytes) in files {
        let mut undecodable = 0;
        for (at, change) in (0..bytes.len()).flat_map(|at| [0x01, 0xFF].map(|change| (at, change))) {
            let mut changed = bytes.clone();
            changed[at] ^= change;
            let (dataset, ids, _) = read(&folder.path().join(name), &changed);
            undecodable += usize::from(ids.is_none());
            if ids.is_none() && undecodable % 16 == 1 {
                assert!(errors(&dataset).iter().any(|it| it.code == Code::CORRUPT_FRAME), "{name}, byte {at}");
            }
            assert!(HEAP.peak_usage() < before + MAX_HEAP_BYTES, "{name}, byte {at} ^ {change:#x}");
        }
    }
}

#[test]
fn a_damaged_row_group_is_named_and_the_others_can_be_read() {
    let (_heap, folder) = (share_heap(), tempfile::tempdir().unwrap());
    let rows = rows_of([600_000, 600_001, 600_002]);
    let mut bytes = Parquet { group_rows: 1, ..Parquet::default() }.shard(&rows);
    bytes[4..40].fill(0xFF);
    let dataset = open_bytes(folder.path(), "data.parquet", &bytes);
    let [finding] = &errors(&dataset)[..] else { panic!("one error is due") };
    assert_eq!(finding.message.to_string(), "row group 0 is damaged: the page at byte 4 has no header.");
    assert!(dataset.ids(600_000..dataset.tokens).unwrap() == rows[1..].concat());
}
