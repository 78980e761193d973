//! The text column of a Parquet file, a row group at a time. No other column is touched.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bytes::Bytes;
use parquet::{
    basic::Type,
    column::reader::{ColumnReaderImpl, get_typed_column_reader},
    data_type::{ByteArray, ByteArrayType},
    errors::ParquetError,
    file::reader::{FileReader, SerializedFileReader},
    schema::types::ColumnDescriptor,
};

use super::{Batching, Input, Visit, missing_field};
use crate::{
    failure::{Failure, FailureCode, Result},
    wording::exact,
};

/// A row group of up to this many batches is handed to one worker, which decodes it. A larger one is decoded as
/// it is handed out, so that all workers share it and memory stays bounded.
const MOST_BATCHES_WHOLE: u64 = 16;
const ROWS_A_READ: usize = 64;

pub struct Column<'a> {
    input: &'a Input,
    file: SerializedFileReader<Bytes>,
    index: usize,
    batching: Batching,
    next_group: usize,
    /// The large row group that is being handed out.
    shared: Option<Group>,
    rows_done: u64,
}

/// The unread rest of a row group.
pub struct Group {
    reader: Box<ColumnReaderImpl<ByteArrayType>>,
    rows_left: u64,
    present: i16,
}

pub struct Rows {
    first: u64,
    decoded: Vec<Option<ByteArray>>,
    undecoded: Option<Group>,
}

/// The crate panics on some damaged files.
fn guarded<T>(input: &Input, read: impl FnOnce() -> std::result::Result<T, ParquetError>) -> Result<T> {
    let cause = match catch_unwind(AssertUnwindSafe(read)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "its pages are damaged".into(),
    };
    let cause = format!("cannot be read as Parquet: {}.", cause.trim_start_matches("Parquet error: "));
    let hint = "The file is probably cut short or damaged. Fetch it again.";
    Err(Failure::at(FailureCode::Unreadable, &input.source.path, cause, hint))
}

fn open(input: &Input) -> Result<SerializedFileReader<Bytes>> {
    let bytes = Bytes::from_owner(input.source.map()?);
    guarded(input, || SerializedFileReader::new(bytes))
}

fn holds_text(column: &ColumnDescriptor) -> bool {
    column.physical_type() == Type::BYTE_ARRAY && column.max_rep_level() == 0
}

pub fn text_columns(input: &Input) -> Result<Vec<String>> {
    let file = open(input)?;
    let columns = file.metadata().file_metadata().schema_descr().columns();
    Ok(columns.iter().filter(|column| holds_text(column)).map(|column| column.path().string()).collect())
}

impl<'a> Column<'a> {
    pub fn open(input: &'a Input, field: &str, batching: Batching) -> Result<Self> {
        let file = open(input)?;
        let columns = file.metadata().file_metadata().schema_descr().columns();
        // A list's path goes on into Parquet's own levels, which mean nothing to the user.
        let name = |column: &ColumnDescriptor| match column.max_rep_level() {
            0 => column.path().string(),
            _ => column.path().parts()[0].clone(),
        };
        let mut names: Vec<_> = columns.iter().map(|column| name(column)).collect();
        let Some(index) = names.iter().position(|name| name == field) else {
            names.dedup();
            return Err(missing_field(input.source.path.display().to_string(), field, &names));
        };
        if !holds_text(&columns[index]) {
            let cause = format!("the column \"{field}\" does not hold one text in each row.");
            let hint = "Name the column that holds the text with --text-field.";
            return Err(Failure::at(FailureCode::MissingField, &input.source.path, cause, hint));
        }
        Ok(Self { input, file, index, batching, next_group: 0, shared: None, rows_done: 0 })
    }

    pub fn is_done(&self) -> bool {
        self.shared.is_none() && self.next_group == self.file.num_row_groups()
    }

    /// The share of rows handed out, as a position in the file.
    pub fn position(&self) -> u64 {
        let rows = (self.file.metadata().file_metadata().num_rows() as u64).max(self.rows_done).max(1);
        let size = self.input.source.bytes;
        if self.is_done() { size } else { (u128::from(size) * u128::from(self.rows_done) / u128::from(rows)) as u64 }
    }

    pub fn next(&mut self) -> Result<Rows> {
        let mut rows = Rows { first: self.rows_done, decoded: Vec::new(), undecoded: None };
        if self.shared.is_none() && !self.is_done() {
            let (group, text_bytes) = guarded(self.input, || self.open_group())?;
            self.next_group += 1;
            if text_bytes <= MOST_BATCHES_WHOLE * self.batching.bytes as u64 {
                self.rows_done = self.rows_done.saturating_add(group.rows_left);
                return Ok(Rows { undecoded: Some(group), ..rows });
            }
            self.shared = Some(group);
        }
        let mut bytes = 0;
        while let Some(group) = self.shared.as_mut().filter(|_| bytes < self.batching.bytes) {
            let more = guarded(self.input, || group.read())?;
            bytes += more.iter().map(|row| 1 + row.as_ref().map_or(0, ByteArray::len)).sum::<usize>();
            rows.decoded.extend(more);
            self.shared.take_if(|group| group.rows_left == 0);
        }
        self.rows_done += rows.decoded.len() as u64;
        Ok(rows)
    }

    fn open_group(&self) -> std::result::Result<(Group, u64), ParquetError> {
        let group = self.file.get_row_group(self.next_group)?;
        let chunk = group.metadata().column(self.index);
        let text_bytes = chunk.unencoded_byte_array_data_bytes().unwrap_or(chunk.uncompressed_size()) as u64;
        let reader = Box::new(get_typed_column_reader(group.get_column_reader(self.index)?));
        let rows_left = u64::try_from(group.metadata().num_rows())?;
        Ok((Group { reader, rows_left, present: chunk.column_descr().max_def_level() }, text_bytes))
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
    pub fn read(mut self, input: &Input, visit: Visit) -> Result<()> {
        let mut row = self.first;
        loop {
            for value in &self.decoded {
                row += 1;
                let text = simdutf8::basic::from_utf8(value.as_ref().map_or(&[], ByteArray::data)).map_err(|_| {
                    let message =
                        format!("{}, row {}: the text is not UTF-8.", input.source.path.display(), exact(row));
                    Failure::new(FailureCode::BadRecord, message, "Write the column again as UTF-8 strings.")
                })?;
                visit(text)?;
            }
            let Some(group) = self.undecoded.as_mut().filter(|group| group.rows_left > 0) else { return Ok(()) };
            self.decoded = guarded(input, || group.read())?;
        }
    }
}
