//! The shares of a corpus, one after another, are the corpus.

use std::{fs, path::Path};

use proptest::prelude::*;

use base::{model::TextSplit, task::Task};
use corpus::{Batching, Content, Corpus, CorpusPosition, ReadOptions};

use crate::{
    cases::seeded,
    corpus::{as_people_save_it, marker, parquet, records},
};

/// Each record's file and line from 1, with its text or its fault.
type SharedRecords = Vec<(String, u64, String)>;

fn share_of(folder: &Path, reading: ReadOptions, index: u32, count: u32, batch_bytes: usize) -> (SharedRecords, u64) {
    let mut corpus = Corpus::discover(&[folder.into()], Path::new(""), reading, &Task::default()).unwrap();
    corpus.keep_share(index, count).unwrap();
    let at_a_character = |text: &[u8], from| (from..text.len()).find(|&at| text[at] & 0xC0 != 0x80);
    let batching = Batching { bytes: batch_bytes, safe_cut: Some(&at_a_character), ..Batching::default() };
    let read_from = |mut position: CorpusPosition| {
        let (mut records, mut stops) = (SharedRecords::new(), vec![(position, 0)]);
        for batch in corpus.batches(batching, position).map(Result::unwrap) {
            let (file, before) = (batch.input.source.path.display().to_string(), batch.input.lines_before().unwrap());
            let advance = batch.read(&mut |line, content| {
                let (text, line) = (str::from_utf8(content.bytes()).unwrap(), before + position.line + line + 1);
                match content {
                    Content::Bad(problem) => records.push((file.clone(), line, problem.cause)),
                    Content::Bytes { begins: false, .. } => records.last_mut().unwrap().2 += text,
                    _ => records.push((file.clone(), line, text.into())),
                }
                Ok(())
            });
            if position.advance(advance.unwrap()) {
                stops.push((position, records.len()));
            }
        }
        (records, stops)
    };
    let (records, stops) = read_from(CorpusPosition::default());
    for (position, before) in [stops[stops.len() / 2], stops[stops.len() - 1]] {
        assert_eq!(read_from(position).0, records[before..], "resumed at {position:?}");
    }
    (records, corpus.inputs.iter().map(|input| input.bytes_to_read()).sum())
}

/// A file's extension and bytes.
pub fn corpus_file() -> impl Strategy<Value = (&'static str, Vec<u8>)> {
    let saved = |text: String, way: usize| as_people_save_it(&text).swap_remove(way);
    let way = || prop::sample::select(vec![0, 0, 0, 0, 3, 3, 1, 4, 5]);
    let line = prop_oneof![8 => r#"\{"text": "[a-zż ]{0,30}"\}"#, 1 => "(|\\{broken|\\{\"text\": null\\})"];
    prop_oneof![
        3 => ("x([-aż\r\n ]|\n\n|--){0,200}", way()).prop_map(move |(text, way)| ("txt", saved(text, way))),
        3 => (prop::collection::vec(line, 0..40), "\r?\n", "\n?", way()).prop_map(move |(lines, end, last, way)| {
            ("jsonl", saved(format!("{{\"text\": \"First.\"}}{end}{}{last}", lines.join(&end)), way))
        }),
        2 => prop::collection::vec(records(), 0..4).prop_map(|groups| ("parquet", parquet(&groups))),
        1 => "text\n(\"[ab\n]{1,9}\"\n){1,20}".prop_map(|text| ("csv", text.into_bytes())),
        1 => r#"\[(\{"text": "[ab]{1,9}"\},\n){1,20}\{"text": "z"\}\]"#.prop_map(|text| ("json", text.into_bytes())),
        1 => Just(("txt", vec![])),
    ]
}

pub fn text_split() -> impl Strategy<Value = TextSplit> {
    prop::sample::select(vec![
        TextSplit::Marker,
        TextSplit::Marker,
        TextSplit::Line,
        TextSplit::BlankLine,
        TextSplit::File,
    ])
}

pub fn write_corpus(folder: &Path, files: &[(&str, Vec<u8>)]) {
    fs::create_dir_all(folder).unwrap();
    for (number, (extension, bytes)) in files.iter().enumerate() {
        fs::write(folder.join(format!("{number}.{extension}")), bytes).unwrap();
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn every_record_is_in_one_share_with_its_line(
        files in prop::collection::vec(corpus_file(), 1..4),
        split in text_split(),
        split_on in "-{1,3}|\n\n|-a-",
        count in prop_oneof![4 => 2..9_u32, 1 => 9..60_u32],
        batch in 1..300_usize,
    ) {
        let folder = tempfile::tempdir().unwrap();
        write_corpus(folder.path(), &files);
        let reading = ReadOptions { split, ..marker(&split_on) };
        let shares = (0..count).flat_map(|index| share_of(folder.path(), reading, index, count, batch).0);
        prop_assert_eq!(shares.collect::<SharedRecords>(), share_of(folder.path(), reading, 0, 1, batch).0);
    }
}

#[test]
fn one_large_file_is_shared_evenly() {
    let texts: Vec<_> = (1000..2000).map(|number| format!("Document {number}")).collect();
    let joined = |end: &str| texts.join(end).into_bytes();
    let rows: Vec<_> = texts.iter().cloned().map(Some).collect();
    let jsonl = texts.iter().map(|text| format!("{{\"text\": \"{text}\"}}\n")).collect::<String>();
    for (file, split) in [
        (("jsonl", jsonl.into_bytes()), TextSplit::Marker),
        (("txt", joined("<->")), TextSplit::Marker),
        (("txt", joined("\n")), TextSplit::Line),
        (("txt", joined("\r\n\r\n")), TextSplit::BlankLine),
        (("parquet", parquet(std::slice::from_ref(&rows))), TextSplit::Marker),
        (("parquet", parquet(&[rows[..700].to_vec(), rows[700..].to_vec()])), TextSplit::Marker),
    ] {
        let (folder, size) = (tempfile::tempdir().unwrap(), file.1.len() as u64);
        write_corpus(folder.path(), &[file]);
        for index in 0..8 {
            let (records, bytes) = share_of(folder.path(), ReadOptions { split, ..marker("<->") }, index, 8, 500);
            assert!(records.len().abs_diff(125) < 5 && bytes.abs_diff(size / 8) < 50, "{split:?}: {}", records.len());
        }
    }
}
