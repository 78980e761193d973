//! JSON records: one per line, in one array, or concatenated with any layout.

mod record;
mod string;

use std::ops::Range;

use base::{
    bom::without_bom,
    failure::{Failure, FailureCode, Result},
    model::InputFormat,
};

use self::record::RecordParser;
use crate::{
    Batching, Content, Cutter, Input, Visit,
    chunker::{TextChunk, TextChunker},
    field,
};

/// Field names are collected from the records in this much of a file.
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

/// Finds the next complete value by matching brackets and quotes only. A worker parses it later, and reports any error.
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

fn cut(format: InputFormat, bytes: &[u8], min_bytes: usize) -> Option<usize> {
    if format == InputFormat::Json {
        // Cut only after a closing bracket: a number or a string is not known to be complete until something follows
        // it.
        return records(format, bytes)
            .map(|record| record.end)
            .find(|&end| end >= min_bytes && matches!(bytes[end - 1], b'}' | b']'));
    }
    let from = min_bytes.saturating_sub(1);
    memchr::memchr(b'\n', bytes.get(from..)?).map(|length| from + length + 1)
}

/// Detects which form of JSON a file starts with. Unless the file is `named_json`, it must start with a record that has
/// the text field, or with any record if `any_record` is set.
pub fn recognize(head: &[u8], field: &str, named_json: bool, any_record: bool) -> Option<InputFormat> {
    let is_record = |start: usize| record::starts_record(&head[start..], field, any_record || named_json);
    let Some(line) = next_line(head, 0) else { return named_json.then_some(InputFormat::Jsonl) };
    let start = line.end - head[line.clone()].trim_ascii_start().len();
    match head[start] {
        // Several lines that are each an array are JSONL with bad records, not one JSON array.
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

/// Whether the file starts with the end of a record and goes on with whole ones, as a piece from `split -b` does.
pub fn follows_cut_record(head: &[u8], field: &str) -> bool {
    next_line(head, 0).is_some_and(|line| {
        let rest = &head[line.end..];
        head[line].trim_ascii_end().ends_with(b"}")
            && rest.trim_ascii_start().starts_with(b"{\"")
            && record::starts_record(rest, field, false)
    })
}

pub fn inspect(input: &mut Input, head: &[u8]) -> Result<()> {
    let format = input.format;
    let opening = &head[..head.len() - head.trim_ascii_start().len()];
    if format == InputFormat::Json && head.get(opening.len()) == Some(&b'[') {
        input.is_json_array = true;
        input.body = (input.body.0 + opening.len() as u64 + 1, memchr::memchr_iter(b'\n', opening).count() as u64);
    }
    let sample = TextChunker::open(input, SAMPLE, 0)?.next(|bytes, min_bytes| cut(format, bytes, min_bytes))?.bytes;
    records(format, &sample).for_each(|record| record::add_fields(&sample[record], &mut input.fields));
    Ok(())
}

pub(super) fn cutter<'a>(input: &'a Input, field: &'a str, batching: Batching<'a>, from: u64) -> Result<Cutter<'a>> {
    let mut chunker = TextChunker::open(input, batching, from)?;
    Ok(Box::new(move || {
        let chunk = chunker.next(|bytes, min_bytes| cut(input.format, bytes, min_bytes))?;
        Ok(chunk.read_by(move |chunk, visit| read(input, chunk, field, visit)))
    }))
}

fn read(input: &Input, chunk: &TextChunk, field: &str, visit: Visit) -> Result<u64> {
    let (mut lines, mut parser, mut end) = (chunk.lines(), RecordParser::default(), 0);
    for record in
        records(input.format, &chunk.bytes).filter(|record| !chunk.cut_short || record.end < chunk.bytes.len())
    {
        end = record.end;
        let (line, bytes) = (lines.at(record.start), &chunk.bytes[record.clone()]);
        if input.format == InputFormat::Jsonl {
            lines.stay_in_line_to(record.end);
        }
        match input.passed_over.as_deref().filter(|wanted| parser.has_text(bytes, wanted)) {
            Some(wanted) => visit(line, Content::Bad(field::appears_late(wanted, field)))?,
            None => visit(line, parser.read(bytes, field, chunk.offset + record.start as u64))?,
        }
    }
    // After an unclosed value the later records cannot be found, so this is fatal and never a record to skip.
    let rest = &chunk.bytes[end..];
    let is_closed = rest.iter().all(is_between_values) && (!input.is_json_array || rest.contains(&b']'));
    if input.format == InputFormat::Json && chunk.last && !chunk.cut_short && !is_closed {
        let cause = format!("the JSON after byte {} is never closed.", base::wording::exact(chunk.offset + end as u64));
        let hint = "The file is cut short, or a quote or a bracket is missing there. Fetch it again, or fix it.";
        return Err(Failure::at(FailureCode::BadRecord, &input.source.path, cause, hint));
    }
    Ok(lines.total())
}
