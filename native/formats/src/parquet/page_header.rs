//! The headers of a column chunk's pages. The Parquet crate trusts their sizes, so they are read here first.

use std::ops::Range;

use parquet::file::metadata::ColumnChunkMetaData;

use base::wording::{counted, exact};
use storage::FileReader;

use super::thrift;
use crate::container::{
    byte_range::ReadDeclared,
    fault::{ParseResult, unsigned},
};

/// A header is usually tiny, but its statistics can hold two whole documents. The crate's own limit is the second.
const HEADER_SIZES: [u64; 2] = [1 << 10, 16 << 20];
const DICTIONARY_PAGE: i64 = 2;

pub struct PageHeader {
    /// The offset at which the page ends.
    pub end: u64,
    pub is_dictionary: bool,
    /// For a data page, one for each value, null and empty list.
    pub values: u64,
    pub decompressed_bytes: u64,
}

/// Where a column chunk lies in the file.
pub fn chunk_range(metadata: &ColumnChunkMetaData, file: &FileReader) -> ParseResult<Range<u64>> {
    // Some writers say 0 for "no dictionary".
    let start =
        unsigned(metadata.dictionary_page_offset().filter(|&it| it > 0).unwrap_or(metadata.data_page_offset()))?;
    let range = start..start + unsigned(metadata.compressed_size())?;
    if range.end > file.size() { Err("the footer puts it past the end of the file".into()) } else { Ok(range) }
}

impl PageHeader {
    /// The page at the start of `rest`, which ends with its column chunk.
    pub fn read(file: &FileReader, rest: Range<u64>) -> ParseResult<Self> {
        for max_bytes in HEADER_SIZES {
            let head = file.read_declared(rest.start, max_bytes.min(rest.end - rest.start))?;
            let [mut kind, mut decompressed, mut stored, mut values] = [0; 4];
            let length = thrift::walk(&head, &mut |path, value| match path {
                [1] => kind = value,
                [2] => decompressed = value,
                [3] => stored = value,
                // The header of a data page, of a dictionary page, or of a data page of version 2.
                [5 | 7 | 8, 1] => values = if values == 0 { value } else { -1 },
                _ => {}
            });
            let Ok(length) = length else { continue };
            let page = Self {
                end: (rest.start + length as u64).saturating_add(unsigned(stored)?),
                is_dictionary: kind == DICTIONARY_PAGE,
                values: unsigned(values)?,
                decompressed_bytes: unsigned(decompressed)?,
            };
            let is_possible =
                page.end <= rest.end && (!page.is_dictionary || page.values <= page.decompressed_bytes / 4);
            return if is_possible { Ok(page) } else { Err(page.impossible(rest.start).into()) };
        }
        Err(format!("the page at byte {} has no header", exact(rest.start)).into())
    }

    pub(super) fn impossible(&self, offset: u64) -> String {
        let (values, bytes) = (counted(self.values, "value"), counted(self.decompressed_bytes, "byte"));
        format!("the page at byte {} claims {values} in {bytes}", exact(offset))
    }
}
