//! For a corpus, which the Arrow crate reads. That allocates whatever size a message claims, so they are checked first.

use arrow_ipc::{root_as_footer, root_as_message};
use arrow_schema::Fields;

use storage::FileReader;

use super::{BatchOffsets, batch::MAX_RATIO, footer_bytes, metadata_at, read_header};
use crate::container::{
    byte_range::ReadDeclared,
    fault::{Fault, ParseResult, catch_panic, unsigned},
};

/// Reads only the schema, and the mark that ends the file.
pub fn fields(file: &FileReader) -> ParseResult<Fields> {
    match read_header(file)? {
        (.., Some(fault)) => Err(fault),
        // The crate would accept a stream that was cut between two batches.
        (_, BatchOffsets::From(_), _) if !matches!(metadata_at(file, file.size().saturating_sub(8)), Ok(None)) => {
            Err(Fault::Truncated)
        }
        (fields, ..) => Ok(fields),
    }
}

/// Checks every message's sizes against the file, and returns the most bytes that one decompresses to.
pub fn largest_message(file: &FileReader) -> ParseResult<u64> {
    let mut largest = 0;
    let mut measure = |offset: u64| -> ParseResult<Option<u64>> {
        let Some((metadata, start)) = metadata_at(file, offset)? else { return Ok(None) };
        let message = catch_panic(|| root_as_message(&metadata))?;
        let end =
            Some(start + unsigned(message.bodyLength())?).filter(|&end| end <= file.size()).ok_or(Fault::Truncated)?;
        let batch = message.header_as_record_batch().or_else(|| message.header_as_dictionary_batch()?.data());
        let compressed = batch.filter(|batch| batch.compression().is_some()).and_then(|batch| batch.buffers());
        let mut bytes = 0_u64;
        for buffer in compressed.into_iter().flatten().filter(|buffer| buffer.length() >= 8) {
            let prefix = file.read_declared(start + unsigned(buffer.offset())?, 8)?;
            let claimed = i64::from_le_bytes(*prefix.first_chunk().expect("eight bytes were read")).max(0) as u64;
            if claimed > unsigned(buffer.length())?.min(end - start).saturating_mul(MAX_RATIO) {
                return Err("a buffer claims more bytes than it can hold".into());
            }
            bytes = bytes.saturating_add(claimed);
        }
        largest = largest.max(bytes);
        Ok(Some(end))
    };
    if let (_, BatchOffsets::Listed(_), _) = read_header(file)? {
        let bytes = footer_bytes(file)?;
        let footer = catch_panic(|| root_as_footer(&bytes))?;
        for block in [footer.dictionaries(), footer.recordBatches()].into_iter().flatten().flatten() {
            let (offset, length) =
                (unsigned(block.offset())?, unsigned(block.metaDataLength())? + unsigned(block.bodyLength())?);
            if measure(offset)? != offset.checked_add(length) {
                return Err("a message is not where the footer puts it".into());
            }
        }
    } else {
        let mut offset = 0;
        while let Some(end) = measure(offset)? {
            offset = end;
        }
        if offset + 8 < file.size() {
            return Err("bytes follow the end of the stream".into());
        }
    }
    Ok(largest)
}
