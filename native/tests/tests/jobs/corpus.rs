//! Whatever the format and wherever batches are cut, the same documents come out.

use std::{fs, io::Write, path::Path, sync::Arc};

use parquet::{
    data_type::{ByteArray, ByteArrayType},
    file::{properties::WriterProperties, writer::SerializedFileWriter},
    schema::parser::parse_message_type,
};
use proptest::prelude::*;

use base::{
    failure::{FailureCode, Result},
    model::{Quoting, TextSplit},
    task::Task,
};
use corpus::{Batching, Content, Corpus, CorpusPosition, ReadOptions};

use crate::cases::{awkward_text, seeded};

/// Each record's line from 1 with its text, or with its fault.
type Records = Vec<(u64, std::result::Result<String, String>)>;

pub fn marker(marker: &str) -> ReadOptions<'_> {
    ReadOptions {
        format: None,
        encoding: None,
        text_field: "text",
        quoting: None,
        split: TextSplit::Marker,
        marker,
        mmap: true,
    }
}

/// Also holds that reading on from the middle gives the rest.
fn records_in(path: &Path, reading: ReadOptions, batch_bytes: usize) -> Result<Records> {
    let corpus = Corpus::discover(&[path.into()], Path::new(""), reading, &Task::default())?;
    let at_a_character = |text: &[u8], from| (from..text.len()).find(|&at| text[at] & 0xC0 != 0x80);
    let batching = Batching { bytes: batch_bytes, safe_cut: Some(&at_a_character), ..Batching::default() };
    let read_from = |mut position: CorpusPosition| {
        let (mut records, mut stops, mut progress) = (Records::new(), vec![], 0);
        for batch in corpus.batches(batching, position) {
            let batch = batch?;
            progress += batch.input_bytes;
            let advance = batch.read(&mut |line, content| {
                let (text, line) = (str::from_utf8(content.bytes()).unwrap().to_owned(), position.line + line + 1);
                match content {
                    Content::Bad(problem) => records.push((line, Err(problem.cause))),
                    Content::Bytes { begins: false, .. } => *records.last_mut().unwrap().1.as_mut().unwrap() += &text,
                    _ => records.push((line, Ok(text))),
                }
                Ok(())
            })?;
            if position.advance(advance) {
                stops.push((position, records.len()));
            }
        }
        Ok((records, stops, progress))
    };
    let (records, stops, progress) = read_from(CorpusPosition::default())?;
    assert_eq!(progress, corpus.bytes());
    let (middle, before) = stops[stops.len() / 2];
    assert_eq!(read_from(middle)?.0, records[before..]);
    Ok(records)
}

fn records_of(name: &str, bytes: &[u8], reading: ReadOptions, batch_bytes: usize) -> Result<Records> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    records_in(&folder.path().join(name), reading, batch_bytes)
}

fn only_texts(records: Records) -> Vec<String> {
    records.into_iter().map(|(_, text)| text.unwrap()).collect()
}

fn read(path: &Path, split_on: &str, batch_bytes: usize) -> Result<Vec<String>> {
    records_in(path, marker(split_on), batch_bytes).map(only_texts)
}

fn read_bytes(name: &str, bytes: &[u8], split_on: &str, batch_bytes: usize) -> Result<Vec<String>> {
    records_of(name, bytes, marker(split_on), batch_bytes).map(only_texts)
}

