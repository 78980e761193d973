//! The text of one JSON record. Parsed with `jiter`, which also takes the `NaN` and `Infinity` that Python writes.

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, JsonValue, Peek};

use base::text::{Opt, text};

use super::string::{Unescaped, code_unit};
use crate::{
    BadRecordCause, Content,
    field::{self, Field, SAMPLED_VALUES},
};

/// A record may be a map with any number of keys.
const MAX_FIELDS: usize = 10_000;

#[derive(Clone, Copy, PartialEq)]
enum FieldValue {
    Nothing,
    Text,
    Other(Peek),
}

#[derive(Default)]
pub struct RecordParser {
    text: Unescaped,
    repaired_text: Unescaped,
}

impl RecordParser {
    /// `offset` is the record's offset in the file.
    pub fn read(&mut self, record: &[u8], field: &str, offset: u64) -> Content<'_> {
        if matches!(parse(record, field, &mut self.text), Ok(FieldValue::Text))
            && let Ok(text) = simdutf8::basic::from_utf8(self.text.bytes())
        {
            return Content::Text(text);
        }
        if let Err(error) = str::from_utf8(record) {
            return Content::Bad(BadRecordCause::not_utf8(offset + error.valid_up_to() as u64));
        }
        let repaired = without_lone_surrogates(record);
        match (parse(&repaired, field, &mut self.repaired_text), str::from_utf8(self.repaired_text.bytes())) {
            (Ok(FieldValue::Text), Ok(text)) => Content::Mended(text),
            (found, _) => Content::Bad(problem(&repaired, field, found)),
        }
    }

    pub fn has_text(&mut self, record: &[u8], field: &str) -> bool {
        // A key with this name is rare, so most records need no second parse.
        memchr::memmem::find_iter(record, field).any(|at| record[at + field.len()..].starts_with(b"\""))
            && matches!(parse(record, field, &mut self.text), Ok(FieldValue::Text))
            && !self.text.bytes().is_empty()
    }
}

fn parse(record: &[u8], field: &str, text: &mut Unescaped) -> Result<FieldValue, JiterError> {
    let mut cursor = Cursor::new(record);
    let found = cursor.find(field, text).and_then(|found| cursor.parser.finish().map(|()| found));
    found.map_err(|error| JiterError { index: error.index + record.len() - cursor.json.len(), ..error })
}

/// A parser, and the end of the record that it was started on. It starts again after the text, which it does not read.
struct Cursor<'j> {
    json: &'j [u8],
    parser: Jiter<'j>,
}

impl<'j> Cursor<'j> {
    fn new(json: &'j [u8]) -> Self {
        Self { json, parser: Jiter::new(json).with_allow_inf_nan() }
    }

    fn rest(&self) -> &'j [u8] {
        &self.json[self.parser.current_index()..]
    }

    /// Reads an object, copying out the string at `path`. As in Python, the last of two equal keys wins.
    fn find(&mut self, path: &str, text: &mut Unescaped) -> Result<FieldValue, JiterError> {
        let mut found = FieldValue::Nothing;
        let mut key = self.parser.next_object()?;
        while let Some(name) = key {
            let rest = path.strip_prefix(name);
            let inner = rest.and_then(|rest| rest.strip_prefix('.'));
            match self.parser.peek()? {
                Peek::String if rest == Some("") => match text.read(&self.rest()[1..]) {
                    Some(after) => (*self, found) = (Self::new(after), FieldValue::Text),
                    // The parser says what is wrong with it.
                    None => self.parser.known_str().map(drop)?,
                },
                Peek::Null if rest == Some("") || inner.is_some() => {
                    self.parser.known_null()?;
                    text.clear();
                    found = FieldValue::Text;
                }
                Peek::Object if inner.is_some() => found = self.find(inner.unwrap_or_default(), text)?,
                value => {
                    self.parser.known_skip(value)?;
                    found = if rest == Some("") { FieldValue::Other(value) } else { found };
                }
            }
            key = self.parser.next_key()?;
        }
        Ok(found)
    }
}

