//! A Parquet column of lists of integers. The footer says how many ids most row groups hold, so few are decoded on
//! opening.

mod pages;
mod thrift;

use parquet::{
    basic::{ConvertedType, LogicalType, Type},
    file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData},
    schema::types::{ColumnDescPtr, ColumnDescriptor, SchemaDescriptor},
};

use self::pages::Chunk;
use super::{
    Column, FileBytes, TOKENIZE, columns,
    fault::{Fault, Outcome, guarded, unsigned},
    survey::{Decoded, Nulls, PIECE_TOKENS, Survey},
};
use crate::{
    checks::Code,
    formats::{Dtype, ReadAs, foreign::PARQUET},
    wording::{counted, exact},
};

const MOST_FOOTER_BYTES: u64 = 1 << 28;
/// The crate recurses into a schema's groups, so enough of them would overflow the stack.
const MOST_GROUPS: u64 = 1000;
/// Run lengths let a page of a few bytes hold any number of equal ids, but writers end a page long before this.
const MOST_LEVELS_A_BYTE: u64 = 1 << 22;
/// These count an empty list among a column's nulls, so "no nulls" means that each level is an id. Not all do.
const COUNT_EMPTY_LISTS: [&str; 3] = ["parquet-cpp", "parquet-mr", "parquet-rs"];
/// A row group with more levels is cut at its pages.
const MOST_LEVELS_WHOLE: u64 = 2 * PIECE_TOKENS;

fn read_footer(file: FileBytes) -> Outcome<ParquetMetaData> {
    let end = file.length.checked_sub(8).filter(|&end| end >= 4).ok_or(Fault::Cut)?;
    let tail = file.read(end, 8)?;
    let (&length, magic) = tail.split_first_chunk().expect("eight bytes were read");
    if magic != PARQUET {
        return Err(Fault::Cut);
    }
    if file.read(0, 4)? != PARQUET {
        return Err("it does not start with PAR1".into());
    }
    let length = u64::from(u32::from_le_bytes(length));
    if length > MOST_FOOTER_BYTES.min(end - 4) {
        return Err(format!("it claims to be {} long", counted(length, "byte")).into());
    }
    let (footer, mut groups) = (file.read(end - length, length)?, 0);
    thrift::walk(&footer, &mut |path, children| groups += u64::from(path == [2, 5] && children > 0))
        .map_err(|_| "it is not Thrift")?;
    if groups > MOST_GROUPS {
        let cause = format!("its schema has {}, and {} can be read.", counted(groups, "group"), exact(MOST_GROUPS));
        return Err(Fault::NoTokens(cause, "Write the column of ids to a file of its own."));
    }
    Ok(guarded(|| ParquetMetaDataReader::decode_metadata(&footer))?)
}

fn integer_type(leaf: &ColumnDescriptor) -> Option<Dtype> {
    match (leaf.physical_type(), leaf.converted_type()) {
        _ if !matches!(leaf.logical_type_ref(), None | Some(LogicalType::Integer { .. })) => None,
        (Type::INT32, ConvertedType::INT_8) => Some(Dtype::Int8),
        (Type::INT32, ConvertedType::INT_16) => Some(Dtype::Int16),
        (Type::INT32, ConvertedType::INT_32 | ConvertedType::NONE) => Some(Dtype::Int32),
        (Type::INT64, ConvertedType::INT_64 | ConvertedType::NONE) => Some(Dtype::Int64),
        (Type::INT32, ConvertedType::UINT_8) => Some(Dtype::Uint8),
        (Type::INT32, ConvertedType::UINT_16) => Some(Dtype::Uint16),
        (Type::INT32, ConvertedType::UINT_32) => Some(Dtype::Uint32),
        (Type::INT64, ConvertedType::UINT_64) => Some(Dtype::Uint64),
        _ => None,
    }
}

/// One for each leaf of the schema.
fn describe(schema: &SchemaDescriptor) -> Vec<Column> {
    let describe = |(index, leaf): (usize, &ColumnDescPtr)| {
        let (root, depth, path) = (schema.get_column_root(index), leaf.max_rep_level() as usize, leaf.path().parts());
        let is_list = root.get_basic_info().converted_type() == ConvertedType::LIST;
        // Below a list's name come two levels of Parquet's own. More are the fields of a struct.
        let is_plain = path.len() == 1 || (is_list && path.len() <= 1 + 2 * depth);
        let element = integer_type(leaf).map_or(leaf.physical_type().to_string().to_lowercase(), |it| it.name().into());
        Column {
            name: if is_plain { path[0].clone() } else { path.join(".") },
            kind: format!("{}{element}{}", "list<".repeat(depth), ">".repeat(depth)),
            holds_integers: is_plain && depth == 1 && integer_type(leaf).is_some(),
        }
    };
    schema.columns().iter().enumerate().map(describe).collect()
}

pub fn columns(file: FileBytes) -> Outcome<Vec<Column>> {
    Ok(describe(read_footer(file)?.file_metadata().schema_descr()))
}

