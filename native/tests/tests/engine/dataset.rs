//! Reading and counting shard sets, against plain computations on their ids.

use std::{collections::BTreeMap, fs};

use proptest::prelude::*;

use base::{
    failure::FailureCode,
    model::{Code, Dtype},
    task::Task,
};
use scan::Coverage;

use crate::cases::{SEPARATOR, open, seeded, shard_bytes, write_shard};

fn shards() -> impl Strategy<Value = Vec<Vec<u32>>> {
    let id = prop_oneof![1 => Just(SEPARATOR), 5 => 0..30_u32, 1 => 0..65_536_u32];
    prop::collection::vec(prop::collection::vec(id, 1..200), 1..5)
}

/// The stream cut before each separator, or after each when only its end has one.
fn documents(stream: &[u32]) -> Vec<&[u32]> {
    if stream[0] != SEPARATOR && stream.ends_with(&[SEPARATOR]) {
        stream.split_inclusive(|&id| id == SEPARATOR).collect()
    } else {
        stream.chunk_by(|_, &next| next != SEPARATOR).collect()
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_set_is_one_stream(shards in shards(), wide: bool, stray in 1_u32 << 22.., at in 0..200_usize, threads in 1..4_usize) {
        let folder = tempfile::tempdir().unwrap();
        let mut shards = shards;
        shards[0].extend(wide.then_some(stray));
        // Numbers without padding, and the validation shard last by name, so that name order would be wrong.
        for (ids, name) in shards.iter().zip(["x_val_0", "x_train_9", "x_train_10", "x_train_11"]) {
            let bytes = shard_bytes(if wide { Dtype::Uint32 } else { Dtype::Uint16 }, ids);
            fs::write(folder.path().join(format!("{name}.bin")), bytes).unwrap();
        }
        let (dataset, stream) = (open(folder.path(), threads), shards.concat());
        let at = at.min(stream.len());
        prop_assert_eq!(dataset.window(at as u64, 300).unwrap().ids.into_iter().map(|id| id as u32).collect::<Vec<_>>(), &stream[at..stream.len().min(at + 300)]);

        let scan = scan::scan(&dataset, Coverage::Whole, &[], &|_| {}, &Task::default()).unwrap();
        let stats = scan.stats(&dataset, usize::MAX);
        let mut counts = BTreeMap::new();
        stream.iter().for_each(|&id| *counts.entry(id).or_insert(0_u64) += 1);
        let entropy: f64 = counts.values().map(|&n| n as f64 / stream.len() as f64).map(|p| -p * p.log2()).sum();
        prop_assert_eq!(stats.top_tokens.iter().map(|top| (top.id as u32, top.count)).collect::<BTreeMap<_, _>>(), counts);
        prop_assert!(stats.top_tokens.is_sorted_by(|a, b| a.count >= b.count));
        prop_assert!((stats.entropy_bits - entropy).abs() < 1e-9);

        let documents = documents(&stream);
        prop_assert_eq!(stats.documents, Some(documents.len() as u64));
        for (document, number) in documents.iter().zip(0..) {
            let place = dataset.document(number, &scan.positions, &Task::default()).unwrap();
            prop_assert_eq!(&stream[place.at as usize..][..place.tokens as usize], *document);
        }
        let past_the_end = dataset.document(documents.len() as u64, &scan.positions, &Task::default());
        prop_assert_eq!(past_the_end.unwrap_err().code, FailureCode::OutOfRange);
    }
}

#[test]
fn a_shard_of_several_segments_is_counted_once() {
    let folder = tempfile::tempdir().unwrap();
    let tokens = 8_389_609_u32;
    let ids: Vec<u32> = (0..tokens).map(|at| if at % 1000 == 0 { SEPARATOR } else { at % 7 }).collect();
    write_shard(&folder.path().join("a.bin"), &ids);
    let dataset = open(folder.path(), 3);
    let scan = scan::scan(&dataset, Coverage::Whole, &[], &|_| {}, &Task::default()).unwrap();
    assert_eq!((scan.counts.tokens, scan.documents), (tokens.into(), tokens.div_ceil(1000).into()));
    assert_eq!(scan.counts.of(3), ids.iter().filter(|&&id| id == 3).count() as u64);
    assert_eq!(dataset.document(8000, &scan.positions, &Task::default()).unwrap().at, 8_000_000);
}

#[test]
fn a_shard_cut_at_any_length_shows_what_is_left() {
    for dtype in [Dtype::Uint16, Dtype::Uint32] {
        let whole = shard_bytes(dtype, &[1, 2, 3, 4, 5]);
        for length in 4..whole.len() {
            let parsed = formats::parse(&whole[..length.min(1024)], length as u64, &Default::default());
            assert_eq!(parsed.damage.unwrap().code, Code::TRUNCATED);
            assert_eq!(
                parsed.layout.map(|it| it.elements as usize),
                length.checked_sub(1024).map(|rest| rest / dtype.width())
            );
        }
    }
}

#[test]
fn any_change_to_magic_version_or_count_is_found() {
    let whole = shard_bytes(Dtype::Uint16, &[1, 2, 3, 4, 5]);
    for (index, flip) in (0..12).flat_map(|index| (1..=255).map(move |flip| (index, flip))) {
        let mut head = whole[..1024].to_vec();
        head[index] ^= flip;
        let parsed = formats::parse(&head, whole.len() as u64, &Default::default());
        assert!(parsed.damage.is_some() && parsed.layout.is_none_or(|layout| layout.elements <= 5), "{index} {flip}");
    }
}

#[test]
fn a_file_that_changed_since_it_was_opened_is_not_read() {
    let folder = tempfile::tempdir().unwrap();
    write_shard(&folder.path().join("a.bin"), &[1, 2, 3]);
    let dataset = open(folder.path(), 1);
    write_shard(&folder.path().join("a.bin"), &[1]);
    assert_eq!(dataset.window(0, 3).unwrap_err().code, FailureCode::FileChanged);
    assert_eq!(
        scan::scan(&dataset, Coverage::Whole, &[], &|_| {}, &Task::default()).err().unwrap().code,
        FailureCode::FileChanged
    );
}
