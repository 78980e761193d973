//! The one reader of a Parquet footer, for shards and corpora. It checks sizes and nesting before the Parquet crate
//! sees them.

use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};

use base::wording::{counted, exact};
use storage::FileReader;

use super::{Fault, PARQUET, ParseResult, catch_panic, thrift};
use crate::container::byte_range::ReadDeclared;

const MAX_FOOTER_BYTES: u64 = 1 << 28;
/// The crate recurses into a schema's groups, so enough of them would overflow the stack.
const MAX_GROUPS: u64 = 1000;

pub fn read_footer(file: &FileReader) -> ParseResult<ParquetMetaData> {
    let end = file.size().checked_sub(8).filter(|&end| end >= 4).ok_or(Fault::Truncated)?;
    let tail = file.read_declared(end, 8)?;
    let (&length, magic) = tail.split_first_chunk().expect("eight bytes were read");
    if magic != PARQUET {
        return Err(Fault::Truncated);
    }
    if file.read_declared(0, 4)? != PARQUET {
        return Err("it ends a file that does not start with PAR1".into());
    }
    let length = u64::from(u32::from_le_bytes(length));
    if length > MAX_FOOTER_BYTES.min(end - 4) {
        return Err(format!("it claims to be {} long", counted(length, "byte")).into());
    }
    let (footer, mut groups) = (file.read_declared(end - length, length)?, 0);
    thrift::walk(&footer, &mut |path, children| groups += u64::from(path == [2, 5] && children > 0))
        .map_err(|_| "it is not Thrift")?;
    if groups > MAX_GROUPS {
        let cause = format!("its schema has {}, over the limit of {}.", counted(groups, "group"), exact(MAX_GROUPS));
        return Err(Fault::NoTokens(cause, "Write the column that you need to a file of its own.".into()));
    }
    Ok(catch_panic(|| ParquetMetaDataReader::decode_metadata(&footer))?)
}
