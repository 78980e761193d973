//! Every reader of documents sees the same ones: whole, of any length, and across shards.

use std::path::Path;

use proptest::prelude::*;

use base::task::Task;
use checks::{ValidateOptions, validate};
use dataset::{
    Dataset,
    documents::{Boundaries, DocumentReader, Joiner},
};
use explore::{Query, SearchOptions, Target};

use crate::cases::{SEPARATOR, code, open, seeded, write_shard};

/// Cuts a stream into shards, of which the first `val_shards` are validation.
fn write_cut(folder: &Path, stream: &[u32], cuts: &[usize], val_shards: usize) {
    let mut edges = [&[0, stream.len()], cuts].concat();
    edges.sort_unstable();
    edges.dedup();
    for (number, edge) in edges.windows(2).enumerate() {
        let split = if number < val_shards { "val" } else { "train" };
        write_shard(&folder.join(format!("x_{split}_{number:03}.bin")), &stream[edge[0]..edge[1]]);
    }
}

/// Ids with no loop in them, which differ for each seed.
fn body(seed: u32, length: usize) -> Vec<u32> {
    let next = |state: &u32| Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
    std::iter::successors(Some(seed), next).skip(2).take(length).map(|state| 300 + (state >> 12) % 40_000).collect()
}

fn led(bodies: &[Vec<u32>]) -> Vec<u32> {
    bodies.iter().flat_map(|body| [&[SEPARATOR], &body[..]].concat()).collect()
}

