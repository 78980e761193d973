//! Arrow's stream, as `datasets` saves it, and Arrow's file, which is a stream between `ARROW1` and a footer. A stream
//! is a run of messages, each a marker, a length, FlatBuffers metadata and a body.

mod batch;
mod schema;

use std::ops::Range;

use arrow_ipc::{root_as_footer, root_as_message};
use arrow_schema::Fields;
use bytes::Bytes;

use self::batch::Batch;
use super::{
    Column, FileBytes, TOKENIZE, columns,
    fault::{Fault, Outcome, guarded, unsigned},
    survey::Survey,
};
use crate::{
    checks::Code,
    formats::ReadAs,
    wording::{counted, exact},
};

pub const FILE_MAGIC: &[u8] = b"ARROW1";
const MARKER: &[u8] = b"\xFF\xFF\xFF\xFF";
const MOST_METADATA_BYTES: u64 = 1 << 27;
/// Writers pad the magic to 8 or to 64 bytes.
const MOST_LEAD_BYTES: u64 = 64;

pub fn has_signature(head: &[u8]) -> bool {
    head.starts_with(b"ARROW1\0") || head.starts_with(MARKER)
}

/// A message's metadata, and where its body starts. `None` is the mark at the end of a stream.
fn metadata_at(file: FileBytes, offset: u64) -> Outcome<Option<(Bytes, u64)>> {
    let lead = file.read(offset, 8)?;
    let length = lead.strip_prefix(MARKER).and_then(<[u8]>::first_chunk).ok_or("it does not start with a marker")?;
    match unsigned(i32::from_le_bytes(*length))? {
        0 => Ok(None),
        length if length > MOST_METADATA_BYTES => {
            Err(format!("it claims to be {} long", counted(length, "byte")).into())
        }
        length => Ok(Some((file.read(offset + 8, length)?, offset + 8 + length))),
    }
}

/// Where the record batches are.
enum Batches {
    /// Each message is followed by the next, from this offset on.
    From(u64),
    Listed(Vec<u64>),
}

fn read_footer(file: FileBytes) -> Outcome<(Fields, Batches)> {
    let end = file.length.checked_sub(10).ok_or(Fault::Cut)?;
    let tail = file.read(end, 10)?;
    let length = tail.strip_suffix(FILE_MAGIC).and_then(<[u8]>::first_chunk).ok_or(Fault::Cut)?;
    let length = unsigned(i32::from_le_bytes(*length))?;
    if length > end.min(MOST_METADATA_BYTES) {
        return Err(format!("it claims to be {} long", counted(length, "byte")).into());
    }
    let bytes = file.read(end - length, length)?;
    let footer = guarded(|| root_as_footer(&bytes))?;
    let offsets = footer.recordBatches().into_iter().flatten().map(|block| unsigned(block.offset()));
    let offsets = offsets.collect::<Outcome<Vec<_>>>()?;
    if !offsets.is_sorted_by(|a, b| a < b) {
        return Err("its record batches are out of order".into());
    }
    Ok((schema::fields(footer.schema().ok_or("it has no schema")?)?, Batches::Listed(offsets)))
}

fn read_schema(file: FileBytes, offset: u64) -> Outcome<(Fields, Batches)> {
    let (metadata, end) = metadata_at(file, offset)?.ok_or("it has no schema")?;
    let message = guarded(|| root_as_message(&metadata))?;
    Ok((schema::fields(message.header_as_schema().ok_or("it has no schema")?)?, Batches::From(end)))
}

/// A file without a sound footer is read as the stream that it holds, and comes with the footer's fault.
fn read_header(file: FileBytes) -> Outcome<(Fields, Batches, Option<Fault>)> {
    let lead = file.read_up_to(0, MOST_LEAD_BYTES + 1)?;
    let Some(padding) = lead.strip_prefix(FILE_MAGIC) else {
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

pub fn columns(file: FileBytes) -> Outcome<Vec<Column>> {
    Ok(schema::describe(&read_header(file)?.0))
}

pub fn open(file: FileBytes, read_as: &ReadAs) -> Outcome<Survey> {
    let (fields, batches, footer_fault) = read_header(file)?;
    let columns = schema::describe(&fields);
    let chosen = columns::choose(&columns, read_as, TOKENIZE)?;
    let (_, dtype) = schema::integer_lists(fields[chosen].data_type()).expect("a chosen column holds integers");
    let is_stream = matches!(batches, Batches::From(_)) && footer_fault.is_none();
    let evidence =
        if is_stream { "The file starts with the schema of an Arrow stream." } else { "The file starts with ARROW1." };
    let mut walk = Walk { file, fields: &fields, survey: Survey::new(columns, chosen, dtype, evidence), batches: 0 };
    match batches {
        Batches::Listed(offsets) => walk.listed(&offsets)?,
        Batches::From(offset) => match walk.stream(offset) {
            Ok(end) if is_stream && end < file.length => walk.survey.report_trailing("the end of the stream"),
            Ok(_) => {}
            Err((_, Fault::Cut)) => walk.survey.report_fault(Code::Truncated, "the stream", Fault::Cut, file)?,
            Err((offset, fault)) => walk.report(offset, fault)?,
        },
    }
    if let Some(fault) = footer_fault {
        walk.survey.report_fault(Code::BadHeader, "the footer", fault, file)?;
    }
    Ok(walk.survey)
}

struct Walk<'a> {
    file: FileBytes<'a>,
    fields: &'a Fields,
    survey: Survey,
    batches: u64,
}

impl Walk<'_> {
    fn report(&mut self, offset: u64, fault: Fault) -> Outcome<()> {
        let what = format!("the message at byte {}", exact(offset));
        Ok(self.survey.report_fault(Code::CorruptFrame, &what, fault, self.file)?)
    }

    fn listed(&mut self, offsets: &[u64]) -> Outcome<()> {
        for &offset in offsets {
            let before = self.batches;
            match self.message(offset) {
                Ok(_) if self.batches > before => {}
                Ok(_) | Err(Fault::Cut) => {
                    self.report(offset, "it is not the record batch that the footer lists".into())?
                }
                Err(fault) => self.report(offset, fault)?,
            }
        }
        Ok(())
    }

    /// Where the stream ends, or the message at which it cannot be followed any further.
    fn stream(&mut self, mut offset: u64) -> Result<u64, (u64, Fault)> {
        while let Some(body) = self.message(offset).map_err(|fault| (offset, fault))? {
            offset = body.end;
        }
        Ok(offset + 8)
    }

    /// Surveys a message and returns its body. A batch that is damaged inside does not hide those after it.
    fn message(&mut self, offset: u64) -> Outcome<Option<Range<u64>>> {
        let Some((metadata, start)) = metadata_at(self.file, offset)? else { return Ok(None) };
        let message = guarded(|| root_as_message(&metadata))?;
        let body = start..start + unsigned(message.bodyLength())?;
        if body.end > self.file.length {
            return Err(Fault::Cut);
        }
        if let Some(header) = message.header_as_record_batch() {
            let (file, fields, number) = (self.file, self.fields, self.batches);
            let batch = Batch { file, fields, header, version: message.version(), body: body.clone(), number };
            self.batches += 1;
            if let Err(fault) = batch.survey(&mut self.survey) {
                self.survey.report_fault(
                    Code::CorruptFrame,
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
