//! A Parquet column of lists of integers. The footer gives the id count of most row groups, so opening decodes few of
//! them.

mod footer;
mod page_header;
mod pages;
mod thrift;

pub use footer::read_footer;
pub use page_header::{PageHeader, chunk_range};

use parquet::{
    basic::{ConvertedType, LogicalType, Type},
    file::metadata::{ColumnChunkMetaData, RowGroupMetaData},
    schema::types::{ColumnDescPtr, ColumnDescriptor, SchemaDescriptor},
};

use base::{
    model::{Code, Dtype},
    wording::{counted, exact},
};
use storage::FileReader;

use self::pages::ColumnChunk;
use crate::{
    Format, ReadAs,
    container::{
        Column,
        builder::{ContainerBuilder, Decoded, Nulls, PIECE_TOKENS},
        columns,
        fault::{Fault, ParseResult, catch_panic, unsigned},
        has_ending,
    },
    foreign::{self, PARQUET, tokenize_it},
    format::{ColumnFormat, Reader},
};

/// With run-length encoding a few bytes can hold any number of equal ids, but writers end a page long before this
/// ratio.
const MAX_LEVELS_PER_BYTE: u64 = 1 << 22;
/// These writers count an empty list as a null, so "no nulls" means that every level is an id. Other writers may not.
const COUNT_EMPTY_LISTS: [&str; 3] = ["parquet-cpp", "parquet-mr", "parquet-rs"];
/// A row group with more levels than this is split at page boundaries.
const MAX_UNSPLIT_LEVELS: u64 = 2 * PIECE_TOKENS;

pub const FORMAT: Format = Format::new(Reader::Columns(ColumnFormat {
    is_named: |path| has_ending(path, &[".parquet"]),
    recognizes: |_, head| head.starts_with(PARQUET) && !foreign::is_text(head),
    columns: Some(|file| Ok(describe(read_footer(file)?.file_metadata().schema_descr()))),
    header: "its footer",
    open: |file, read_as, _| open(file, read_as),
}));

fn integer_type(leaf: &ColumnDescriptor) -> Option<Dtype> {
    match (leaf.physical_type(), leaf.converted_type()) {
        _ if !matches!(leaf.logical_type_ref(), None | Some(LogicalType::Integer { .. })) => None,
        (Type::BOOLEAN, _) => Some(Dtype::Uint8),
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
        // A list adds two internal levels to the path. Any more are the fields of a struct.
        let is_plain = path.len() == 1 || (is_list && path.len() <= 1 + 2 * depth);
        let element = integer_type(leaf)
            .filter(|_| leaf.physical_type() != Type::BOOLEAN)
            .map_or(leaf.physical_type().to_string().to_lowercase(), |it| it.name().into());
        Column {
            name: if is_plain { path[0].clone() } else { path.join(".") },
            kind: format!("{}{element}{}", "list<".repeat(depth), ">".repeat(depth)),
            holds_integers: is_plain && depth == 1 && integer_type(leaf).is_some(),
        }
    };
    schema.columns().iter().enumerate().map(describe).collect()
}

fn open(file: &FileReader, read_as: &ReadAs) -> ParseResult<ContainerBuilder> {
    let footer = read_footer(file)?;
    let (schema, writer) = (footer.file_metadata().schema_descr(), footer.file_metadata().created_by());
    let columns = describe(schema);
    let chosen = columns::choose(&columns, read_as, tokenize_it())?;
    let dtype = integer_type(&schema.column(chosen)).expect("a chosen column holds integers");
    let mut builder = ContainerBuilder::new(columns, chosen, dtype, "The file starts and ends with Parquet's PAR1.");
    let counts_empty_lists = COUNT_EMPTY_LISTS.iter().any(|name| writer.is_some_and(|it| it.starts_with(name)));
    for (group, number) in footer.row_groups().iter().zip(0..) {
        if let Err(fault) = add_row_group(&mut builder, file, group, number, counts_empty_lists) {
            builder.report_fault(Code::CORRUPT_FRAME, &format!("row group {}", exact(number)), fault, file)?;
        }
    }
    let promised = unsigned(footer.file_metadata().num_rows())?;
    if builder.rows != promised && builder.damage.is_empty() {
        let why = format!("it promises {}, and its row groups hold {}", counted(promised, "row"), exact(builder.rows));
        builder.report_fault(Code::BAD_HEADER, "the footer", why.into(), file)?;
    }
    Ok(builder)
}

/// The id count from the footer. `None` if the footer does not give it, or if there may be nulls.
fn promised_tokens(metadata: &ColumnChunkMetaData, chunk: &ColumnChunk, counts_empty_lists: bool) -> Option<u64> {
    let count = |level: i16| u64::try_from(metadata.definition_level_histogram()?.get(level as usize)?).ok();
    match (count(chunk.column.max_def_level()), count(chunk.empty_level())) {
        (Some(ids), Some(empty)) => (ids + empty == chunk.levels).then_some(ids),
        _ => (counts_empty_lists && metadata.statistics()?.null_count_opt() == Some(0)).then_some(chunk.levels),
    }
}

fn chunk_of(metadata: &ColumnChunkMetaData, dtype: Dtype, file: &FileReader) -> ParseResult<ColumnChunk> {
    Ok(ColumnChunk {
        column: metadata.column_descr_ptr(),
        dtype,
        compression: metadata.compression(),
        range: chunk_range(metadata, file)?,
        decompressed_bytes: unsigned(metadata.uncompressed_size())?,
        levels: unsigned(metadata.num_values())?,
    })
}

fn add_row_group(
    builder: &mut ContainerBuilder,
    file: &FileReader,
    group: &RowGroupMetaData,
    number: u64,
    counts_empty_lists: bool,
) -> ParseResult<()> {
    let metadata = group.columns().get(builder.chosen).ok_or("it lacks the column")?;
    let (chunk, rows) = (chunk_of(metadata, builder.dtype, file)?, unsigned(group.num_rows())?);
    if chunk.levels > chunk.decompressed_bytes.saturating_mul(MAX_LEVELS_PER_BYTE)
        || rows > chunk.levels
        || (rows == 0 && chunk.levels > 0)
    {
        return Err(
            format!("the footer gives it {} in {}", counted(chunk.levels, "value"), counted(rows, "row")).into()
        );
    }
    for (index, sibling) in group.columns().iter().enumerate() {
        if builder.columns.get(index).is_some_and(Column::is_per_token) {
            let levels = [chunk.levels, unsigned(sibling.num_values())?];
            builder.check_per_token_length(index, &format!("row group {}", exact(number)), levels);
        }
    }
    let (what, mut first_row) = (("row group", number), Some(builder.rows));
    match promised_tokens(metadata, &chunk, counts_empty_lists) {
        _ if rows == 0 => {}
        Some(tokens) if chunk.levels <= MAX_UNSPLIT_LEVELS => {
            let decode = move |file: &FileReader| {
                let parts = chunk.runs(file)?.into_iter().map(|run| Ok(chunk.decode(file, &run)?.0));
                Decoded::join(parts, chunk.dtype)
            };
            builder.add_part(what, first_row, tokens, Box::new(decode));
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
                builder.add_nulls(nulls);
                builder.add_part(what, first_row.take(), tokens, Box::new(move |file| Ok(chunk.decode(file, &run)?.0)));
            }
        }
    }
    builder.rows = builder.rows.saturating_add(rows);
    Ok(())
}
