//! Which of a file's fields holds the text.

use super::Problem;
use crate::{failure::FailureCode, wording::quoted_list};

const USUAL_NAME: &str = "text";

#[derive(Debug, Clone)]
pub struct Field {
    /// A nested one is `a.b`.
    pub name: String,
    pub holds_text: bool,
}

pub fn differs_only_in_spelling(name: &str, wanted: &str) -> bool {
    let plain = |name: &str| {
        name.chars().filter(|character| !character.is_whitespace()).flat_map(char::to_lowercase).collect::<String>()
    };
    plain(name) == plain(wanted)
}

/// The field of that name, or one that differs only in case or spaces. For the usual name, also the only one with text.
pub fn choose<'a>(fields: &'a [Field], wanted: &str) -> Option<&'a Field> {
    let only = |keep: &dyn Fn(&Field) -> bool| {
        let mut kept = fields.iter().filter(|field| keep(field));
        kept.next().filter(|_| kept.next().is_none())
    };
    (fields.iter().find(|field| field.name == wanted))
        .or_else(|| only(&|field| differs_only_in_spelling(&field.name, wanted)))
        .or_else(|| only(&|field| field.holds_text).filter(|_| wanted == USUAL_NAME))
}

pub fn missing(wanted: &str, fields: &[Field]) -> Problem {
    let names: Vec<_> = fields.iter().map(|field| field.name.chars().take(60).collect()).collect();
    let found = if names.is_empty() { "none".into() } else { quoted_list(&names) };
    let cause = format!("there is no field \"{wanted}\". Fields found: {found}.");
    Problem {
        code: FailureCode::MissingField,
        ..Problem::new(cause, "Name the field that holds the text with --text-field.")
    }
}
