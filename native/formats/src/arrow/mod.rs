//! Arrow streams, as `datasets` saves them, and Arrow files, which are a stream between `ARROW1` and a footer. A stream
//! is a series of messages, each a marker, a length, FlatBuffers metadata and a body.

mod batch;
mod schema;
pub mod sizes;

use std::ops::Range;

use arrow_ipc::{root_as_footer, root_as_message};
use arrow_schema::Fields;
use bytes::Bytes;

use base::{
    model::Code,
    wording::{counted, exact},
};
use storage::FileReader;

use self::batch::BatchReader;
use crate::{
    Format, ReadAs,
    container::{
        Column,
        builder::ContainerBuilder,
        byte_range::ReadDeclared,
        columns,
        fault::{Fault, ParseResult, catch_panic, unsigned},
        has_ending,
    },
    foreign::tokenize_it,
    format::{ColumnFormat, Reader},
};

pub const FILE_MAGIC: &[u8] = b"ARROW1";
const MARKER: &[u8] = b"\xFF\xFF\xFF\xFF";
const MAX_METADATA_BYTES: u64 = 1 << 27;
/// Writers pad the magic to 8 or to 64 bytes.
const MAX_PADDED_MAGIC_BYTES: u64 = 64;

pub const FORMAT: Format = Format::new(Reader::Columns(ColumnFormat {
    is_named: |path| has_ending(path, &[".arrow", ".feather"]),
    // A stream's marker could also be two ids of 65,535, so its schema must parse too.
    recognizes: |file, head| head.starts_with(FILE_MAGIC) || (has_signature(head) && columns(file).is_ok()),
    columns: Some(columns),
    header: "its schema",
    open: |file, read_as, _| open(file, read_as),
}));

pub fn has_signature(head: &[u8]) -> bool {
    head.starts_with(b"ARROW1\0") || head.starts_with(MARKER)
}

/// A message's metadata, and where its body starts. `None` is the mark at the end of a stream.
fn metadata_at(file: &FileReader, offset: u64) -> ParseResult<Option<(Bytes, u64)>> {
    let prefix = file.read_declared(offset, 8)?;
    let length = prefix.strip_prefix(MARKER).and_then(<[u8]>::first_chunk).ok_or("it does not start with a marker")?;
    match unsigned(i32::from_le_bytes(*length))? {
        0 => Ok(None),
        length if length > MAX_METADATA_BYTES => {
            Err(format!("it claims to be {} long", counted(length, "byte")).into())
        }
        length => Ok(Some((file.read_declared(offset + 8, length)?, offset + 8 + length))),
    }
}

/// Where the record batches are.
enum BatchOffsets {
    /// Each message is followed by the next, from this offset on.
    From(u64),
    Listed(Vec<u64>),
}

fn footer_bytes(file: &FileReader) -> ParseResult<Bytes> {
    let end = file.size().checked_sub(10).ok_or(Fault::Truncated)?;
    let tail = file.read_declared(end, 10)?;
    let length = tail.strip_suffix(FILE_MAGIC).and_then(<[u8]>::first_chunk).ok_or(Fault::Truncated)?;
    let length = unsigned(i32::from_le_bytes(*length))?;
    if length > end.min(MAX_METADATA_BYTES) {
        return Err(format!("it claims to be {} long", counted(length, "byte")).into());
    }
    file.read_declared(end - length, length)
}

fn read_footer(file: &FileReader) -> ParseResult<(Fields, BatchOffsets)> {
    let bytes = footer_bytes(file)?;
    let footer = catch_panic(|| root_as_footer(&bytes))?;
    let offsets = footer.recordBatches().into_iter().flatten().map(|block| unsigned(block.offset()));
    let offsets = offsets.collect::<ParseResult<Vec<_>>>()?;
    if !offsets.is_sorted_by(|a, b| a < b) {
        return Err("its record batches are out of order".into());
    }
    Ok((schema::fields(footer.schema().ok_or("it has no schema")?)?, BatchOffsets::Listed(offsets)))
}

fn read_schema(file: &FileReader, offset: u64) -> ParseResult<(Fields, BatchOffsets)> {
    let (metadata, end) = metadata_at(file, offset)?.ok_or("it has no schema")?;
    let message = catch_panic(|| root_as_message(&metadata))?;
    Ok((schema::fields(message.header_as_schema().ok_or("it has no schema")?)?, BatchOffsets::From(end)))
}

