//! The text column of a Parquet file, a row group or a run of its pages at a time. No other column is touched.

use bytes::Bytes;
use parquet::{
    basic::Type,
    column::reader::ColumnReaderImpl,
    data_type::{ByteArray, ByteArrayType},
    errors::ParquetError,
    file::reader::{FileReader, SerializedFileReader},
    schema::types::ColumnDescPtr,
};

use super::{
    Batching, Cut, Cutter, Input, Visit,
    field::Field,
    pages::{self, FromRun, Run},
    record::column_value,
};
use crate::{
    container,
    failure::{Failure, FailureCode, Result},
};

/// A row group is cut between pages into runs of about this many batches.
const BATCHES_A_RUN: u64 = 4;
/// A run of up to this many batches is handed to one worker, which decodes it. A larger one, of huge pages, is decoded
/// as it is handed out, so that all workers share it and memory stays bounded.
const MOST_BATCHES_WHOLE: u64 = 16;
const ROWS_A_READ: usize = 64;

struct Column<'a> {
    input: &'a Input,
    file: SerializedFileReader<Bytes>,
    index: usize,
    batch_bytes: usize,
    next_group: usize,
    /// What is left of the row group before that one, the last first.
    runs: Vec<Run>,
    /// The large run that is being handed out.
    shared: Option<Group>,
    rows_done: u64,
}

/// The unread rest of a run.
struct Group {
    reader: Box<ColumnReaderImpl<ByteArrayType>>,
    rows_left: u64,
    present: i16,
}

#[derive(Default)]
struct Rows {
    decoded: Vec<Option<ByteArray>>,
    undecoded: Option<Group>,
}

pub fn guarded<T, E: ToString>(input: &Input, read: impl FnOnce() -> std::result::Result<T, E>) -> Result<T> {
    let cause = match container::guarded(read) {
        Ok(value) => return Ok(value),
        Err(cause) => cause,
    };
    let hint = "The file is probably cut short or damaged. Fetch it again.";
    Err(Failure::at(
        FailureCode::Unreadable,
        &input.source.path,
        format!("cannot be read as {:?}: {cause}.", input.format),
        hint,
    ))
}

fn open(input: &Input) -> Result<SerializedFileReader<Bytes>> {
    let bytes = Bytes::from_owner(input.source.map()?);
    guarded(input, || SerializedFileReader::new(bytes))
}

fn columns(file: &SerializedFileReader<Bytes>) -> impl Iterator<Item = Field> {
    let describe = |column: &ColumnDescPtr| match column.max_rep_level() {
        0 => Field { name: column.path().string(), holds_text: column.physical_type() == Type::BYTE_ARRAY },
        // A list's path goes on into Parquet's own levels, which mean nothing to the user.
        _ => Field { name: column.path().parts()[0].clone(), holds_text: false },
    };
    file.metadata().file_metadata().schema_descr().columns().iter().map(describe)
}

pub fn fields(input: &Input) -> Result<Vec<Field>> {
    let mut fields: Vec<_> = columns(&open(input)?).collect();
    fields.dedup_by(|a, b| a.name == b.name);
    Ok(fields)
}

