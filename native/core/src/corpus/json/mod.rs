//! JSON records: one on each line, or in one array, or one after another however they are laid out.

mod record;

use std::ops::Range;

use self::record::Parser;
use super::{
    Batching, Cutter, Input, InputFormat, Visit,
    feed::{Chunk, Feed},
    field::Field,
};
use crate::{
    bom::without_bom,
    failure::{Failure, FailureCode, Result},
};

/// The fields are learnt from the records in this much of a file.
const SAMPLE: Batching = Batching { bytes: 1 << 14, sample: true, takes_bytes: false, safe_cut: None };

/// The next line that is not blank. Files joined with `cat` have byte-order marks inside.
fn next_line(bytes: &[u8], mut from: usize) -> Option<Range<usize>> {
    loop {
        let rest = bytes.get(from..).filter(|rest| !rest.is_empty())?;
        let line = &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())];
        let (end, record) = (from + line.len(), without_bom(line));
        if !record.trim_ascii_start().is_empty() {
            return Some(end - record.len()..end);
        }
        from = end + 1;
    }
}

fn is_between_values(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || matches!(byte, b',' | b']')
}

/// The next whole value, by its brackets and quotes alone. A worker parses it later, and finds any fault inside.
fn next_value(bytes: &[u8], from: usize) -> Option<Range<usize>> {
    let start = from + bytes[from..].iter().position(|byte| !is_between_values(byte))?;
    let (mut at, mut depth) = (start, 0_u64);
    loop {
        match bytes.get(at)? {
            b'"' => loop {
                at += 1 + memchr::memchr2(b'"', b'\\', bytes.get(at + 1..)?)?;
                if bytes[at] == b'"' {
                    break;
                }
                at += 1;
            },
            b'{' | b'[' => depth += 1,
            byte if depth == 0 && is_between_values(byte) => return Some(start..at),
            b'}' | b']' if depth <= 1 => return Some(start..at + 1),
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
}

fn records(format: InputFormat, bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let next = if format == InputFormat::Jsonl { next_line } else { next_value };
    std::iter::successors(next(bytes, 0), move |previous| next(bytes, previous.end))
}

fn cut(format: InputFormat, bytes: &[u8], least: usize) -> Option<usize> {
    if format == InputFormat::Json {
        // After a bracket, since a number or a string has no end until something follows it.
        return records(format, bytes)
            .map(|record| record.end)
            .find(|&end| end >= least && matches!(bytes[end - 1], b'}' | b']'));
    }
    let from = least.saturating_sub(1);
    memchr::memchr(b'\n', bytes.get(from..)?).map(|length| from + length + 1)
}

/// The form of JSON that a file starts with. A file that is not named as JSON has to prove it: by a record with the
/// text field, or with `any_record` by any record.
pub fn recognize(head: &[u8], field: &str, named_json: bool, any_record: bool) -> Option<InputFormat> {
    let is_record = |start: usize| record::starts_record(&head[start..], field, any_record || named_json);
    let Some(line) = next_line(head, 0) else { return named_json.then_some(InputFormat::Jsonl) };
    let start = line.end - head[line.clone()].trim_ascii_start().len();
    match head[start] {
        // Lines that are arrays are bad records of JSONL, not one array.
        b'[' if next_value(head, start)
            .is_some_and(|array| array.end <= line.end && next_line(head, line.end).is_some()) =>
        {
            named_json.then_some(InputFormat::Jsonl)
        }
        b'[' => (named_json || is_record(start + 1)).then_some(InputFormat::Json),
        b'{' if is_record(start)
            && next_value(head, start).map_or(line.end < head.len(), |value| value.end > line.end) =>
        {
            Some(InputFormat::Json)
        }
        // Objects that share a line, as when lines end in CR alone.
        b'{' if is_record(start)
            && records(InputFormat::Json, &head[line]).nth(1).is_some_and(|next| next.len() > 1)
            && !head.contains(&b'\n') =>
        {
            Some(InputFormat::Json)
        }
        _ => (named_json || is_record(start)).then_some(InputFormat::Jsonl),
    }
}

pub fn inspect(input: &mut Input, head: &[u8]) -> Result<()> {
    let format = input.format;
    let opening = &head[..head.len() - head.trim_ascii_start().len()];
    if format == InputFormat::Json && head.get(opening.len()) == Some(&b'[') {
        input.is_json_array = true;
        input.body = (input.body.0 + opening.len() as u64 + 1, memchr::memchr_iter(b'\n', opening).count() as u64);
    }
    let sample = Feed::open(input, SAMPLE, 0)?.next(|bytes, least| cut(format, bytes, least))?.bytes;
    let mut fields: Vec<Field> = Vec::new();
    for field in records(format, &sample).flat_map(|record| record::fields(&sample[record])) {
        match fields.iter_mut().find(|known| known.name == field.name) {
            Some(known) => known.holds_text |= field.holds_text,
            None => fields.push(field),
        }
    }
    input.fields = fields;
    Ok(())
}

pub(super) fn cutter<'a>(input: &'a Input, field: &'a str, batching: Batching<'a>, from: u64) -> Result<Cutter<'a>> {
    let mut feed = Feed::open(input, batching, from)?;
    Ok(Box::new(move || {
        let chunk = feed.next(|bytes, least| cut(input.format, bytes, least))?;
        Ok(chunk.read_by(move |chunk, visit| read(input, chunk, field, visit)))
    }))
}

fn read(input: &Input, chunk: &Chunk, field: &str, visit: Visit) -> Result<u64> {
    let (mut lines, mut parser, mut end) = (chunk.lines(), Parser::default(), 0);
    for record in
        records(input.format, &chunk.bytes).filter(|record| !chunk.cut_short || record.end < chunk.bytes.len())
    {
        end = record.end;
        visit(
            lines.at(record.start),
            parser.read(&chunk.bytes[record.clone()], field, chunk.offset + record.start as u64),
        )?;
    }
    // No later record can be told from an unclosed one, so this is never a record to skip.
    let rest = &chunk.bytes[end..];
    let is_closed = rest.iter().all(is_between_values) && (!input.is_json_array || rest.contains(&b']'));
    if input.format == InputFormat::Json && chunk.last && !chunk.cut_short && !is_closed {
        let cause = format!(
            "the JSON that goes on from byte {} is never closed.",
            crate::wording::exact(chunk.offset + end as u64)
        );
        let hint = "The file is cut short, or a quote or a bracket is missing there. Fetch it again, or mend it.";
        return Err(Failure::at(FailureCode::BadRecord, &input.source.path, cause, hint));
    }
    Ok(lines.total())
}
