//! The description of a format. Higher layers ask for these properties, and never test which format a file has.

use std::path::Path;

use base::failure::Result;
use storage::FileReader;

use crate::{
    Parsed, ReadAs, ShardFormat,
    container::{Column, builder::ContainerBuilder, fault::ParseResult, listing::Listed},
};

pub struct Format {
    pub(crate) reader: Reader,
    /// A file with one of these extensions counts as a shard whatever it holds, so that a failed download is reported.
    pub shard_extensions: &'static [&'static str],
    /// The same for tensor files, which join a dataset only if it has no shards.
    pub tensor_extensions: &'static [&'static str],
    /// Whether it can hold a tensor of any shape, and not only tokens.
    pub holds_any_tensor: bool,
    /// Whether the user may give the element type, because a file may not record it.
    pub takes_dtype: bool,
    /// Whether a number at the end of a file name is always the shard number. In other formats it may be a year or a
    /// size.
    pub always_numbered: bool,
    /// Whether its writer fills the rest of the last shard with one id.
    pub pads_last_shard: bool,
}

pub(crate) enum Reader {
    Header(HeaderFormat),
    Sidecars(SidecarFormat),
    Columns(ColumnFormat),
}

/// The file starts with a header, or is bare elements.
pub(crate) struct HeaderFormat {
    /// Whether the file starts with a signature too long for bare ids to match by chance. If so, sidecars are ignored.
    pub has_long_magic: fn(head: &[u8]) -> bool,
    /// Whether the file is in this format. Unlike `has_long_magic`, it may accept a damaged or a short signature.
    pub recognizes: fn(head: &[u8]) -> bool,
    /// Given the file's first [`crate::HEAD_BYTES`], how many bytes of its start `parse` needs.
    pub header_bytes: fn(head: &[u8]) -> Option<u64>,
    pub parse: fn(head: &[u8], file_bytes: u64, &ReadAs) -> Parsed,
}

/// The file is bare tokens, which only the sidecars beside it describe.
pub(crate) struct SidecarFormat {
    pub data_ending: &'static str,
    /// The index's ending comes first.
    pub sidecar_endings: &'static [&'static str],
    /// Whether a file with the index's ending and this start is certainly an index. If so, a missing data file is
    /// reported.
    pub is_index: fn(head: &[u8]) -> bool,
    /// `None` when the file has no sidecar of this format.
    pub open: fn(data: &FileReader, &ReadAs) -> Result<Option<Parsed>>,
}

/// The tokens are rows of a column.
pub(crate) struct ColumnFormat {
    pub is_named: fn(&Path) -> bool,
    pub recognizes: fn(&FileReader, head: &[u8]) -> bool,
    /// Reads no more than the schema. `None` for a format that is never a corpus.
    pub columns: Option<ReadColumns>,
    /// What a message calls the part that describes the file, such as "its footer".
    pub header: &'static str,
    /// `listed` is what the folder's listing says of the file.
    pub open: fn(&FileReader, &ReadAs, listed: Option<Listed>) -> ParseResult<ContainerBuilder>,
}

impl Format {
    /// The defaults, which each format overrides as needed.
    pub(crate) const fn new(reader: Reader) -> Self {
        Self {
            reader,
            shard_extensions: &[],
            tensor_extensions: &[],
            holds_any_tensor: false,
            takes_dtype: false,
            always_numbered: false,
            pads_last_shard: false,
        }
    }

    /// Whether a shard needs its sidecar files to be understood.
    pub fn has_sidecars(&self) -> bool {
        matches!(self.reader, Reader::Sidecars(_))
    }

    pub fn has_columns(&self) -> bool {
        matches!(self.reader, Reader::Columns(_))
    }
}

impl ShardFormat {
    pub(crate) fn with_header() -> impl Iterator<Item = (Self, &'static HeaderFormat)> {
        Self::ALL
            .iter()
            .filter_map(|&id| if let Reader::Header(it) = &id.describe().reader { Some((id, it)) } else { None })
    }

    pub(crate) fn with_sidecars() -> impl Iterator<Item = (Self, &'static SidecarFormat)> {
        Self::ALL
            .iter()
            .filter_map(|&id| if let Reader::Sidecars(it) = &id.describe().reader { Some((id, it)) } else { None })
    }

    pub(crate) fn with_columns() -> impl Iterator<Item = (Self, &'static ColumnFormat)> {
        Self::ALL
            .iter()
            .filter_map(|&id| if let Reader::Columns(it) = &id.describe().reader { Some((id, it)) } else { None })
    }
}

type ReadColumns = fn(&FileReader) -> ParseResult<Vec<Column>>;
