//! The text column of an Arrow file, or of an Arrow stream as `datasets` saves it.

use std::{
    io::BufReader,
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use arrow_array::{Array, ArrayRef, RecordBatchReader, cast::AsArray};
use arrow_ipc::reader::{FileReader as ArrowFileReader, StreamReader};
use arrow_schema::{ArrowError, DataType, Fields};

use base::failure::Result;
use formats::arrow::{FILE_MAGIC, sizes};
use storage::ReadMode;

use crate::{
    Batching, Cutter, FilePart, Input, Visit,
    damage::{catch_damage, failure_of},
    decode::CountingReader,
    field::{Field, SAMPLED_VALUES, sampled_string},
    record::column_value,
};

/// `offset` follows the reader through the file.
fn open(input: &Input, column: Option<usize>, offset: Arc<AtomicU64>) -> Result<Box<dyn RecordBatchReader + Send>> {
    let (file, projection) = (input.source.reader(ReadMode::Sequential)?, column.map(|column| vec![column]));
    let largest = sizes::largest_message(&input.source.reader(ReadMode::Scattered)?);
    input.ensure_no_bomb(largest.map_err(|fault| failure_of(input, "a record batch", fault))?, file.size())?;
    let is_file = file.read_up_to(0..8)?.starts_with(FILE_MAGIC);
    let bytes = BufReader::new(CountingReader(file.cursor(0..file.size()), offset));
    catch_damage(input, || -> std::result::Result<Box<dyn RecordBatchReader + Send>, ArrowError> {
        Ok(match is_file {
            true => Box::new(ArrowFileReader::try_new(bytes, projection)?),
            false => Box::new(StreamReader::try_new(bytes, projection)?),
        })
    })
}

fn schema(input: &Input) -> Result<Fields> {
    sizes::fields(&input.source.reader(ReadMode::Scattered)?).map_err(|fault| failure_of(input, "its schema", fault))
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

/// Each field that is not a struct, with its path of child indexes.
fn leaves(fields: &Fields) -> Vec<(Field, Vec<usize>)> {
    let of_field = |(index, field): (usize, &arrow_schema::FieldRef)| match field.data_type() {
        DataType::Struct(inner) => (leaves(inner).into_iter())
            .map(|(leaf, path)| {
                (Field { name: format!("{}.{}", field.name(), leaf.name), ..leaf }, [vec![index], path].concat())
            })
            .collect(),
        kind => vec![(Field::new(field.name().clone(), holds_text(kind), kind), vec![index])],
    };
    fields.iter().enumerate().flat_map(of_field).collect()
}

pub fn fields(input: &Input) -> Result<Vec<Field>> {
    Ok(leaves(&schema(input)?).into_iter().map(|(field, _)| field).collect())
}

/// The fields, those in lists too, with their values in the first record batch.
pub fn sampled_fields(input: &Input) -> Result<Vec<Field>> {
    let mut reader = open(input, None, Arc::default())?;
    let Some(batch) = catch_damage(input, || reader.next().transpose())? else { return fields(input) };
    let columns = batch.schema_ref().fields().iter().zip(batch.columns());
    Ok(columns.flat_map(|(field, column)| sample(field.name().clone(), column)).collect())
}

fn sample(name: String, array: &ArrayRef) -> Vec<Field> {
    let items = match array.data_type() {
        DataType::Struct(inner) => {
            let columns = inner.iter().zip(array.as_struct().columns());
            return columns.flat_map(|(field, column)| sample(format!("{name}.{}", field.name()), column)).collect();
        }
        DataType::List(_) => array.as_list::<i32>().values(),
        DataType::LargeList(_) => array.as_list::<i64>().values(),
        DataType::FixedSizeList(..) => array.as_fixed_size_list().values(),
        kind if holds_text(kind) => {
            let texts = TextArray::new(array, &[]);
            let strings = (0..array.len().min(SAMPLED_VALUES)).map(|row| sampled_string(texts.get(row)));
            return vec![Field { strings: strings.collect(), ..Field::new(name, true, "empty") }];
        }
        kind => return vec![Field::new(name, false, kind.to_string().to_lowercase())],
    };
    sample(name + "[]", items)
}

/// One record batch's texts.
struct TextArray {
    /// The nested arrays from the column down to the strings. A null at any level makes the text null.
    levels: Vec<ArrayRef>,
    values: ArrayRef,
    /// For a dictionary, each row's index into `values`.
    keys: Option<Vec<usize>>,
}

impl TextArray {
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

    /// About how much text it holds. A dictionary can stand for far more than its size.
    fn text_bytes(&self) -> u64 {
        let of_keys = |keys: &Vec<usize>| (0..keys.len()).map(|row| self.get(row).len()).sum();
        self.keys.as_ref().map_or_else(|| self.values.to_data().get_slice_memory_size().unwrap_or(0), of_keys) as u64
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
    let leaves = leaves(&schema(input)?);
    let path = leaves.into_iter().find(|(leaf, _)| leaf.name == field).map_or(vec![0], |(_, path)| path);
    let offset = Arc::new(AtomicU64::new(0));
    let mut reader = open(input, Some(path[0]), offset.clone())?;
    let mut current: Option<(Arc<TextArray>, Range<usize>)> = None;
    // `in_file` is the current record batch's part of the file.
    let (mut rows_done, mut text_bytes, mut in_file) = (0, 0, 0..0);
    Ok(Box::new(move || {
        while current.as_ref().is_none_or(|(_, rows)| rows.is_empty()) {
            let Some(batch) = catch_damage(input, || reader.next().transpose())? else {
                let read = Box::new(|_: Visit| Ok(0));
                return Ok(FilePart { read, end: Some(rows_done), file_position: in_file.end, last: true });
            };
            let (texts, skipped) = (
                TextArray::new(batch.column(0), &path[1..]),
                from.saturating_sub(rows_done).min(batch.num_rows() as u64),
            );
            (rows_done, text_bytes) = (rows_done + skipped, text_bytes + texts.text_bytes());
            input.ensure_no_bomb(text_bytes, input.source.bytes)?;
            in_file = in_file.end..offset.load(Relaxed).max(in_file.end);
            current = Some((texts.into(), skipped as usize..batch.num_rows()));
        }
        let (texts, left) = current.as_mut().expect("filled above");
        let (texts, first, mut bytes) = (texts.clone(), left.start, 0);
        while bytes < batching.bytes
            && let Some(row) = left.next()
        {
            bytes += 1 + texts.get(row).len();
        }
        let (rows, share) = (first..left.start, left.start as f64 / left.end as f64);
        rows_done += rows.len() as u64;
        let read = move |visit: Visit| {
            rows.clone().zip(0..).try_for_each(|(row, line)| visit(line, column_value(texts.get(row))))?;
            Ok(rows.len() as u64)
        };
        let file_position = in_file.start + ((in_file.end - in_file.start) as f64 * share) as u64;
        Ok(FilePart { read: Box::new(read), end: Some(rows_done), file_position, last: false })
    }))
}
