//! The text column of an Arrow file, or of an Arrow stream as `datasets` saves it.

use std::io::Cursor;

use arrow_array::{Array, ArrayRef, RecordBatchReader, cast::AsArray};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{ArrowError, DataType, Fields};
use bytes::Bytes;

use super::{Batching, Cut, Cutter, Input, field::Field, parquet::guarded, record::column_value};
use crate::failure::Result;

const FILE_MAGIC: &[u8] = b"ARROW1\0";
const CONTINUATION: &[u8] = b"\xFF\xFF\xFF\xFF";
const END_OF_STREAM: &[u8] = b"\xFF\xFF\xFF\xFF\0\0\0\0";

fn open(input: &Input, column: Option<usize>) -> Result<Box<dyn RecordBatchReader + Send>> {
    let (bytes, projection) = (Bytes::from_owner(input.source.map()?), column.map(|column| vec![column]));
    guarded(input, || -> std::result::Result<Box<dyn RecordBatchReader + Send>, _> {
        if bytes.starts_with(FILE_MAGIC) {
            Ok(Box::new(FileReader::try_new(Cursor::new(bytes), projection)?))
        } else if bytes.starts_with(CONTINUATION) && bytes.ends_with(END_OF_STREAM) {
            Ok(Box::new(StreamReader::try_new(Cursor::new(bytes), projection)?))
        } else {
            // The reader would take a stream that is cut between two batches for a whole one.
            Err(ArrowError::IpcError("it lacks the marks at the start and the end of a stream".into()))
        }
    })
}

fn holds_text(kind: &DataType) -> bool {
    match kind {
        DataType::Dictionary(_, values) => holds_text(values),
        _ => matches!(
            kind,
            DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View | DataType::Binary | DataType::LargeBinary
        ),
    }
}

/// Each field that is no struct, with the indexes that lead to it.
fn leaves(fields: &Fields) -> Vec<(Field, Vec<usize>)> {
    let of_field = |(index, field): (usize, &arrow_schema::FieldRef)| match field.data_type() {
        DataType::Struct(inner) => (leaves(inner).into_iter())
            .map(|(leaf, path)| {
                (Field { name: format!("{}.{}", field.name(), leaf.name), ..leaf }, [vec![index], path].concat())
            })
            .collect(),
        kind => vec![(Field { name: field.name().clone(), holds_text: holds_text(kind) }, vec![index])],
    };
    fields.iter().enumerate().flat_map(of_field).collect()
}

pub fn fields(input: &Input) -> Result<Vec<Field>> {
    Ok(leaves(open(input, None)?.schema().fields()).into_iter().map(|(field, _)| field).collect())
}

/// One record batch's texts.
struct Texts {
    /// From the column down to the strings. A null at any level makes the text null.
    levels: Vec<ArrayRef>,
    values: ArrayRef,
    /// For a dictionary, each row's index into `values`.
    keys: Option<Vec<usize>>,
}

impl Texts {
    fn new(column: &ArrayRef, path: &[usize]) -> Self {
        let mut levels = vec![column.clone()];
        path.iter().for_each(|&index| levels.push(levels[levels.len() - 1].as_struct().column(index).clone()));
        let strings = levels[levels.len() - 1].clone();
        match strings.as_any_dictionary_opt() {
            Some(dictionary) if dictionary.values().is_empty() => {
                Self { levels, values: dictionary.values().clone(), keys: None }
            }
            Some(dictionary) => {
                Self { levels, values: dictionary.values().clone(), keys: Some(dictionary.normalized_keys()) }
            }
            None => Self { levels, values: strings, keys: None },
        }
    }

    fn get(&self, row: usize) -> &[u8] {
        let (index, values) = (self.keys.as_ref().map_or(row, |keys| keys[row]), &self.values);
        match values.data_type() {
            _ if self.levels.iter().any(|level| level.is_null(row)) || values.is_null(index) => &[],
            DataType::Utf8 => values.as_string::<i32>().value(index).as_bytes(),
            DataType::LargeUtf8 => values.as_string::<i64>().value(index).as_bytes(),
            DataType::Utf8View => values.as_string_view().value(index).as_bytes(),
            DataType::Binary => values.as_binary::<i32>().value(index),
            _ => values.as_binary::<i64>().value(index),
        }
    }
}

pub(super) fn cutter<'a>(input: &'a Input, field: &'a str, batching: Batching<'a>, from: u64) -> Result<Cutter<'a>> {
    let leaves = leaves(open(input, None)?.schema().fields());
    let path = leaves.into_iter().find(|(leaf, _)| leaf.name == field).map_or(vec![0], |(_, path)| path);
    let mut reader = open(input, Some(path[0]))?;
    let mut current: Option<(std::sync::Arc<Texts>, std::ops::Range<usize>)> = None;
    let (mut rows_done, mut bytes_done) = (0, 0);
    Ok(Box::new(move || {
        while current.as_ref().is_none_or(|(_, rows)| rows.is_empty()) {
            let Some(batch) = guarded(input, || reader.next().transpose())? else {
                return Ok(Cut {
                    read: Box::new(|_| Ok(0)),
                    end: Some(rows_done),
                    file_position: bytes_done,
                    last: true,
                });
            };
            let passed = from.saturating_sub(rows_done).min(batch.num_rows() as u64);
            rows_done += passed;
            current = Some((Texts::new(batch.column(0), &path[1..]).into(), passed as usize..batch.num_rows()));
        }
        let (texts, left) = current.as_mut().expect("filled above");
        let (texts, first, mut bytes) = (texts.clone(), left.start, 0);
        while bytes < batching.bytes
            && let Some(row) = left.next()
        {
            bytes += 1 + texts.get(row).len();
        }
        let rows = first..left.start;
        (rows_done, bytes_done) = (rows_done + rows.len() as u64, bytes_done + bytes as u64);
        let read = move |visit: super::Visit| {
            rows.clone().zip(0..).try_for_each(|(row, line)| visit(line, column_value(texts.get(row))))?;
            Ok(rows.len() as u64)
        };
        // The text is most of such a file, unless it is compressed.
        Ok(Cut {
            read: Box::new(read),
            end: Some(rows_done),
            file_position: bytes_done.min(input.source.bytes),
            last: false,
        })
    }))
}