/// The row that lies as far into the text column as `byte` lies into the file. `None` if there is no row.
pub fn row_near(input: &Input, field: &str, byte: u64) -> Result<Option<u64>> {
    let file = open(input)?;
    let index = columns(&file).position(|column| column.name == field).unwrap_or(0);
    let groups: Vec<(u128, u128)> = guarded(input, || {
        let groups = file.metadata().row_groups().iter().filter(|group| group.num_rows() != 0);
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
    let mut column = Column {
        input,
        file,
        index,
        batch_bytes: batching.bytes,
        next_group: 0,
        runs: vec![],
        shared: None,
        rows_done: 0,
    };
    guarded(input, || column.pass_over(from))?;
    Ok(Box::new(move || {
        let rows = column.next()?;
        let all_rows = (column.file.metadata().file_metadata().num_rows() as u64).max(column.rows_done).max(1);
        let file_position =
            (u128::from(input.source.bytes) * u128::from(column.rows_done) / u128::from(all_rows)) as u64;
        let read = Box::new(move |visit: Visit| rows.read(input, visit));
        Ok(Cut { read, end: Some(column.rows_done), file_position, last: column.is_done() })
    }))
}

impl Column<'_> {
    fn is_done(&self) -> bool {
        self.shared.is_none() && self.runs.is_empty() && self.next_group == self.file.num_row_groups()
    }

    fn pass_over(&mut self, rows: u64) -> std::result::Result<(), ParquetError> {
        while self.rows_done < rows && !self.is_done() {
            let (mut group, _) = self.open_run()?;
            let passed = group.rows_left.min(rows - self.rows_done);
            self.rows_done += passed;
            if passed < group.rows_left {
                group.rows_left -= group.reader.skip_records(passed as usize)? as u64;
                self.shared = Some(group);
            }
        }
        Ok(())
    }

    fn next(&mut self) -> Result<Rows> {
        let mut rows = Rows::default();
        if self.shared.is_none() && !self.is_done() {
            let (group, text_bytes) = guarded(self.input, || self.open_run())?;
            if text_bytes <= MOST_BATCHES_WHOLE * self.batch_bytes as u64 {
                self.rows_done = self.rows_done.saturating_add(group.rows_left);
                return Ok(Rows { undecoded: Some(group), ..rows });
            }
            self.shared = Some(group);
        }
        let mut bytes = 0;
        while let Some(group) = self.shared.as_mut().filter(|_| bytes < self.batch_bytes) {
            let more = guarded(self.input, || group.read())?;
            bytes += more.iter().map(|row| 1 + row.as_ref().map_or(0, ByteArray::len)).sum::<usize>();
            rows.decoded.extend(more);
            self.shared.take_if(|group| group.rows_left == 0);
        }
        self.rows_done += rows.decoded.len() as u64;
        Ok(rows)
    }

    /// The next run, and about how much text it holds.
    fn open_run(&mut self) -> std::result::Result<(Group, u64), ParquetError> {
        self.next_group += usize::from(self.runs.is_empty());
        let group = self.file.get_row_group(self.next_group - 1)?;
        let (chunk, rows) = (group.metadata().column(self.index), u64::try_from(group.metadata().num_rows())?);
        let text_bytes = chunk.unencoded_byte_array_data_bytes().unwrap_or(chunk.uncompressed_size()) as u64;
        let (row_bytes, open) = (text_bytes / rows.max(1) + 1, || group.get_column_page_reader(self.index));
        if self.runs.is_empty() {
            self.runs = pages::runs(open()?, rows, (BATCHES_A_RUN * self.batch_bytes as u64).div_ceil(row_bytes))?;
            self.runs.reverse();
        }
        let run = self.runs.pop().unwrap_or_default();
        let reader = Box::new(ColumnReaderImpl::new(chunk.column_descr_ptr(), Box::new(FromRun::new(open, run)?)));
        let rows_left = run.rows.min(self.input.span.end.map_or(u64::MAX, |end| end - self.rows_done));
        Ok((
            Group { reader, rows_left, present: chunk.column_descr().max_def_level() },
            run.rows.saturating_mul(row_bytes),
        ))
    }
}

impl Group {
    fn read(&mut self) -> std::result::Result<Vec<Option<ByteArray>>, ParquetError> {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        let wanted = self.rows_left.min(ROWS_A_READ as u64) as usize;
        let (rows, ..) = self.reader.read_records(wanted, Some(&mut levels), None, &mut values)?;
        if rows < wanted {
            return Err(ParquetError::General("a row group holds fewer rows than the footer says".into()));
        }
        self.rows_left -= rows as u64;
        // A required column has no levels.
        levels.resize(rows, self.present);
        let mut values = values.into_iter();
        Ok(levels.iter().map(|&level| if level == self.present { values.next() } else { None }).collect())
    }
}

impl Rows {
    fn read(mut self, input: &Input, visit: Visit) -> Result<u64> {
        let mut row = 0;
        loop {
            for value in &self.decoded {
                visit(row, column_value(value.as_ref().map_or(&[], ByteArray::data)))?;
                row += 1;
            }
            let Some(group) = self.undecoded.as_mut().filter(|group| group.rows_left > 0) else { return Ok(row) };
            self.decoded = guarded(input, || group.read())?;
        }
    }
}
