//! The text column of a Parquet file, a row group or a run of its pages at a time. No other column is touched.

mod file;
mod pages;

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use parquet::{
    column::reader::ColumnReaderImpl,
    data_type::{ByteArray, ByteArrayType},
    errors::ParquetError,
};

use base::failure::Result;

use self::{
    file::ParquetFile,
    pages::{RowRun, RunPageReader},
};
use crate::{Batching, Cutter, FilePart, Input, Visit, damage::catch_damage, field::Field, record::column_value};

/// A row group is cut at page boundaries into runs of about this many batches.
const BATCHES_PER_RUN: u64 = 4;
/// A run of up to this many batches goes to one worker, which decodes it. A larger run, made of huge pages, is decoded
/// here and handed out a batch at a time, so that all workers share it and memory stays bounded.
const MAX_BATCHES_PER_WORKER: u64 = 16;
const ROWS_PER_READ: usize = 64;

struct TextColumn<'a> {
    input: &'a Input,
    file: ParquetFile<'a>,
    index: usize,
    batch_bytes: usize,
    next_group: usize,
    /// The unread runs of the current row group, in reverse order.
    runs: Vec<RowRun>,
    /// About how much text a row of that group has.
    row_bytes: u64,
    /// The text that any thread has decoded from the file.
    decoded_bytes: Arc<AtomicU64>,
    /// The large run that is being handed out a batch at a time.
    large_run: Option<OpenRun>,
    rows_done: u64,
}

/// The unread rest of a run.
struct OpenRun {
    reader: Box<ColumnReaderImpl<ByteArrayType>>,
    rows_left: u64,
    non_null_level: i16,
    decoded_bytes: Arc<AtomicU64>,
}

#[derive(Default)]
struct TextRows {
    decoded: Vec<Option<ByteArray>>,
    undecoded: Option<OpenRun>,
}

pub fn fields(input: &Input) -> Result<Vec<Field>> {
    Ok(ParquetFile::open(input)?.fields())
}

pub fn sampled_fields(input: &Input) -> Result<Vec<Field>> {
    ParquetFile::open(input)?.sampled_fields()
}

/// The row that is proportionally as far into the text column as `byte` is into the file. `None` if there are no rows.
pub fn row_near(input: &Input, field: &str, byte: u64) -> Result<Option<u64>> {
    let file = ParquetFile::open(input)?;
    let index = file.column_of(field);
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
    let file = ParquetFile::open(input)?;
    let index = file.column_of(field);
    let mut column = TextColumn {
        input,
        file,
        index,
        batch_bytes: batching.bytes,
        next_group: 0,
        runs: vec![],
        row_bytes: 1,
        decoded_bytes: Arc::default(),
        large_run: None,
        rows_done: 0,
    };
    column.skip_rows(from)?;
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

    fn skip_rows(&mut self, rows: u64) -> Result<()> {
        while self.rows_done < rows && !self.is_done() {
            let (mut group, _) = self.open_run()?;
            let skipped = group.rows_left.min(rows - self.rows_done);
            self.rows_done += skipped;
            if skipped < group.rows_left {
                group.rows_left -= catch_damage(self.input, || group.reader.skip_records(skipped as usize))? as u64;
                self.large_run = Some(group);
            }
        }
        Ok(())
    }

    fn next(&mut self) -> Result<TextRows> {
        let mut rows = TextRows::default();
        if self.large_run.is_none() && !self.is_done() {
            let (group, text_bytes) = self.open_run()?;
            if text_bytes <= MAX_BATCHES_PER_WORKER * self.batch_bytes as u64 {
                self.rows_done = self.rows_done.saturating_add(group.rows_left);
                return Ok(TextRows { undecoded: Some(group), ..rows });
            }
            self.large_run = Some(group);
        }
        let mut bytes = 0;
        while let Some(group) = self.large_run.as_mut().filter(|_| bytes < self.batch_bytes) {
            let more = group.read(self.input)?;
            bytes += bytes_of(&more);
            rows.decoded.extend(more);
            self.large_run.take_if(|group| group.rows_left == 0);
        }
        self.rows_done += rows.decoded.len() as u64;
        Ok(rows)
    }

    /// The next run, and about how much text it holds.
    fn open_run(&mut self) -> Result<(OpenRun, u64)> {
        self.next_group += usize::from(self.runs.is_empty());
        let (file, group) = (&self.file, self.next_group - 1);
        let (open, rows) = (|| file.page_reader(group, self.index), file.footer.row_group(group).num_rows() as u64);
        if self.runs.is_empty() {
            self.row_bytes = (file.check_pages(group, self.index)? / rows.max(1)).saturating_add(1);
            let min_rows = (BATCHES_PER_RUN * self.batch_bytes as u64).div_ceil(self.row_bytes);
            self.runs = catch_damage(self.input, || pages::runs(open()?, rows, min_rows))?;
            self.runs.reverse();
        }
        let (run, column) =
            (self.runs.pop().unwrap_or_default(), file.footer.file_metadata().schema_descr().column(self.index));
        let pages = catch_damage(self.input, || RunPageReader::new(open, run))?;
        let open_run = OpenRun {
            rows_left: run.rows.min(self.input.span.end.map_or(u64::MAX, |end| end - self.rows_done)),
            non_null_level: column.max_def_level(),
            reader: Box::new(ColumnReaderImpl::new(column, Box::new(pages))),
            decoded_bytes: self.decoded_bytes.clone(),
        };
        Ok((open_run, run.rows.saturating_mul(self.row_bytes)))
    }
}

/// Even a null counts for a byte.
fn bytes_of(rows: &[Option<ByteArray>]) -> usize {
    rows.iter().map(|row| 1 + row.as_ref().map_or(0, ByteArray::len)).sum()
}

impl OpenRun {
    fn read(&mut self, input: &Input) -> Result<Vec<Option<ByteArray>>> {
        let rows = catch_damage(input, || self.decode())?;
        let bytes = bytes_of(&rows) as u64;
        input.ensure_no_bomb(self.decoded_bytes.fetch_add(bytes, Relaxed) + bytes, input.source.bytes).map(|()| rows)
    }

    fn decode(&mut self) -> std::result::Result<Vec<Option<ByteArray>>, ParquetError> {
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
            self.decoded = group.read(input)?;
        }
    }
}