/// If a file's footer is damaged, reads the stream inside it instead, and also returns the footer's fault.
fn read_header(file: &FileReader) -> ParseResult<(Fields, BatchOffsets, Option<Fault>)> {
    let prefix = file.read_up_to(0..MAX_PADDED_MAGIC_BYTES + 1)?;
    let Some(padding) = prefix.strip_prefix(FILE_MAGIC) else {
        return read_schema(file, 0).map(|(fields, batches)| (fields, batches, None));
    };
    match read_footer(file) {
        Ok((fields, batches)) => Ok((fields, batches, None)),
        Err(fault) => {
            let start = FILE_MAGIC.len() + padding.iter().take_while(|&&byte| byte == 0).count();
            match read_schema(file, start as u64) {
                Ok((fields, batches)) => Ok((fields, batches, Some(fault))),
                Err(_) => Err(fault),
            }
        }
    }
}

fn columns(file: &FileReader) -> ParseResult<Vec<Column>> {
    Ok(schema::describe(&read_header(file)?.0))
}

fn open(file: &FileReader, read_as: &ReadAs) -> ParseResult<ContainerBuilder> {
    let (fields, batches, footer_fault) = read_header(file)?;
    let columns = schema::describe(&fields);
    let chosen = columns::choose(&columns, read_as, tokenize_it())?;
    let (_, dtype) = schema::integer_lists(fields[chosen].data_type()).expect("a chosen column holds integers");
    let is_stream = matches!(batches, BatchOffsets::From(_)) && footer_fault.is_none();
    let evidence =
        if is_stream { "The file starts with the schema of an Arrow stream." } else { "The file starts with ARROW1." };
    let mut reader = MessageReader {
        file,
        fields: &fields,
        builder: ContainerBuilder::new(columns, chosen, dtype, evidence),
        batches: 0,
    };
    match batches {
        BatchOffsets::Listed(offsets) => reader.listed(&offsets)?,
        BatchOffsets::From(offset) => match reader.stream(offset) {
            Ok(end) if is_stream && end < file.size() => reader.builder.report_trailing("the end of the stream"),
            Ok(_) => {}
            Err((_, Fault::Truncated)) => {
                reader.builder.report_fault(Code::TRUNCATED, "the stream", Fault::Truncated, file)?
            }
            Err((offset, fault)) => reader.report(offset, fault)?,
        },
    }
    if let Some(fault) = footer_fault {
        reader.builder.report_fault(Code::BAD_HEADER, "the footer", fault, file)?;
    }
    Ok(reader.builder)
}

struct MessageReader<'a> {
    file: &'a FileReader,
    fields: &'a Fields,
    builder: ContainerBuilder,
    batches: u64,
}

impl MessageReader<'_> {
    fn report(&mut self, offset: u64, fault: Fault) -> ParseResult<()> {
        let what = format!("the message at byte {}", exact(offset));
        Ok(self.builder.report_fault(Code::CORRUPT_FRAME, &what, fault, self.file)?)
    }

    fn listed(&mut self, offsets: &[u64]) -> ParseResult<()> {
        for &offset in offsets {
            let before = self.batches;
            match self.message(offset) {
                Ok(_) if self.batches > before => {}
                Ok(_) | Err(Fault::Truncated) => {
                    self.report(offset, "it is not the record batch that the footer lists".into())?
                }
                Err(fault) => self.report(offset, fault)?,
            }
        }
        Ok(())
    }

    /// Returns the offset where the stream ends, or that of the first message that cannot be read.
    fn stream(&mut self, mut offset: u64) -> Result<u64, (u64, Fault)> {
        while let Some(body) = self.message(offset).map_err(|fault| (offset, fault))? {
            offset = body.end;
        }
        Ok(offset + 8)
    }

    /// Indexes one message and returns its body's range. Damage inside a batch is recorded, and later batches are still
    /// read.
    fn message(&mut self, offset: u64) -> ParseResult<Option<Range<u64>>> {
        let Some((metadata, start)) = metadata_at(self.file, offset)? else { return Ok(None) };
        let message = catch_panic(|| root_as_message(&metadata))?;
        let body = start..start + unsigned(message.bodyLength())?;
        if body.end > self.file.size() {
            return Err(Fault::Truncated);
        }
        if let Some(header) = message.header_as_record_batch() {
            let (file, fields, number) = (self.file, self.fields, self.batches);
            let batch = BatchReader { file, fields, header, version: message.version(), body: body.clone(), number };
            self.batches += 1;
            if let Err(fault) = batch.add_to(&mut self.builder) {
                self.builder.report_fault(
                    Code::CORRUPT_FRAME,
                    &format!("record batch {}", exact(number)),
                    fault,
                    file,
                )?;
            }
        } else if message.header_as_dictionary_batch().is_none() {
            return Err("it is neither a record batch nor a dictionary".into());
        }
        Ok(Some(body))
    }
}
