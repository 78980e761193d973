//! One JSON object a line. Parsed with `jiter`, which also takes the `NaN` and `Infinity` that Python writes.

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, JsonValue, Peek};

use super::{
    Input, Visit,
    feed::{self, BOM, Chunk},
    missing_field,
};
use crate::failure::{Failure, FailureCode, Result};

pub fn cut(bytes: &[u8], least: usize) -> Option<usize> {
    let from = least.saturating_sub(1);
    memchr::memchr(b'\n', bytes.get(from..)?).map(|length| from + length + 1)
}

/// Each line that is not blank, with its offset. Files joined with `cat` have byte-order marks inside.
fn lines(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut start = 0;
    let all = memchr::memchr_iter(b'\n', bytes).chain([bytes.len()]).map(move |end| {
        let line = &bytes[std::mem::replace(&mut start, end + 1)..end];
        let line = line.strip_prefix(BOM).unwrap_or(line);
        (end - line.len(), line)
    });
    all.filter(|(_, line)| !line.trim_ascii_start().is_empty())
}

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Absent,
    Text,
    Other(Peek),
}

pub fn read(input: &Input, chunk: &Chunk, field: &str, visit: Visit) -> Result<()> {
    let whole_lines =
        if chunk.cut_short { memchr::memrchr(b'\n', &chunk.bytes).unwrap_or(0) } else { chunk.bytes.len() };
    let (mut text, mut tape) = (String::new(), Vec::new());
    for (start, line) in lines(&chunk.bytes[..whole_lines]) {
        let mut parser = Jiter::with_tape(line, tape).with_allow_inf_nan();
        let found = find(&mut parser, field, &mut text).and_then(|found| parser.finish().map(|()| found));
        tape = parser.into_tape();
        match found {
            Ok(Field::Text) => visit(&text)?,
            _ => return Err(bad_line(input, chunk.offset + start as u64, line, field, found)),
        }
    }
    Ok(())
}

/// Reads an object, copying out the string at `path`. As in Python, the last of two equal keys counts.
fn find(parser: &mut Jiter, path: &str, text: &mut String) -> std::result::Result<Field, JiterError> {
    let mut found = Field::Absent;
    let mut key = parser.next_object()?;
    while let Some(name) = key {
        let rest = path.strip_prefix(name);
        match (rest, rest.and_then(|rest| rest.strip_prefix('.')), parser.peek()?) {
            (Some(""), _, value @ (Peek::String | Peek::Null)) => {
                text.clear();
                if value == Peek::String {
                    text.push_str(parser.known_str()?)
                } else {
                    parser.known_null()?
                }
                found = Field::Text;
            }
            (Some(""), _, value) => {
                parser.known_skip(value)?;
                found = Field::Other(value);
            }
            (_, Some(inner), Peek::Object) => found = find(parser, inner, text)?,
            (.., value) => parser.known_skip(value)?,
        }
        key = parser.next_key()?;
    }
    Ok(found)
}

fn bad_line(
    input: &Input,
    offset: u64,
    line: &[u8],
    field: &str,
    found: std::result::Result<Field, JiterError>,
) -> Failure {
    if let Err(error) = str::from_utf8(line) {
        return feed::not_utf8(input, offset + error.valid_up_to() as u64);
    }
    let place = feed::place(input, offset);
    let (cause, hint) = match found {
        Ok(Field::Other(value)) => {
            let kind = match value {
                Peek::Array => "a list",
                Peek::Object => "an object",
                Peek::True | Peek::False => "a boolean",
                _ => "a number",
            };
            (
                format!("the field \"{field}\" holds {kind}, not text"),
                "Mend the line, or name another field with --text-field.",
            )
        }
        Ok(_) => return missing_field(place, field, &fields(line, |_| true)),
        Err(JiterError { error_type: JiterErrorType::WrongType { .. }, .. }) => (
            "the line is not a JSON object".into(),
            "JSONL has one object on each line. `jq -c '.[]'` turns a JSON array into that.",
        ),
        Err(JiterError { error_type, index }) => (
            format!("the line is not valid JSON: {error_type} at column {}", index + 1),
            "Mend or remove the line. JSONL has one whole object on each line.",
        ),
    };
    Failure::new(FailureCode::BadRecord, format!("{place}: {cause}."), hint)
}

/// The paths of a record's values, nested ones as `a.b`.
fn fields(line: &[u8], wanted: fn(&JsonValue) -> bool) -> Vec<String> {
    fn collect(value: &JsonValue, prefix: &str, wanted: fn(&JsonValue) -> bool, paths: &mut Vec<String>) {
        let JsonValue::Object(members) = value else { return };
        for (name, member) in members.iter() {
            match member {
                JsonValue::Object(_) => collect(member, &format!("{prefix}{name}."), wanted, paths),
                _ if wanted(member) => paths.push(format!("{prefix}{name}")),
                _ => {}
            }
        }
    }
    let mut paths = Vec::new();
    if let Ok(record) = JsonValue::parse(line, true) {
        collect(&record, "", wanted, &mut paths);
    }
    paths
}

pub fn text_fields(bytes: &[u8]) -> Vec<String> {
    let is_text = |value: &JsonValue| matches!(value, JsonValue::Str(_) | JsonValue::Null);
    lines(bytes).next().map_or_else(Vec::new, |(_, line)| fields(line, is_text))
}

/// Whether a file's first line is, or begins, a record with the text field, or with `any_fields` any record.
pub fn starts_with_record(head: &[u8], field: &str, any_fields: bool) -> bool {
    let Some((start, line)) = lines(head).next() else { return false };
    let mut parser = Jiter::new(line).with_allow_inf_nan();
    match find(&mut parser, field, &mut String::new()).and_then(|found| parser.finish().map(|()| found)) {
        Ok(found) => any_fields || found == Field::Text,
        // The head ends inside the line, and all was well up to there.
        Err(JiterError { error_type: JiterErrorType::JsonError(kind), .. }) => {
            use JsonErrorType::{
                EofWhileParsingList, EofWhileParsingObject, EofWhileParsingString, EofWhileParsingValue,
            };
            start + line.len() == head.len()
                && line.len() > 1024
                && matches!(
                    kind,
                    EofWhileParsingList | EofWhileParsingObject | EofWhileParsingString | EofWhileParsingValue
                )
        }
        Err(_) => false,
    }
}
