//! Which of a file's fields holds the text.

use base::{
    failure::FailureCode,
    text::{Command, Opt, text},
};
use formats::container::is_token_column;

use crate::BadRecordCause;

const DEFAULT_NAME: &str = "text";
/// How many of a field's values are sampled, where the format does not limit that by itself.
pub const SAMPLED_VALUES: usize = 32;
const MAX_SAMPLED_BYTES: usize = 64 << 10;
const MAX_LISTED_FIELDS: usize = 40;
const MAX_NAME_CHARACTERS: usize = 60;
const MAX_SAMPLE_CHARACTERS: usize = 40;
/// A value with no two words in it, or with more digits than letters, is an id, a date or a path, unless it is this long.
const MIN_UNSPACED_BYTES: usize = 200;
/// A short value that keeps recurring is a label.
const MAX_LABEL_BYTES: usize = 32;
/// The other fields' strings may have this share of the size of the text.
const MAX_OTHER_SHARE: f64 = 0.25;

#[derive(Debug, Clone)]
pub struct Field {
    /// A nested field is named `a.b`, and one in a list `a[].b`.
    pub name: String,
    /// Whether each record has one string in it.
    pub holds_text: bool,
    /// Its first strings, if they were sampled.
    pub strings: Vec<String>,
    /// Its first other value, or else its type.
    pub other: String,
}

impl Field {
    pub fn new(name: String, is_string: bool, other: impl ToString) -> Self {
        Self { holds_text: is_string && !name.contains("[]"), name, strings: vec![], other: other.to_string() }
    }

    /// Its name, or that of the list that it is in.
    fn root(&self) -> &str {
        self.name.split("[]").next().unwrap_or_default()
    }

    fn string_bytes(&self) -> usize {
        self.strings.iter().map(String::len).sum()
    }

    fn looks_like_text(&self) -> bool {
        let is_text = |value: &String| {
            let words = value.split_whitespace().filter(|word| word.contains(char::is_alphabetic)).count();
            let [letters, digits] = [char::is_alphabetic, char::is_numeric].map(|kind| value.matches(kind).count());
            (words > 1 && letters > digits && !value.starts_with('/'))
                || value.len() >= MIN_UNSPACED_BYTES
                || value.chars().filter(|it| it.is_alphabetic() && it.len_utf8() > 2).nth(3).is_some()
        };
        let is_label = |value: &&String| {
            value.len() <= MAX_LABEL_BYTES && self.strings.iter().filter(|other| other == value).nth(1).is_some()
        };
        let values = || self.strings.iter().take(SAMPLED_VALUES).filter(|value| !value.is_empty());
        values().filter(|value| is_text(value) && !is_label(value)).count() * 3 >= values().count().max(1)
    }

    fn describe(&self) -> String {
        let shortened = |text: &str, length: usize| match text.char_indices().nth(length) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text.into(),
        };
        let sample = match self.strings.iter().find(|value| !value.trim().is_empty()) {
            Some(value) => {
                format!("“{}”", shortened(value.trim(), MAX_SAMPLE_CHARACTERS).replace(char::is_whitespace, " "))
            }
            None => shortened(&self.other, MAX_SAMPLE_CHARACTERS),
        };
        format!("\"{}\" ({sample})", shortened(&self.name, MAX_NAME_CHARACTERS))
    }
}

/// A column's value as a sample, which need not be all of a huge one.
pub fn sampled_string(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_SAMPLED_BYTES)]).into()
}

pub fn eq_ignoring_case_and_spaces(name: &str, wanted: &str) -> bool {
    let plain = |name: &str| {
        name.chars().filter(|character| !character.is_whitespace()).flat_map(char::to_lowercase).collect::<String>()
    };
    plain(name) == plain(wanted)
}

fn only(fields: &[Field], keep: impl Fn(&Field) -> bool) -> Option<&Field> {
    let mut kept = fields.iter().filter(|field| keep(field));
    kept.next().filter(|_| kept.next().is_none())
}

/// The field named `wanted`, or else one that differs only in case or spaces.
pub fn named<'a>(fields: &'a [Field], wanted: &str) -> Option<&'a Field> {
    (fields.iter().find(|field| field.name == wanted))
        .or_else(|| only(fields, |field| eq_ignoring_case_and_spaces(&field.name, wanted)))
}

/// Whether the field named `wanted` is a list.
pub fn is_list(fields: &[Field], wanted: &str) -> bool {
    fields.iter().any(|field| field.root() == wanted && field.name != wanted)
}

/// If no field was asked for: the only one that holds strings, provided that they are the records' text and not an id or
/// a label beside it. The fields must have been sampled.
pub fn substitute<'a>(fields: &'a [Field], wanted: &str) -> Option<&'a Field> {
    let field = only(fields, |field| field.holds_text).filter(|_| wanted == DEFAULT_NAME)?;
    let others = fields.iter().map(Field::string_bytes).sum::<usize>() - field.string_bytes();
    let is_most = others as f64 <= field.string_bytes() as f64 * MAX_OTHER_SHARE;
    (fields.len() == 1 || (is_most && field.looks_like_text())).then_some(field)
}

/// Lists the fields, since `wanted` is not among those that hold text.
pub fn missing(wanted: &str, fields: &[Field]) -> BadRecordCause {
    let mut found: Vec<_> = fields.iter().take(MAX_LISTED_FIELDS).map(Field::describe).collect();
    found.extend((fields.len() > found.len()).then(|| format!("and {} more", fields.len() - found.len())));
    let found = if found.is_empty() { "none".into() } else { found.join(", ") };
    let cause = match named(fields, wanted).is_some() || is_list(fields, wanted) {
        true => format!("the column \"{wanted}\" does not hold one text in each row. Fields found: {found}."),
        false => format!("there is no field \"{wanted}\". Fields found: {found}."),
    };
    let mut hint = text!("Name the field that holds the text with {}.", Opt::TextField);
    let in_lists = || fields.iter().filter(|field| field.root() != field.name);
    if in_lists().any(|field| is_token_column(field.root()) && field.strings.is_empty()) {
        hint.push(text!(" These records hold ids already: to read those, use {}.", Command::Show));
    } else if in_lists().any(Field::looks_like_text) {
        hint.push(
            " Text in a list, such as a chat's messages, must first be joined into one field, as by its chat template.",
        );
    }
    BadRecordCause { code: FailureCode::MissingField, ..BadRecordCause::new(cause, hint) }
}

pub fn appears_late(wanted: &str, substitute: &str) -> BadRecordCause {
    let cause = format!(
        "this record has a field \"{wanted}\". The first ones lack it, so \"{substitute}\" was taken for the text."
    );
    BadRecordCause::new(
        cause,
        text!("Put the two kinds of record in separate files, or name a field with {}.", Opt::TextField),
    )
}
