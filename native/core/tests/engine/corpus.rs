//! Whatever the format and wherever batches are cut, the same documents come out.

use std::{fs, io::Write, path::Path, sync::Arc};

use parquet::{
    data_type::{ByteArray, ByteArrayType},
    file::writer::SerializedFileWriter,
    schema::parser::parse_message_type,
};
use proptest::prelude::*;
use shardscope_core::{
    corpus::{Batching, Corpus, Reading},
    failure::{FailureCode, Result},
};

use crate::cases::{awkward_text, seeded};

fn read(path: &Path, split_on: &str, batch_bytes: usize) -> Result<Vec<String>> {
    let reading = Reading { format: None, text_field: "text", split_on };
    let corpus = Corpus::discover(&[path.into()], Path::new(""), reading)?;
    let (mut documents, mut progress) = (Vec::new(), 0);
    for batch in corpus.batches(Batching { bytes: batch_bytes, sample: false }) {
        let batch = batch?;
        progress += batch.input_bytes;
        batch.read(&mut |text| {
            documents.push(text.to_owned());
            Ok(())
        })?;
    }
    assert_eq!(progress, corpus.bytes());
    Ok(documents)
}

fn read_bytes(name: &str, bytes: &[u8], split_on: &str, batch_bytes: usize) -> Result<Vec<String>> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    read(&folder.path().join(name), split_on, batch_bytes)
}

/// The same text as UTF-8, with a mark, as UTF-16 both ways round, and in two gzip members and two zstd frames.
fn as_people_save_it(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{feff}{text}");
    let halves = <[&[u8]; 2]>::from(text.as_bytes().split_at(text.len() / 2));
    let gzip = |half: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(half).unwrap();
        encoder.finish().unwrap()
    };
    vec![
        text.into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
        halves.map(gzip).concat(),
        halves.map(|half| zstd::encode_all(half, 1).unwrap()).concat(),
    ]
}

fn parquet(groups: &[Vec<Option<String>>]) -> Vec<u8> {
    let schema = parse_message_type("message corpus { optional binary text (STRING); }").unwrap();
    let mut writer = SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::default()).unwrap();
    for rows in groups {
        let values: Vec<ByteArray> = rows.iter().flatten().map(|text| text.as_str().into()).collect();
        let levels: Vec<i16> = rows.iter().map(|row| row.is_some().into()).collect();
        let mut group = writer.next_row_group().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<ByteArrayType>().write_batch(&values, Some(&levels), None).unwrap();
        column.close().unwrap();
        group.close().unwrap();
    }
    writer.into_inner().unwrap()
}

fn records() -> impl Strategy<Value = Vec<Option<String>>> {
    prop::collection::vec(prop::option::weighted(0.9, awkward_text(6)), 1..150)
}

fn texts(records: &[Option<String>]) -> Vec<String> {
    records.iter().map(|record| record.clone().unwrap_or_default()).collect()
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn text_splits_as_a_whole_file_would(text in "x[-aż\r\n]{0,300}", marker in "-{1,3}|\n\n", batch in 1..64_usize) {
        for bytes in as_people_save_it(&text) {
            prop_assert_eq!(read_bytes("a.txt", &bytes, &marker, batch).unwrap(), text.split(&marker).collect::<Vec<_>>());
        }
    }

    #[test]
    fn jsonl_gives_each_record(records in records(), line_end in "\r?\n\n?", batch in 1..2000_usize) {
        let line = |text| format!(r#"{{"score": NaN, "meta": {{"text": 1}}, "text": {}}}"#, serde_json::json!(text));
        let lines: Vec<_> = records.iter().map(line).collect();
        for bytes in as_people_save_it(&lines.join(&line_end)) {
            prop_assert_eq!(read_bytes("a.jsonl", &bytes, "-", batch).unwrap(), texts(&records));
        }
    }

    #[test]
    fn parquet_gives_each_row(groups in prop::collection::vec(records(), 0..4), batch in 1..2000_usize) {
        prop_assert_eq!(read_bytes("no-extension", &parquet(&groups), "-", batch).unwrap(), texts(&groups.concat()));
    }
}

#[test]
fn a_parquet_file_cut_at_any_length_is_refused() {
    let whole = parquet(&[vec![Some("one".into()), None, Some("two".into())]]);
    for length in 1..whole.len() {
        let failure = read_bytes("a.parquet", &whole[..length], "-", 100).unwrap_err();
        assert_eq!(failure.code, FailureCode::Unreadable, "{length}: {failure:?}");
    }
}

#[test]
fn a_cut_archive_is_refused() {
    let text: String = (0..20_000).map(|number| format!("{{\"text\": \"document {number}\"}}\n")).collect();
    for bytes in &as_people_save_it(&text)[4..] {
        let failure = read_bytes("a.jsonl", &bytes[..bytes.len() - 5], "-", 1000).unwrap_err();
        assert_eq!(failure.code, FailureCode::Unreadable);
    }
}

#[test]
fn a_bad_line_is_named_whatever_the_batch() {
    let text = "{\"text\": \"a\"}\n".repeat(40) + "\n{\"text\": \"b\" oops}\n";
    for bytes in as_people_save_it(&text) {
        for batch in [1, 100, 10_000] {
            let failure = read_bytes("a.jsonl", &bytes, "-", batch).unwrap_err();
            assert!(failure.message.contains("a.jsonl, line 42: the line is not valid JSON"), "{failure:?}");
        }
    }
}

#[test]
fn folders_are_read_in_path_order_without_their_descriptions() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["b/z.txt", "b.txt", "a/c/d.txt", "B.txt", "README.md", ".git/config", "dataset_info.json"] {
        fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        fs::write(folder.path().join(name), name).unwrap();
    }
    assert_eq!(read(folder.path(), "|", 100).unwrap(), ["B.txt", "a/c/d.txt", "b.txt", "b/z.txt"]);
    assert_eq!(read(&folder.path().join("README.md"), "|", 100).unwrap(), ["README.md"]);
}