/// The same text as UTF-8, with a mark, as UTF-16 both ways round, and in two gzip members and two zstd frames.
pub fn as_people_save_it(text: &str) -> Vec<Vec<u8>> {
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

/// In small pages, of which the first use a dictionary.
pub fn parquet(groups: &[Vec<Option<String>>]) -> Vec<u8> {
    let schema = parse_message_type("message corpus { optional binary text (STRING); }").unwrap();
    let pages = WriterProperties::builder().set_write_batch_size(7).set_data_page_row_count_limit(7);
    let pages = pages.set_dictionary_page_size_limit(1000).build();
    let mut writer = SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::new(pages)).unwrap();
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

pub fn records() -> impl Strategy<Value = Vec<Option<String>>> {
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
    fn lines_and_paragraphs_come_with_their_line_numbers(lines in prop::collection::vec("( ?|x[aż ]{0,40})", 1..30), end in "\r?\n", batch in 1..64_usize) {
        let numbered: Vec<_> = (1..).zip(lines.iter().cloned()).collect();
        let paragraphs = numbered.split(|(_, line)| line.trim().is_empty()).filter(|lines| !lines.is_empty());
        let paragraphs = paragraphs.map(|lines| (lines[0].0, lines.iter().map(|it| &it.1[..]).collect::<Vec<_>>().join(&end)));
        for (split, expected) in [(TextSplit::BlankLine, paragraphs.collect()), (TextSplit::Line, numbered.clone())] {
            let expected: Records = expected.into_iter().map(|(line, text)| (line, Ok(text))).collect();
            for bytes in as_people_save_it(&(lines.join(&end) + &end)) {
                prop_assert_eq!(&records_of("a.txt", &bytes, ReadOptions { split, ..marker("-") }, batch).unwrap(), &expected);
            }
        }
    }

    #[test]
    fn json_gives_each_record_however_it_is_laid_out(records in records(), batch in 1..2000_usize) {
        let values: Vec<_> = records.iter().map(|text| serde_json::json!({ "ids": [[1], {}], "text": text })).collect();
        let one_after_another = values.iter().map(|value| format!("{value:#}\n")).collect();
        for text in [serde_json::json!(values).to_string(), format!(" \n{:#}\n", serde_json::json!(values)), one_after_another] {
            for bytes in as_people_save_it(&text) {
                prop_assert_eq!(read_bytes("a.json", &bytes, "-", batch).unwrap(), texts(&records));
            }
        }
    }

    #[test]
    fn a_table_gives_each_cell(
        cells in prop::collection::vec("[ab ż,;|\t\"\n]{0,12}", 1..60),
        delimiter in "[,;|\t]",
        title in "(|My corpus\n\n|sep=;\n)",
        end in "\r?\n",
        batch in 1..200_usize,
    ) {
        let quoted = |cell: &str| if cell.contains(['"', '\n']) || cell.contains(&delimiter) { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell.into() };
        let rows: String = cells.iter().map(|cell| ["7", &quoted(cell), "x"].join(&delimiter) + &end).collect();
        for bytes in as_people_save_it(&format!("{title}{}{end}{rows}", ["id", "text", "tag"].join(&delimiter))) {
            prop_assert_eq!(&read_bytes("a.csv", &bytes, "-", batch).unwrap(), &cells);
        }
    }

    #[test]
    fn an_unquoted_tsv_never_loses_a_row_silently(cells in prop::collection::vec("\"?[ab][ab ]{0,6}(\"[ab])?\"?", 1..20), batch in 1..200_usize) {
        let rows = cells.iter().zip(1..).map(|(cell, number)| format!("{number}\t{cell}\n"));
        let file = format!("id\ttext\n{}", rows.collect::<String>());
        let records = records_of("a.tsv", file.as_bytes(), marker("-"), batch).unwrap();
        prop_assert!(records.len() == cells.len() || records.iter().any(|(_, text)| text.is_err()), "{records:?}");
        let unquoted = ReadOptions { quoting: Some(Quoting::None), ..marker("-") };
        prop_assert_eq!(records_of("a.tsv", file.as_bytes(), unquoted, batch).map(only_texts).unwrap(), cells);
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
fn no_changed_bit_of_a_parquet_file_changes_its_row_count_silently() {
    let rows = |count| (0..count).map(|row| Some(format!("row {row}"))).collect::<Vec<_>>();
    let (whole, folder) = (parquet(&[rows(9), rows(3)]), tempfile::tempdir().unwrap());
    for (at, bit) in (0..whole.len()).flat_map(|at| [(at, 2), (at, 16)]) {
        let mut changed = whole.clone();
        changed[at] ^= bit;
        fs::write(folder.path().join("a.parquet"), changed).unwrap();
        if let Ok(records) = records_in(&folder.path().join("a.parquet"), marker("-"), 100) {
            assert_eq!(records.len(), 12, "byte {at}");
        }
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
fn a_bad_line_is_named_and_the_rest_is_read() {
    let text =
        "{\"text\": \"a\"}\n".repeat(40) + "\n{\"text\": \"b\" oops}\n{\"text\": \"\\ud83d \\ud83d\\ude00 \\\\ud83d\"}";
    for bytes in as_people_save_it(&text) {
        for batch in [1, 100, 10_000] {
            let records = records_of("a.jsonl", &bytes, marker("-"), batch).unwrap();
            assert!(matches!(&records[40], (42, Err(cause)) if cause.contains("not valid JSON")), "{records:?}");
            assert_eq!(records[41], (43, Ok("\u{fffd} 😀 \\ud83d".into())));
        }
    }
}

#[test]
fn a_json_array_cut_at_any_length_is_refused() {
    let whole = br#"[{"text": "a]"}, {"text": "b"}]"#;
    for length in 1..whole.len() {
        assert_eq!(
            records_of("a.json", &whole[..length], marker("-"), 4).unwrap_err().code,
            FailureCode::BadRecord,
            "{length}"
        );
    }
}

#[test]
fn a_table_never_loses_a_quote_or_a_cell_silently() {
    let faults = |name, text: &str| {
        records_of(name, text.as_bytes(), marker("-"), 1000)
            .unwrap()
            .into_iter()
            .map(|it| it.1.ok())
            .collect::<Vec<_>>()
    };
    let text = |text: &str| Some(text.to_owned());
    assert_eq!(
        faults("a.csv", "id,text\n1,a, b\n2,\"Yes\" she said\n3\n4,ok\n5,\"open\n6,ok"),
        [None, None, None, text("ok"), None, text("ok")]
    );
    assert_eq!(faults("a.tsv", "id\ttext\n1\t\"Yes,\" she said\n"), [text("\"Yes,\" she said")]);
    assert_eq!(faults("a.tsv", "id\ttext\n1\t\"a\n2\tb\n3\tc\"\n4\td"), [None, text("d")]);
    assert_eq!(
        faults("a.tsv", "id\ttext\n1\t\"a\n2\tb\"\n3\t\"c\"\n4\t5\" nail"),
        ["\"a", "b\"", "\"c\"", "5\" nail"].map(text)
    );
    assert_eq!(faults("a.tsv", "id\ttext\n1\t\"def f():\n\tpass\"\n"), [text("def f():\n\tpass")]);
    assert_eq!(faults("a.tsv", "id\ttext\n1\t\"a\n\n2\tb\tragged\n3\n4\tc\"\n"), [None]);
    assert_eq!(faults("a.csv", "id,text\n1,\"a\n2,b\n3,c\n4,d\"\n"), [None]);
    assert_eq!(faults("a.csv", "text\nOne, two; three\n"), [text("One, two; three")]);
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
