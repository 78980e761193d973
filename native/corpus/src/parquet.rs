//! The text column of a Parquet file, a row group or a run of its pages at a time. No other column is touched.

use std::sync::Arc;

use parquet::{
    basic::Type,
    column::{page::PageReader, reader::ColumnReaderImpl},
    data_type::{ByteArray, ByteArrayType},
    errors::ParquetError,
    file::{metadata::ParquetMetaData, serialized_reader::SerializedPageReader},
    schema::types::ColumnDescPtr,
};

use base::failure::{Failure, FailureCode, Result};
use formats::container::fault::{self, Fault};
use storage::ReadMode;

use crate::{
    Batching, Cutter, FilePart, Input, Visit,
    field::Field,
    pages::{self, PageSource, RowRun, RunPageReader},
    record::column_value,
};

/// A row group is cut at page boundaries into runs of about this many batches.
const BATCHES_PER_RUN: u64 = 4;
/// A run of up to this many batches goes to one worker, which decodes it. A larger run, made of huge pages, is decoded
/// here and handed out a batch at a time, so that all workers share it and memory stays bounded.
const MAX_BATCHES_PER_WORKER: u64 = 16;
const ROWS_PER_READ: usize = 64;

struct TextColumn<'a> {
    input: &'a Input,
    file: ParquetFile,
    index: usize,
    batch_bytes: usize,
    next_group: usize,
    /// The unread runs of the current row group, in reverse order.
    runs: Vec<RowRun>,
    /// The large run that is being handed out a batch at a time.
    large_run: Option<OpenRun>,
    rows_done: u64,
}

/// The unread rest of a run.
struct OpenRun {
    reader: Box<ColumnReaderImpl<ByteArrayType>>,
    rows_left: u64,
    non_null_level: i16,
}

#[derive(Default)]
struct TextRows {
    decoded: Vec<Option<ByteArray>>,
    undecoded: Option<OpenRun>,
}

pub fn catch_damage<T, E: ToString>(input: &Input, read: impl FnOnce() -> std::result::Result<T, E>) -> Result<T> {
    fault::catch_panic(read).map_err(|cause| damaged(input, &cause))
}

fn damaged(input: &Input, cause: &str) -> Failure {
    let hint = "The file is probably cut short or damaged. Fetch it again.";
    Failure::at(
        FailureCode::Unreadable,
        &input.source.path,
        format!("cannot be read as {:?}: {cause}.", input.format),
        hint,
    )
}

struct ParquetFile {
    footer: ParquetMetaData,
    pages: Arc<PageSource>,
}

fn open(input: &Input) -> Result<ParquetFile> {
    let reader = input.source.reader(ReadMode::Mapped)?;
    let footer = formats::parquet::read_footer(&reader).map_err(|fault| match fault {
        Fault::Failed(failure) => failure,
        Fault::Truncated => damaged(input, "it does not end with a footer"),
        Fault::Damaged(why) => damaged(input, &format!("its footer is damaged: {why}")),
        Fault::NoTokens(cause, hint) => Failure::at(FailureCode::OverLimit, &input.source.path, cause, hint),
    })?;
    Ok(ParquetFile { footer, pages: Arc::new(PageSource(reader)) })
}

fn columns(file: &ParquetFile) -> impl Iterator<Item = Field> {
    let describe = |column: &ColumnDescPtr| match column.max_rep_level() {
        0 => Field { name: column.path().string(), holds_text: column.physical_type() == Type::BYTE_ARRAY },
        // The rest of a list's path is Parquet's internal levels, which mean nothing to the user.
        _ => Field { name: column.path().parts()[0].clone(), holds_text: false },
    };
    file.footer.file_metadata().schema_descr().columns().iter().map(describe)
}

pub fn fields(input: &Input) -> Result<Vec<Field>> {
    let mut fields: Vec<_> = columns(&open(input)?).collect();
    fields.dedup_by(|a, b| a.name == b.name);
    Ok(fields)
}

/// The row that is proportionally as far into the text column as `byte` is into the file. `None` if there are no rows.
pub fn row_near(input: &Input, field: &str, byte: u64) -> Result<Option<u64>> {
    let file = open(input)?;
    let index = columns(&file).position(|column| column.name == field).unwrap_or(0);
    let groups: Vec<(u128, u128)> = catch_damage(input, || {
        let groups = file.footer.row_groups().iter().filter(|group| group.num_rows() != 0);
        let sizes = groups.map(|group| (group.num_rows(), group.column(index).compressed_size().max(1)));
        sizes.map(|(rows, bytes)| u128::try_from(rows).map(|rows| (rows, bytes as u128))).collect()
    })?;
    let column_bytes: u128 = groups.iter().map(|(_, bytes)| bytes).sum();
    let (mut left, mut row) = (column_bytes.saturating_mul(byte.into()) / u128::from(input.source.bytes), 0);
    for (rows, bytes) in groups {
        if left < bytes {
            return Ok(Some((row + rows * left / bytes) as u64));
        }
        (left, row) = (left - bytes, row + rows);
    }
    Ok(None)
}

