//! The selected documents with their text, as JSONL or Parquet.

use std::{
    fs::File,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use parquet::{
    basic::Compression,
    data_type::{ByteArrayType, DataType, Int64Type},
    errors::Result as ParquetResult,
    file::{
        properties::WriterProperties,
        writer::{SerializedFileWriter, SerializedRowGroupWriter},
    },
    schema::parser::parse_message_type,
};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode, Result},
    task::{Phase, Task},
    text::{Opt, text},
};
use dataset::{Dataset, DocumentSource, SourceFinder, documents::Decoder};
use storage::{access, walk};

use crate::{Flag, Selection};

const BATCH_TOKENS: u64 = 1 << 20;
const BATCH_DOCUMENTS: usize = 1 << 15;

#[derive(Debug, Deserialize, TS)]
#[ts(rename = "DocumentExport")]
pub struct ExportOptions {
    /// Parquet if it ends in `.parquet`, and otherwise JSONL.
    pub out: PathBuf,
    pub ids: bool,
    pub overwrite: bool,
}

#[derive(Serialize)]
struct Record {
    document: u32,
    source: Option<DocumentSource>,
    flags: Vec<Flag>,
    matches: Option<u32>,
    /// Null if the tokenizer is unknown.
    text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ids: Option<Vec<i64>>,
}

/// The next records from a document on, and where the ones after them start.
fn batch(selection: &Selection, from: u32, with_ids: bool) -> Result<(Vec<Record>, Option<u32>)> {
    let &Selection { dataset, table, .. } = selection;
    let decoder = if with_ids { Decoder::of(dataset) } else { Some(Decoder::needed(dataset, "to export text")?) };
    let (mut records, mut tokens, mut sources) = (Vec::new(), 0, SourceFinder::new(dataset));
    let mut reader = table.documents.reader(dataset);
    for document in selection.numbers(from) {
        if tokens >= BATCH_TOKENS || records.len() == BATCH_DOCUMENTS {
            return Ok((records, Some(document)));
        }
        let ids = reader.read(document)?;
        tokens += ids.len() as u64;
        records.push(Record {
            document,
            source: sources.source_at(table.documents.span(document).start).ok(),
            flags: table.flags(document).iter().collect(),
            matches: table.original(document).map(|it| it.document),
            text: decoder.as_ref().map(|decoder| decoder.text(&ids)),
            ids: with_ids.then(|| ids.iter().map(|&id| dataset.value_of(id)).collect()),
        });
    }
    Ok((records, None))
}

fn jsonl(records: &[Record]) -> String {
    records.iter().map(|record| serde_json::to_string(record).unwrap_or_default() + "\n").collect()
}

#[derive(Debug, Serialize, TS)]
pub struct DocumentLines {
    pub lines: String,
    /// The document to ask from next. Null after the last.
    pub next: Option<u32>,
}

/// A few megabytes of JSONL, for a pipe.
pub fn lines(selection: &Selection, from: u32, with_ids: bool) -> Result<DocumentLines> {
    batch(selection, from, with_ids).map(|(records, next)| DocumentLines { lines: jsonl(&records), next })
}

/// The file gets its name once it is whole.
pub fn export(selection: &Selection, options: &ExportOptions, task: &Task) -> Result<()> {
    let out = walk::absolute(&options.out)?;
    options.check(selection.dataset)?;
    let partial = out.with_file_name(format!(".{}.{}.partial", walk::file_name(&out), std::process::id()));
    let unwritable = |error: io::Error| Failure::writing(&out, &error);
    let file = access::create(&partial).map_err(unwritable)?;
    let outcome = write(selection, &out, &file, options.ids, task)
        .and_then(|()| storage::sync(&file).and_then(|()| access::rename(&partial, &out)).map_err(unwritable));
    outcome.inspect_err(|_| drop(access::remove_file(&partial)))
}

impl ExportOptions {
    /// For refusing a file before any long work.
    pub fn check(&self, dataset: &Dataset) -> Result<()> {
        let out = walk::absolute(&self.out)?;
        let real = |path: &Path| access::canonicalize(path).ok();
        let is_input =
            real(&out).is_some_and(|out| dataset.shards.iter().any(|it| real(&it.path).as_ref() == Some(&out)));
        if is_input || manifest::is_own_file(&walk::file_name(&out)) || access::is_dir(&out) {
            let cause = "is a folder or a part of a dataset, and inputs are never changed.";
            return Err(Failure::at(FailureCode::BadOption, &out, cause, "Name a file, such as selected.jsonl."));
        }
        if access::exists(&out) && !self.overwrite {
            let hint = text!("Name another file, or replace it with {}.", Opt::Overwrite);
            return Err(Failure::at(FailureCode::OutputExists, &out, "this file exists.", hint));
        }
        Ok(())
    }
}