/// Replaces lone surrogates with U+FFFD. Text truncated by a program that counts UTF-16 units can end in half an emoji,
/// such as `\ud83d`.
fn without_lone_surrogates(record: &[u8]) -> Vec<u8> {
    let unit_at = |at: usize| code_unit(record.get(at..)?);
    let (mut repaired, mut at) = (record.to_vec(), 0);
    while let Some(length) = record.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += length;
        at += match (unit_at(at), unit_at(at + 6)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => 12,
            (Some(0xD800..0xE000), _) => {
                repaired[at..at + 6].copy_from_slice(b"\\uFFFD");
                6
            }
            _ => 2,
        };
    }
    repaired
}

fn problem(record: &[u8], field: &str, found: Result<FieldValue, JiterError>) -> BadRecordCause {
    match found {
        Ok(FieldValue::Other(value)) => {
            let kind = match value {
                Peek::Array => "a list",
                Peek::Object => "an object",
                Peek::True | Peek::False => "a boolean",
                _ => "a number",
            };
            let hint = text!("Fix the record, or name another field with {}.", Opt::TextField);
            BadRecordCause::new(format!("the field \"{field}\" holds {kind}, not text."), hint)
        }
        Ok(_) => {
            let mut fields = Vec::new();
            add_fields(record, &mut fields);
            field::missing(field, &fields)
        }
        Err(JiterError { error_type: JiterErrorType::WrongType { .. }, .. }) => BadRecordCause::new(
            "the record is not a JSON object.",
            "Each record is an object with the text in a field.",
        ),
        Err(JiterError { error_type: JiterErrorType::JsonError(JsonErrorType::RecursionLimitExceeded), .. }) => {
            BadRecordCause::new("the record is nested over 200 levels deep.", "Flatten or remove it.")
        }
        Err(JiterError { error_type, index }) => BadRecordCause::new(
            format!("the record is not valid JSON: {error_type} at its byte {}.", index + 1),
            "Fix or remove it.",
        ),
    }
}

/// Adds a record's fields and strings to those of the records before it.
pub fn add_fields(record: &[u8], fields: &mut Vec<Field>) {
    if let Ok(JsonValue::Object(members)) = JsonValue::parse(&without_lone_surrogates(record), true) {
        members.iter().for_each(|(name, member)| add_value(member, name.to_string(), fields));
    }
}

fn add_value(value: &JsonValue, name: String, fields: &mut Vec<Field>) {
    let other = match value {
        JsonValue::Object(members) => {
            return members.iter().for_each(|(inner, member)| add_value(member, format!("{name}.{inner}"), fields));
        }
        JsonValue::Array(items) if !items.is_empty() => {
            return items.iter().take(SAMPLED_VALUES).for_each(|item| add_value(item, format!("{name}[]"), fields));
        }
        JsonValue::Array(_) => "an empty list".into(),
        JsonValue::Str(_) => "empty".into(),
        JsonValue::Null => "null".into(),
        JsonValue::Bool(flag) => flag.to_string(),
        JsonValue::Int(number) => number.to_string(),
        JsonValue::Float(number) => number.to_string(),
    };
    let field = Field::new(name, matches!(value, JsonValue::Str(_)), other);
    let index = fields.iter().position(|known| known.name == field.name).unwrap_or(fields.len());
    if index == fields.len() && index < MAX_FIELDS {
        fields.push(field.clone());
    }
    if let (Some(known), JsonValue::Str(text)) = (fields.get_mut(index), value) {
        known.holds_text |= field.holds_text;
        known.strings.push(text.to_string());
    }
}

/// Whether `head` begins with an object that has the text field, or with `any_record` with any object.
pub fn starts_record(head: &[u8], field: &str, any_record: bool) -> bool {
    use JsonErrorType::{EofWhileParsingList, EofWhileParsingObject, EofWhileParsingString, EofWhileParsingValue};
    let head = without_lone_surrogates(head);
    let mut cursor = Cursor::new(&head);
    match cursor.find(field, &mut Unescaped::default()) {
        // Prose can start with an object too, but then something other than JSON follows it.
        Ok(found) => {
            let next = cursor.rest().trim_ascii_start().first();
            (any_record || found == FieldValue::Text) && matches!(next, None | Some(b'{' | b',' | b']' | 0xEF))
        }
        // The head ends inside the record, which is valid up to there.
        Err(JiterError { error_type: JiterErrorType::JsonError(kind), .. }) => {
            head.len() > 1024
                && matches!(
                    kind,
                    EofWhileParsingList | EofWhileParsingObject | EofWhileParsingString | EofWhileParsingValue
                )
        }
        Err(_) => false,
    }
}
