//! What the columnar formats share: MDS, LitData, Parquet, Arrow and JSONL. Opening a file divides it into pieces that
//! can each be decoded on their own, and readers get those through the chunk cache.

pub(crate) mod builder;
pub(crate) mod byte_range;
pub(crate) mod columns;
mod compare;
pub mod fault;
pub mod listing;
mod pieces;
mod rows;

use std::{path::Path, sync::Arc};

use base::{
    failure::Result,
    model::{Code, Severity},
    text::Text,
};
use storage::{FileReader, walk::file_name};

use self::{builder::ContainerBuilder, fault::Fault, rows::RowIndex};
use crate::{
    Contents, Damage, HEAD_BYTES, Layout, Mask, MaskKind, Parsed, ReadAs, Rows, ShardFormat, arrow,
    container::listing::Listed, foreign, format::ColumnFormat, has_long_magic, mask,
};

pub use columns::{Column, is_token_column};
pub use pieces::{Container, RowStarts};
pub use rows::RowReader;

/// Whether the file's name has one of these endings, ignoring case.
pub(crate) fn has_ending(path: &Path, endings: &[&str]) -> bool {
    let name = file_name(path).to_lowercase();
    endings.iter().any(|ending| name.ends_with(ending))
}

pub fn by_name(path: &Path) -> Option<ShardFormat> {
    ShardFormat::with_columns().find_map(|(id, format)| (format.is_named)(path).then_some(id))
}

/// Detects the format by content. If no format claims the file it falls back on the name, so that a damaged shard is
/// still reported.
pub fn recognize(file: &FileReader) -> Option<ShardFormat> {
    let head = file.read_up_to(0..HEAD_BYTES as u64).ok()?;
    let by_content =
        ShardFormat::with_columns().find_map(|(id, format)| (format.recognizes)(file, &head).then_some(id));
    by_content.or_else(|| by_name(&file.source.path).filter(|_| !has_long_magic(&head)))
}

fn column_format(id: ShardFormat) -> &'static ColumnFormat {
    ShardFormat::with_columns().find(|&(other, _)| other == id).expect("the format has columns").1
}

/// Whether a file of this format could also be a corpus or some other table.
pub fn may_be_corpus(id: ShardFormat) -> bool {
    column_format(id).columns.is_some()
}

/// Whether a container is meant as a shard, and not as a corpus. It reads no more than the schema.
pub fn holds_tokens(file: &FileReader, id: ShardFormat) -> bool {
    column_format(id).columns.is_none_or(|columns| {
        columns(file).is_ok_and(|columns| columns::choose(&columns, &ReadAs::default(), Text::default()).is_ok())
    })
}

pub fn open(file: &FileReader, id: ShardFormat, read_as: &ReadAs, listed: Option<Listed>) -> Result<Parsed> {
    let format = column_format(id);
    let fault = match (format.open)(file, read_as, listed) {
        Ok(builder) => {
            let mut tokens = parsed(builder, id, read_as);
            return add_masks(file, id, listed, &mut tokens.contents).map(|()| tokens);
        }
        Err(Fault::Failed(failure)) => return Err(failure),
        Err(fault) => fault,
    };
    let head = file.read_up_to(0..HEAD_BYTES as u64)?;
    let own = [foreign::PARQUET, foreign::ZSTD, foreign::GZIP].iter().any(|magic| head.starts_with(magic));
    let is_explained = matches!(fault, Fault::NoTokens(..));
    let fault = match foreign::recognize(&head).filter(|_| !own && !is_explained && !arrow::has_signature(&head)) {
        Some(foreign) => Fault::NoTokens(format!("this is {}, not a shard.", foreign.what), foreign.hint),
        None => fault,
    };
    let damage = builder::damage_of(Code::BAD_HEADER, format.header, fault, file)?;
    Ok(Parsed { layout: None, contents: Contents::default(), damage: Some(damage) })
}

/// Opens each mask column as a container of its own. One of another length is left out: opening has reported it, or it
/// is a `labels` column that holds a class or a translation.
fn add_masks(file: &FileReader, id: ShardFormat, listed: Option<Listed>, contents: &mut Contents) -> Result<()> {
    let Some(tokens) = contents.container.clone() else { return Ok(()) };
    for (name, kind) in mask::COLUMNS.into_iter().filter(|&(name, _)| contents.name.as_deref() != Some(name)) {
        let Some(column) = tokens.columns.iter().find(|column| column.name == name) else { continue };
        let read_as = ReadAs { tensor: Some(name.into()), ..ReadAs::default() };
        match column.holds_integers.then(|| (column_format(id).open)(file, &read_as, listed)) {
            Some(Ok(builder)) if (builder.tokens(), builder.rows) == (tokens.tokens(), tokens.rows) => {
                let Parsed { layout, contents: own, .. } = parsed(builder, id, &read_as);
                let mask =
                    |layout| Mask { name: name.into(), kind, source: file.source.clone(), layout, contents: own };
                contents.masks.extend(layout.map(mask));
            }
            Some(Err(Fault::Failed(failure))) => return Err(failure),
            _ => contents.unread_masks.extend((kind != MaskKind::Labels || column.holds_integers).then(|| name.into())),
        }
    }
    Ok(())
}

fn parsed(mut builder: ContainerBuilder, format: ShardFormat, read_as: &ReadAs) -> Parsed {
    builder.report_nulls();
    let (dtype, elements) = (builder.dtype, builder.tokens());
    if elements == 0 && builder.damage.is_empty() {
        let damage = Damage::new(Code::NOT_A_SHARD, "it holds no tokens.".into(), "Remove it, or write it again.");
        builder.report(Damage { severity: Some(Severity::Warning), ..damage });
    }
    // List the column names only if the user has a choice to make.
    let lists = builder.columns.iter().filter(|column| column.holds_integers);
    let has_choice = read_as.tensor.is_some() || lists.clone().filter(|column| !column.is_per_token()).count() > 1;
    let contents = Contents {
        shape: vec![elements],
        name: Some(builder.columns[builder.chosen].name.clone()),
        names: lists.filter(|_| has_choice).map(|column| column.name.clone()).collect(),
        format_evidence: builder.format_evidence.clone(),
        has_checksum: builder.checksum.is_some(),
        audit: builder.checksum.take(),
        dtype_evidence: builder.dtype_evidence.clone(),
        ..Contents::default()
    };
    let container = Arc::new(Container::new(builder));
    Parsed {
        layout: Some(Layout { format, dtype, big_endian: false, data_offset: 0, elements }),
        contents: Contents {
            rows: Rows::Documents(Arc::new(RowIndex(container.clone()))),
            container: Some(container),
            ..contents
        },
        damage: None,
    }
}