fn write(selection: &Selection, out: &Path, mut file: &File, with_ids: bool, task: &Task) -> Result<()> {
    let unwritable = |error: io::Error| Failure::writing(out, &error);
    let is_parquet = out.extension().is_some_and(|it| it.eq_ignore_ascii_case("parquet"));
    let mut parquet =
        is_parquet.then(|| begin_parquet(file, with_ids)).transpose().map_err(|it| unwritable(it.into()))?;
    let width = selection.dataset.main_layout().map_or(1, |layout| layout.dtype.width() as u64);
    let size = |document| selection.table.documents.tokens(document);
    task.start_new_pass(Phase::Converting, width * selection.numbers(0).map(size).sum::<u64>());
    let mut next = Some(0);
    while let Some(from) = next {
        task.check_cancelled()?;
        let (records, after) = batch(selection, from, with_ids)?;
        match &mut parquet {
            Some(writer) => write_row_group(writer, &records, with_ids).map_err(io::Error::from),
            None => file.write_all(jsonl(&records).as_bytes()),
        }
        .map_err(unwritable)?;
        let tokens = records.iter().map(|record| size(record.document)).sum();
        task.advance(width * tokens, records.len() as u64, tokens);
        next = after;
    }
    parquet.map_or(Ok(()), |writer| writer.close().map(drop).map_err(|error| unwritable(error.into())))
}

fn begin_parquet(file: &File, with_ids: bool) -> ParquetResult<SerializedFileWriter<&File>> {
    let list =
        |name, element| format!("required group {name} (LIST) {{ repeated group list {{ required {element}; }} }}");
    let schema = format!(
        "message documents {{ optional int64 document; optional binary source_file (STRING); optional int64 source_line;
         {} optional int64 matches; optional binary text (STRING); {} }}",
        list("flags", "binary element (STRING)"),
        if with_ids { list("ids", "int64 element") } else { String::new() }
    );
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    SerializedFileWriter::new(file, Arc::new(parse_message_type(&schema)?), Arc::new(properties))
}

/// Each row has any number of values. In a column that is not a list, that is one, or none for null.
fn write_column<T: DataType, Row: IntoIterator<Item = T::T>>(
    group: &mut SerializedRowGroupWriter<&File>,
    rows: impl Iterator<Item = Row>,
) -> ParquetResult<()> {
    let (mut values, mut defined, mut repeated) = (vec![], vec![], vec![]);
    for row in rows {
        let before = values.len();
        values.extend(row);
        let count = values.len() - before;
        defined.extend(std::iter::repeat_n(i16::from(count > 0), count.max(1)));
        repeated.extend((0..count.max(1)).map(|index| i16::from(index > 0)));
    }
    let Some(mut column) = group.next_column()? else { return Ok(()) };
    column.typed::<T>().write_batch(&values, Some(&defined), Some(&repeated))?;
    column.close()
}

fn write_row_group(writer: &mut SerializedFileWriter<&File>, records: &[Record], with_ids: bool) -> ParquetResult<()> {
    if records.is_empty() {
        return Ok(());
    }
    let (mut group, rows) = (writer.next_row_group()?, || records.iter());
    write_column::<Int64Type, _>(&mut group, rows().map(|it| Some(it.document.into())))?;
    write_column::<ByteArrayType, _>(
        &mut group,
        rows().map(|it| it.source.as_ref().map(|it| it.file.as_str().into())),
    )?;
    write_column::<Int64Type, _>(&mut group, rows().map(|it| it.source.as_ref().map(|it| it.line as i64)))?;
    write_column::<ByteArrayType, _>(&mut group, rows().map(|it| it.flags.iter().map(|flag| flag.name().into())))?;
    write_column::<Int64Type, _>(&mut group, rows().map(|it| it.matches.map(i64::from)))?;
    write_column::<ByteArrayType, _>(&mut group, rows().map(|it| it.text.as_deref().map(Into::into)))?;
    if with_ids {
        write_column::<Int64Type, _>(&mut group, rows().map(|it| it.ids.iter().flatten().copied()))?;
    }
    group.close().map(drop)
}