pub(super) fn cutter<'a>(input: &'a Input, field: &str, batching: Batching, from: u64) -> Result<Cutter<'a>> {
    let file = open(input)?;
    let index = columns(&file).position(|column| column.name == field).unwrap_or(0);
    let mut column = TextColumn {
        input,
        file,
        index,
        batch_bytes: batching.bytes,
        next_group: 0,
        runs: vec![],
        large_run: None,
        rows_done: 0,
    };
    catch_damage(input, || column.skip_rows(from))?;
    Ok(Box::new(move || {
        let rows = column.next()?;
        let all_rows = (column.file.footer.file_metadata().num_rows() as u64).max(column.rows_done).max(1);
        let file_position =
            (u128::from(input.source.bytes) * u128::from(column.rows_done) / u128::from(all_rows)) as u64;
        let read = Box::new(move |visit: Visit| rows.read(input, visit));
        Ok(FilePart { read, end: Some(column.rows_done), file_position, last: column.is_done() })
    }))
}

impl TextColumn<'_> {
    fn is_done(&self) -> bool {
        self.large_run.is_none() && self.runs.is_empty() && self.next_group == self.file.footer.num_row_groups()
    }

    fn skip_rows(&mut self, rows: u64) -> std::result::Result<(), ParquetError> {
        while self.rows_done < rows && !self.is_done() {
            let (mut group, _) = self.open_run()?;
            let skipped = group.rows_left.min(rows - self.rows_done);
            self.rows_done += skipped;
            if skipped < group.rows_left {
                group.rows_left -= group.reader.skip_records(skipped as usize)? as u64;
                self.large_run = Some(group);
            }
        }
        Ok(())
    }

    fn next(&mut self) -> Result<TextRows> {
        let mut rows = TextRows::default();
        if self.large_run.is_none() && !self.is_done() {
            let (group, text_bytes) = catch_damage(self.input, || self.open_run())?;
            if text_bytes <= MAX_BATCHES_PER_WORKER * self.batch_bytes as u64 {
                self.rows_done = self.rows_done.saturating_add(group.rows_left);
                return Ok(TextRows { undecoded: Some(group), ..rows });
            }
            self.large_run = Some(group);
        }
        let mut bytes = 0;
        while let Some(group) = self.large_run.as_mut().filter(|_| bytes < self.batch_bytes) {
            let more = catch_damage(self.input, || group.read())?;
            bytes += more.iter().map(|row| 1 + row.as_ref().map_or(0, ByteArray::len)).sum::<usize>();
            rows.decoded.extend(more);
            self.large_run.take_if(|group| group.rows_left == 0);
        }
        self.rows_done += rows.decoded.len() as u64;
        Ok(rows)
    }

    /// The next run, and about how much text it holds.
    fn open_run(&mut self) -> std::result::Result<(OpenRun, u64), ParquetError> {
        self.next_group += usize::from(self.runs.is_empty());
        let group = self.file.footer.row_group(self.next_group - 1);
        let (chunk, rows) = (group.column(self.index), u64::try_from(group.num_rows())?);
        let text_bytes = chunk.unencoded_byte_array_data_bytes().unwrap_or(chunk.uncompressed_size()) as u64;
        let row_bytes = text_bytes / rows.max(1) + 1;
        let open = || -> std::result::Result<Box<dyn PageReader>, _> {
            Ok(Box::new(SerializedPageReader::new(self.file.pages.clone(), chunk, rows as usize, None)?))
        };
        if self.runs.is_empty() {
            self.runs = pages::runs(open()?, rows, (BATCHES_PER_RUN * self.batch_bytes as u64).div_ceil(row_bytes))?;
            self.runs.reverse();
        }
        let run = self.runs.pop().unwrap_or_default();
        let reader =
            Box::new(ColumnReaderImpl::new(chunk.column_descr_ptr(), Box::new(RunPageReader::new(open, run)?)));
        let rows_left = run.rows.min(self.input.span.end.map_or(u64::MAX, |end| end - self.rows_done));
        Ok((
            OpenRun { reader, rows_left, non_null_level: chunk.column_descr().max_def_level() },
            run.rows.saturating_mul(row_bytes),
        ))
    }
}

impl OpenRun {
    fn read(&mut self) -> std::result::Result<Vec<Option<ByteArray>>, ParquetError> {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        let wanted = self.rows_left.min(ROWS_PER_READ as u64) as usize;
        let (rows, ..) = self.reader.read_records(wanted, Some(&mut levels), None, &mut values)?;
        if rows < wanted {
            return Err(ParquetError::General("a row group holds fewer rows than the footer says".into()));
        }
        self.rows_left -= rows as u64;
        // A required column has no levels.
        levels.resize(rows, self.non_null_level);
        let mut values = values.into_iter();
        Ok(levels.iter().map(|&level| if level == self.non_null_level { values.next() } else { None }).collect())
    }
}

impl TextRows {
    fn read(mut self, input: &Input, visit: Visit) -> Result<u64> {
        let mut row = 0;
        loop {
            for value in &self.decoded {
                visit(row, column_value(value.as_ref().map_or(&[], ByteArray::data)))?;
                row += 1;
            }
            let Some(group) = self.undecoded.as_mut().filter(|group| group.rows_left > 0) else { return Ok(row) };
            self.decoded = catch_damage(input, || group.read())?;
        }
    }
}
