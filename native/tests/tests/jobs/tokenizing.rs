//! Jobs against the rules, written out plainly.

use std::{collections::BTreeMap, fs, path::Path};

use proptest::prelude::*;

use base::{
    failure::FailureCode,
    model::{Dtype, SpecialText},
    task::Task,
    text::Text,
};
use write::tokenize::{BatchSizes, TokenizeOptions};

use crate::cases::{GPT2, SEPARATOR, awkward_text, encode, open, options, seeded, shard_bytes};

pub fn write_jsonl(path: &Path, texts: &[String]) {
    fs::write(
        path,
        texts.iter().map(|text| serde_json::json!({ "text": text }).to_string() + "\n").collect::<String>(),
    )
    .unwrap();
}

pub fn files_in(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())).collect()
}

fn expected_shards(texts: &[String], shard_tokens: u64, val_every: u64) -> BTreeMap<String, Vec<u8>> {
    let kept: Vec<_> = texts.iter().filter(|text| !text.is_empty()).collect();
    let mut splits: BTreeMap<&str, Vec<Vec<u32>>> = BTreeMap::new();
    for (text, index) in kept.iter().zip(0..) {
        let is_val = kept.len() > 1 && val_every > 0 && index % val_every == 0;
        let shards = splits.entry(if is_val { "val" } else { "train" }).or_default();
        if shards.last().is_none_or(|shard| shard.len() as u64 >= shard_tokens) {
            shards.push(vec![]);
        }
        shards.last_mut().unwrap().extend([vec![SEPARATOR], encode(text)].concat());
    }
    let files = splits.iter().flat_map(|(split, shards)| {
        shards
            .iter()
            .enumerate()
            .map(move |(n, ids)| (format!("data_{split}_{n:06}.bin"), shard_bytes(Dtype::Uint16, ids)))
    });
    files.collect()
}