pub fn open(file: FileBytes, read_as: &ReadAs) -> Outcome<Survey> {
    let footer = read_footer(file)?;
    let (schema, writer) = (footer.file_metadata().schema_descr(), footer.file_metadata().created_by());
    let columns = describe(schema);
    let chosen = columns::choose(&columns, read_as, TOKENIZE)?;
    let dtype = integer_type(&schema.column(chosen)).expect("a chosen column holds integers");
    let mut survey = Survey::new(columns, chosen, dtype, "The file starts and ends with Parquet's PAR1.");
    let counts_empty_lists = COUNT_EMPTY_LISTS.iter().any(|name| writer.is_some_and(|it| it.starts_with(name)));
    for (group, number) in footer.row_groups().iter().zip(0..) {
        if let Err(fault) = survey_group(&mut survey, file, group, number, counts_empty_lists) {
            survey.report_fault(Code::CorruptFrame, &format!("row group {}", exact(number)), fault, file)?;
        }
    }
    let promised = unsigned(footer.file_metadata().num_rows())?;
    if survey.rows != promised && survey.damage.is_empty() {
        let why = format!("it promises {}, and its row groups hold {}", counted(promised, "row"), exact(survey.rows));
        survey.report_fault(Code::BadHeader, "the footer", why.into(), file)?;
    }
    Ok(survey)
}

/// How many ids the footer promises, if it says and none is null.
fn promised_tokens(metadata: &ColumnChunkMetaData, chunk: &Chunk, counts_empty_lists: bool) -> Option<u64> {
    let count = |level: i16| u64::try_from(metadata.definition_level_histogram()?.get(level as usize)?).ok();
    match (count(chunk.column.max_def_level()), count(chunk.empty_level())) {
        (Some(ids), Some(empty)) => (ids + empty == chunk.levels).then_some(ids),
        _ => (counts_empty_lists && metadata.statistics()?.null_count_opt() == Some(0)).then_some(chunk.levels),
    }
}

fn chunk_of(metadata: &ColumnChunkMetaData, dtype: Dtype, file: FileBytes) -> Outcome<Chunk> {
    // Some writers say 0 for "no dictionary".
    let start =
        unsigned(metadata.dictionary_page_offset().filter(|&it| it > 0).unwrap_or(metadata.data_page_offset()))?;
    let range = start..start + unsigned(metadata.compressed_size())?;
    if range.end > file.length {
        return Err("the footer puts it past the end of the file".into());
    }
    Ok(Chunk {
        column: metadata.column_descr_ptr(),
        dtype,
        compression: metadata.compression(),
        range,
        decompressed_bytes: unsigned(metadata.uncompressed_size())?,
        levels: unsigned(metadata.num_values())?,
    })
}

fn survey_group(
    survey: &mut Survey,
    file: FileBytes,
    group: &RowGroupMetaData,
    number: u64,
    counts_empty_lists: bool,
) -> Outcome<()> {
    let metadata = group.columns().get(survey.chosen).ok_or("it lacks the column")?;
    let (chunk, rows) = (chunk_of(metadata, survey.dtype, file)?, unsigned(group.num_rows())?);
    if chunk.levels > chunk.decompressed_bytes.saturating_mul(MOST_LEVELS_A_BYTE)
        || rows > chunk.levels
        || (rows == 0 && chunk.levels > 0)
    {
        return Err(
            format!("the footer gives it {} in {}", counted(chunk.levels, "value"), counted(rows, "row")).into()
        );
    }
    for (index, sibling) in group.columns().iter().enumerate() {
        if survey.columns.get(index).is_some_and(Column::is_sibling) {
            let levels = [chunk.levels, unsigned(sibling.num_values())?];
            survey.compare_sibling(index, &format!("row group {}", exact(number)), levels);
        }
    }
    let (what, mut first_row) = (("row group", number), Some(survey.rows));
    match promised_tokens(metadata, &chunk, counts_empty_lists) {
        _ if rows == 0 => {}
        Some(tokens) if chunk.levels <= MOST_LEVELS_WHOLE => {
            let decode = move |file: FileBytes| {
                let parts = chunk.runs(file)?.into_iter().map(|run| Ok(chunk.decode(file, &run)?.0));
                Decoded::join(parts, chunk.dtype)
            };
            survey.add_part(what, first_row, tokens, Box::new(decode));
        }
        promised => {
            let mut parts = Vec::new();
            for run in chunk.runs(file)? {
                let (mut tokens, mut nulls) = (run.levels, Nulls::default());
                if promised != Some(chunk.levels) {
                    let (decoded, found) = chunk.decode(file, &run)?;
                    (tokens, nulls) = ((decoded.ids.len() / chunk.dtype.width()) as u64, found);
                }
                parts.push((run, tokens, nulls));
            }
            // A page's header need not say how many rows start in it.
            for (run, tokens, nulls) in parts {
                let chunk = chunk.clone();
                survey.add_nulls(nulls);
                survey.add_part(what, first_row.take(), tokens, Box::new(move |file| Ok(chunk.decode(file, &run)?.0)));
            }
        }
    }
    survey.rows = survey.rows.saturating_add(rows);
    Ok(())
}