/// Random ids are no text, so the check of the tokenizer is switched off: its finding would explain the others away.
fn messages(dataset: &Dataset, name: &str) -> Vec<String> {
    // With no limit on copies, they are reported once for the set.
    let thresholds = [("tokenizer-mismatch".into(), 0.0), ("duplicate-documents".into(), 1.0)];
    let options = ValidateOptions { thresholds: Some(thresholds.into()), ..Default::default() };
    let findings = validate(dataset, &options, &|_| {}, &Task::default()).unwrap().findings;
    findings.iter().filter(|finding| finding.code == code(name)).map(|finding| finding.message.to_string()).collect()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn blocks_of_any_size_give_the_same_documents(
        stream in prop::collection::vec(prop_oneof![2 => Just(SEPARATOR), 5 => 300..400_u32], 1..60),
        cuts in prop::collection::vec(0..60_usize, 0..5),
        block in 1..12_usize,
        trails: bool,
    ) {
        let folder = tempfile::tempdir().unwrap();
        write_cut(folder.path(), &stream, &cuts.iter().map(|cut| cut % stream.len()).collect::<Vec<_>>(), 1);
        let dataset = open(folder.path(), 1);
        let expected: Vec<&[u32]> = match trails {
            true => stream.split_inclusive(|&id| id == SEPARATOR).collect(),
            false => stream.chunk_by(|_, &next| next != SEPARATOR).collect(),
        };
        let mut reader = DocumentReader::new(&dataset, Boundaries::Separator { id: SEPARATOR, trails }, 0..dataset.tokens);
        let (mut joiner, mut found, mut begun) = (Joiner::default(), Vec::new(), 0);
        for shard in &dataset.shards {
            for start in (shard.start..shard.end()).step_by(block) {
                let span = start..shard.end().min(start + block as u64);
                let separators: Vec<_> = span.clone().filter(|&at| stream[at as usize] == SEPARATOR).collect();
                let documents = reader.split(span.clone(), &separators).unwrap();
                let (mut at, mut grouped) = (start, Vec::new());
                for (range, group) in documents.groups(span.clone(), 3) {
                    prop_assert!(range.start == at && (range.end >= at + 3 || range.end == span.end));
                    prop_assert!(group.parts().all(|part| part.span.start >= at && part.span.end <= range.end));
                    at = range.end;
                    grouped.extend(group.parts());
                }
                prop_assert_eq!((at, grouped), (span.end, documents.parts().collect()));
                found.extend(documents.fragments().filter_map(|part| joiner.add(&part)));
                found.extend(documents.whole());
                begun += documents.begun() as usize;
            }
        }
        let ids = |range: &std::ops::Range<u64>| &stream[range.start as usize..range.end as usize];
        prop_assert_eq!(&found.iter().map(|document| ids(&document.span)).collect::<Vec<_>>(), &expected);
        prop_assert_eq!(begun, expected.len());
        for (document, expected) in found.iter().zip(expected) {
            let body: Vec<_> = expected.iter().copied().filter(|&id| id != SEPARATOR).collect();
            prop_assert_eq!(ids(&document.body), body);
        }
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn checks_and_search_do_not_depend_on_where_shards_are_cut(cuts in prop::collection::vec(1..9000_usize, 0..40), threads in 1..4_usize) {
        // 200 documents, of which the last 6 are copies and 3 others are empty.
        let length = |number: u32| if (50..53).contains(&number) { 0 } else { 20 + number as usize % 97 };
        let bodies: Vec<_> = (0..194).chain(10..16).map(|number| body(number, length(number))).collect();
        let (folder, stream) = (tempfile::tempdir().unwrap(), led(&bodies));
        write_cut(folder.path(), &stream, &cuts, 0);
        let dataset = open(folder.path(), threads);
        prop_assert_eq!(messages(&dataset, "duplicate-documents"), ["6 of the set's 197 documents (3.05%) are exact copies of an earlier one."]);
        let empty = messages(&dataset, "empty-documents");
        prop_assert!(empty.len() == 1 && empty[0].starts_with("3 of the "), "{empty:?}");
        let options = SearchOptions { dataset: 0, query: Query { target: Target::Documents { shortest: 100, longest: 200 }, by_document: None }, from: 0, limit: 999 };
        let lengths: Vec<_> = explore::search(&dataset, &options, &Task::default()).unwrap().hits.iter().map(|hit| hit.tokens).collect();
        prop_assert_eq!(lengths, bodies.iter().map(|body| body.len() as u64 + 1).filter(|&length| length >= 100).collect::<Vec<_>>());
    }
}

#[test]
fn long_documents_are_copies_only_if_all_of_them_is_equal() {
    let (opening, folder) = (body(1, 70_000), tempfile::tempdir().unwrap());
    let mut bodies: Vec<_> = (0..110).map(|number| body(100 + number, 30 + number as usize)).collect();
    bodies.extend([2, 3, 4, 3].map(|ending| [opening.clone(), body(ending, 200_000)].concat()));
    write_cut(folder.path(), &led(&bodies), &[300_000, 400_000, 1_000_000], 0);
    assert_eq!(
        messages(&open(folder.path(), 3), "duplicate-documents"),
        ["1 of the set's 114 documents (0.88%) are exact copies of an earlier one."]
    );
}

#[test]
fn counts_stay_exact_in_a_set_so_large_that_checks_read_its_segments_in_parts() {
    // The separator as prose, then a loop. Segments have 78,000 tokens, so each is read in two parts.
    let faults = [&[27, 91, 437, 1659, 5239, 91, 29], &[500, 501].repeat(40)[..], &[29]].concat();
    let document = |number| [&faults[..], &body(number, 911)].concat();
    let (folder, bodies) = (tempfile::tempdir().unwrap(), Vec::from_iter((0..39_000).chain(0..1000).map(document)));
    write_cut(folder.path(), &led(&bodies), &[], 0);
    let dataset = open(folder.path(), 2);
    for (name, count) in [
        ("duplicate-documents", "1,000 of the set's 40,000 documents"),
        ("spelled-out-separator", "40,000 of the shard's 80,000 separators"),
        ("repetition", "3,200,000 of the shard's 40,000,000 tokens"),
    ] {
        let found = messages(&dataset, name);
        assert!(found.len() == 1 && found[0].starts_with(count), "{found:?}");
    }
}

#[test]
fn a_leak_is_found_when_every_copy_is_cut_by_a_shard_edge() {
    let val: Vec<_> = (0..20).map(|number| body(number, 40)).collect();
    let (folder, stream) = (tempfile::tempdir().unwrap(), led(&[&val[..], &val[..]].concat()));
    let cuts: Vec<_> = [820].into_iter().chain((840..stream.len()).step_by(41)).collect();
    write_cut(folder.path(), &stream, &cuts, 1);
    assert_eq!(
        messages(&open(folder.path(), 2), "val-leak")[0],
        "20 of the shard's 20 validation documents (100%) also occur in train."
    );
}

#[test]
fn a_shared_span_is_reported_whole_though_it_is_found_in_pieces() {
    let (val, folder) = (body(1, 900_000), tempfile::tempdir().unwrap());
    let train = [&[7; 9][..], &val[..400_000], &[8; 9]].concat();
    write_cut(folder.path(), &led(&[val, train]), &[900_001], 1);
    let found = messages(&open(folder.path(), 2), "val-leak");
    assert!(found[0].ends_with("This one has 400,000 tokens."), "{found:?}");
}
