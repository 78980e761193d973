//! Which of a file's fields holds the text.

use base::{
    failure::FailureCode,
    text::{Opt, text},
    wording::quoted_list,
};

use crate::BadRecordCause;

const DEFAULT_NAME: &str = "text";

#[derive(Debug, Clone)]
pub struct Field {
    /// A nested field is named `a.b`.
    pub name: String,
    pub holds_text: bool,
}

pub fn eq_ignoring_case_and_spaces(name: &str, wanted: &str) -> bool {
    let plain = |name: &str| {
        name.chars().filter(|character| !character.is_whitespace()).flat_map(char::to_lowercase).collect::<String>()
    };
    plain(name) == plain(wanted)
}

/// Picks the field named `wanted`, or else one that differs only in case or spaces. If `wanted` is the default name, it
/// falls back to the only field that holds text.
pub fn choose<'a>(fields: &'a [Field], wanted: &str) -> Option<&'a Field> {
    let only = |keep: &dyn Fn(&Field) -> bool| {
        let mut kept = fields.iter().filter(|field| keep(field));
        kept.next().filter(|_| kept.next().is_none())
    };
    (fields.iter().find(|field| field.name == wanted))
        .or_else(|| only(&|field| eq_ignoring_case_and_spaces(&field.name, wanted)))
        .or_else(|| only(&|field| field.holds_text).filter(|_| wanted == DEFAULT_NAME))
}

pub fn missing(wanted: &str, fields: &[Field]) -> BadRecordCause {
    let names: Vec<_> = fields.iter().map(|field| field.name.chars().take(60).collect()).collect();
    let found = if names.is_empty() { "none".into() } else { quoted_list(&names) };
    let cause = format!("there is no field \"{wanted}\". Fields found: {found}.");
    BadRecordCause {
        code: FailureCode::MissingField,
        ..BadRecordCause::new(cause, text!("Name the field that holds the text with {}.", Opt::TextField))
    }
}
