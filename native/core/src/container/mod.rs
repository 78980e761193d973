//! Shards whose tokens are rows of a column, and not bare in the file: MDS, Parquet and Arrow. Opening cuts a file
//! into pieces that can each be decoded alone, and a reader gets those through the chunk cache.

mod arrow;
mod columns;
mod digest;
mod fault;
pub mod listing;
mod mds;
mod parquet;
mod pieces;
mod rows;
mod stored;
mod survey;

use std::{path::Path, sync::Arc};

pub use arrow::has_signature as has_arrow_signature;
pub use columns::Column;
pub use digest::HashAudit;
pub use fault::guarded;
pub use pieces::{Container, RowStarts};
pub use rows::RowReader;
pub use stored::FileBytes;

use self::{fault::Fault, rows::RowIndex, survey::Survey};
use crate::{
    checks::{Code, Severity},
    failure::Result,
    formats::{
        self, Contents, Damage, Layout, Parsed, ReadAs, Rows, ShardFormat,
        foreign::{self, TOKENIZE},
    },
    walk::file_name,
};

pub const FORMATS: [ShardFormat; 3] = [ShardFormat::Mds, ShardFormat::Parquet, ShardFormat::Arrow];
/// MDS's other compressions.
const UNREAD_ENDINGS: [&str; 3] = [".mds.br", ".mds.bz2", ".mds.snappy"];

pub fn by_name(path: &Path) -> Option<ShardFormat> {
    let name = file_name(path).to_lowercase();
    match name.rsplit('.').collect::<Vec<_>>()[..] {
        ["mds", _, ..] | ["zstd" | "gz" | "br" | "bz2" | "snappy", "mds", _, ..] => Some(ShardFormat::Mds),
        ["parquet", _, ..] => Some(ShardFormat::Parquet),
        ["arrow" | "feather", _, ..] => Some(ShardFormat::Arrow),
        _ => None,
    }
}

/// By content. The name counts only where nothing else claims the file, or a damaged shard would go unnoticed.
pub fn recognize(file: FileBytes, head: &[u8], path: &Path) -> Option<ShardFormat> {
    if head.starts_with(foreign::PARQUET) && !foreign::is_text(head) {
        Some(ShardFormat::Parquet)
    // A stream's marker is also two ids of 65,535.
    } else if head.starts_with(arrow::FILE_MAGIC) || (arrow::has_signature(head) && arrow::columns(file).is_ok()) {
        Some(ShardFormat::Arrow)
    } else if mds::recognizes(file) {
        Some(ShardFormat::Mds)
    } else {
        by_name(path).filter(|_| !formats::has_long_magic(head))
    }
}

/// Whether a container is meant as a shard, and not as a corpus. It reads no more than the schema.
pub fn holds_tokens(file: FileBytes, format: ShardFormat) -> bool {
    let columns = match format {
        ShardFormat::Parquet => parquet::columns(file),
        ShardFormat::Arrow => arrow::columns(file),
        _ => return true,
    };
    columns.is_ok_and(|columns| columns::choose(&columns, &ReadAs::default(), TOKENIZE).is_ok())
}

/// `size_is_vouched_for` says that a listing gives the file the size that it has.
pub fn open(file: FileBytes, format: ShardFormat, read_as: &ReadAs, size_is_vouched_for: bool) -> Result<Parsed> {
    let (survey, header) = match format {
        ShardFormat::Parquet => (parquet::open(file, read_as), "its footer"),
        ShardFormat::Arrow => (arrow::open(file, read_as), "its schema"),
        _ => (mds::open(file, read_as, size_is_vouched_for), "its header"),
    };
    let fault = match survey {
        Ok(survey) => return Ok(parsed(survey, format, read_as)),
        Err(Fault::Failed(failure)) => return Err(failure),
        Err(fault) => fault,
    };
    let head = (file.fetch)(0..file.length.min(formats::HEAD_BYTES as u64))?;
    let own = [foreign::PARQUET, foreign::ZSTD, foreign::GZIP].iter().any(|magic| head.starts_with(magic));
    let fault = match foreign::recognize(&head).filter(|_| !own && !arrow::has_signature(&head)) {
        Some(foreign) => Fault::NoTokens(format!("this is {}, not a shard.", foreign.what), foreign.hint),
        None => fault,
    };
    let damage = survey::damage_of(Code::BadHeader, header, fault, file)?;
    Ok(Parsed { layout: None, contents: Contents::default(), damage: Some(damage) })
}

/// For an MDS shard whose name gives a compression that cannot be read.
pub fn refusal(path: &Path) -> Option<Parsed> {
    let ending = UNREAD_ENDINGS.iter().find(|ending| file_name(path).ends_with(*ending))?;
    let cause = format!("it is compressed as {ending}, and only zstd and gz can be read.");
    Some(Parsed::unreadable(Code::NotAShard, cause, "Decompress it beside itself, under the name that ends in .mds."))
}

fn parsed(mut survey: Survey, format: ShardFormat, read_as: &ReadAs) -> Parsed {
    survey.report_nulls();
    let (dtype, elements) = (survey.dtype, survey.tokens());
    if elements == 0 && survey.damage.is_empty() {
        let damage = Damage::new(Code::NotAShard, "it holds no tokens.".into(), "Remove it, or write it again.");
        survey.report(Damage { severity: Some(Severity::Warning), ..damage });
    }
    // A choice is only offered where there is one to make.
    let lists = survey.columns.iter().filter(|column| column.holds_integers);
    let has_choice = read_as.tensor.is_some() || lists.clone().filter(|column| !column.is_sibling()).count() > 1;
    let contents = Contents {
        shape: vec![elements],
        name: Some(survey.columns[survey.chosen].name.clone()),
        names: lists.filter(|_| has_choice).map(|column| column.name.clone()).collect(),
        format_evidence: survey.format_evidence.clone(),
        dtype_evidence: survey.dtype_evidence.clone(),
        ..Contents::default()
    };
    let container = Arc::new(Container::new(survey));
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