proptest! {
    #![proptest_config(seeded(12))]

    /// Runs of documents this long go to disk in one piece, under a checksum that a worker began.
    #[test]
    fn long_runs_of_documents_from_many_files_get_the_right_bytes_and_checksums(
        files in prop::collection::vec(prop::collection::vec((awkward_text(3), 1..3000_usize), 1..9), 1..5),
        shard_tokens in 1..400_000_u64,
        val_every in prop::sample::select(vec![0, 2, 7]),
        threads in 1..5_usize,
    ) {
        let (folder, mut all) = (tempfile::tempdir().unwrap(), Vec::new());
        let (input, out) = (folder.path().join("in"), folder.path().join("out"));
        fs::create_dir(&input).unwrap();
        for (number, documents) in files.iter().enumerate() {
            let texts = Vec::from_iter(documents.iter().map(|(text, times)| format!("{text} .").repeat(*times)));
            write_jsonl(&input.join(format!("{number}.jsonl")), &texts);
            all.extend(texts);
        }
        let job = TokenizeOptions { shard_tokens, val_every, threads: Some(threads), ..options(&input, &out) };
        let report = write::tokenize::tokenize(&job, &GPT2, BatchSizes::default(), &Task::default()).unwrap();
        let (written, expected) = (files_in(&out), expected_shards(&all, shard_tokens, val_every));
        prop_assert_eq!(report.shards.len(), expected.len());
        for shard in report.shards {
            prop_assert!(written[&shard.file] == expected[&shard.file]);
            prop_assert_eq!(shard.crc32, format!("{:08x}", crc32fast::hash(&expected[&shard.file])));
        }
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn shards_follow_the_rules(
        texts in prop::collection::vec(awkward_text(5), 0..12),
        shard_tokens in 1..200_u64,
        val_every in 0..5_u64,
        threads in 1..5_usize,
    ) {
        let folder = tempfile::tempdir().unwrap();
        let (input, out) = (folder.path().join("corpus"), folder.path().join("out"));
        let texts = [vec!["First.".to_owned()], texts].concat();
        fs::create_dir(&input).unwrap();
        texts.chunks(2).enumerate().for_each(|(n, part)| write_jsonl(&input.join(format!("{n}.jsonl")), part));
        let options = TokenizeOptions { shard_tokens, val_every, threads: Some(threads), ..options(&input, &out) };
        let report = write::tokenize::tokenize(&options, &GPT2, BatchSizes::default(), &Task::default()).unwrap();

        let mut written = files_in(&out);
        prop_assert!(written.remove("shardscope.json").and(written.remove("shardscope.sources")).is_some());
        prop_assert_eq!(&written, &expected_shards(&texts, shard_tokens, val_every));
        prop_assert_eq!(report.skipped as usize, texts.iter().filter(|text| text.is_empty()).count());
        prop_assert_eq!((report.documents + report.skipped) as usize, texts.len());
        prop_assert_eq!(report.spelled_specials as usize, texts.iter().map(|text| text.matches("<|endoftext|>").count()).sum::<usize>());
        for shard in &report.shards {
            prop_assert_eq!(&shard.crc32, &format!("{:08x}", crc32fast::hash(&written[&shard.file])));
        }
        let estimate = write::tokenize::preview(&options, Ok(&GPT2), &Task::default()).unwrap().estimate.unwrap();
        prop_assert_eq!((estimate.exact, estimate.documents, estimate.tokens), (true, report.documents, report.tokens));
    }

    #[test]
    fn a_huge_document_gets_the_ids_of_the_whole(text in awkward_text(300), batch_bytes in 1..40_usize, val_every in 0..3_u64) {
        let folder = tempfile::tempdir().unwrap();
        let (input, out) = (folder.path().join("a.txt"), folder.path().join("out"));
        let text = format!("{}{text}", "Start. ".repeat(400));
        fs::write(&input, &text).unwrap();
        let options = TokenizeOptions { val_every, shard_tokens: 50, threads: Some(3), ..options(&input, &out) };
        write::tokenize::tokenize(&options, &GPT2, BatchSizes { batch_bytes, ..BatchSizes::default() }, &Task::default()).unwrap();
        let mut written = files_in(&out);
        written.retain(|name, _| name.ends_with(".bin"));
        let texts: Vec<_> = text.split("<|endoftext|>").map(String::from).collect();
        prop_assert_eq!(written, expected_shards(&texts, 50, val_every));
    }

    #[test]
    fn every_document_leads_back_to_its_line(count in 1..40_u64, val_every in 0..4_u64, shuffle: Option<u64>, batch_bytes in 1..200_usize) {
        let folder = tempfile::tempdir().unwrap();
        let (input, out) = (folder.path().join("a.jsonl"), folder.path().join("out"));
        // Every third record is empty, and each holds a separator of its own.
        let text = |line: u64| if line.is_multiple_of(3) { String::new() } else { format!("a<|endoftext|>{line}") };
        write_jsonl(&input, &(1..=count).map(text).collect::<Vec<_>>());
        let special_text = SpecialText::Parse;
        let options = TokenizeOptions { val_every, shuffle, shard_tokens: 10, special_text, ..options(&input, &out) };
        write::tokenize::tokenize(&options, &GPT2, BatchSizes { batch_bytes, ..BatchSizes::default() }, &Task::default()).unwrap();

        let dataset = open(&out, 1);
        let mut lines = Vec::new();
        for (document, at) in dataset.ids(0..dataset.tokens).unwrap().chunks(4).zip((0..).step_by(4)) {
            let line = dataset::SourceFinder::new(&dataset).source_at(at).unwrap().line;
            prop_assert_eq!(dataset::SourceFinder::new(&dataset).source_at(at + 3).unwrap().line, line);
            prop_assert_eq!(&document[3..], encode(&line.to_string()));
            lines.push(line);
        }
        prop_assert!(shuffle.is_none() || lines.len() < 12 || val_every > 1 || !lines.is_sorted());
        lines.sort_unstable();
        prop_assert_eq!(lines, (1..=count).filter(|line| line % 3 > 0).collect::<Vec<_>>());
    }
}

#[test]
fn earlier_output_survives_a_failed_or_cancelled_overwrite() {
    let folder = tempfile::tempdir().unwrap();
    let (input, out) = (folder.path().join("corpus"), folder.path().join("out"));
    fs::create_dir(&input).unwrap();
    write_jsonl(&input.join("a.jsonl"), &["one".into(), "two".into(), "three".into()]);
    let options = TokenizeOptions { shard_tokens: 1, overwrite: true, ..options(&input, &out) };
    write::tokenize::tokenize(&options, &GPT2, BatchSizes::default(), &Task::default()).unwrap();
    let before = files_in(&out);

    write_jsonl(&input.join("a.jsonl"), &["other".into(), "words".into()]);
    let cancelled = Task::default();
    cancelled.cancel();
    assert_eq!(
        write::tokenize::tokenize(&options, &GPT2, BatchSizes::default(), &cancelled).unwrap_err().code,
        FailureCode::Cancelled
    );
    fs::write(input.join("b.jsonl"), "{broken\n").unwrap();
    assert_eq!(
        write::tokenize::tokenize(&options, &GPT2, BatchSizes::default(), &Task::default()).unwrap_err().code,
        FailureCode::BadRecord
    );
    let mut after = files_in(&out);
    after.retain(|name, _| !name.starts_with(".shardscope-partial") && name != manifest::UNFINISHED_MARKER);
    assert_eq!(after, before);

    fs::remove_file(input.join("b.jsonl")).unwrap();
    fs::write(out.join("notes.txt"), "mine").unwrap();
    write::tokenize::tokenize(&options, &GPT2, BatchSizes::default(), &Task::default()).unwrap();
    let names: Vec<_> = files_in(&out).into_keys().collect();
    assert_eq!(
        names,
        ["data_train_000000.bin", "data_val_000000.bin", "notes.txt", "shardscope.json", "shardscope.sources"]
    );
}

#[test]
fn a_folder_that_another_job_holds_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("a.txt");
    fs::write(&input, "text").unwrap();
    let marker = fs::File::create(folder.path().join(manifest::UNFINISHED_MARKER)).unwrap();
    marker.lock().unwrap();
    let failure =
        write::tokenize::tokenize(&options(&input, folder.path()), &GPT2, BatchSizes::default(), &Task::default())
            .unwrap_err();
    assert_eq!(failure.code, FailureCode::OutputBusy);
    assert!(folder.path().join(manifest::UNFINISHED_MARKER).exists());
}

#[test]
fn the_preview_warns_of_a_lopsided_split() {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("a.jsonl");
    let warnings = |documents: usize, val_every: u64| {
        write_jsonl(&input, &vec!["Some text.".to_owned(); documents]);
        let options = TokenizeOptions { val_every, ..options(&input, &folder.path().join("out")) };
        Text::join(write::tokenize::preview(&options, Ok(&GPT2), &Task::default()).unwrap().warnings, "").to_string()
    };
    assert!(warnings(1, 200).contains("no validation shard"));
    assert!(warnings(2, 200).contains("50.0% of the tokens"));
    assert!(warnings(50, 200).contains("only the first document"));
    assert_eq!(warnings(1000, 200) + &warnings(2, 0), "");
}
