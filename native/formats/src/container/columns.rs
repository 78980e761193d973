//! Which of a container's columns holds the tokens.

use base::{
    text::{Opt, Text, text},
    wording::quoted_list,
};

use super::fault::{Fault, ParseResult};
use crate::ReadAs;

/// In order of preference.
pub(crate) const TOKEN_NAMES: [&str; 3] = ["input_ids", "tokens", "token_ids"];
/// Columns with one value per token. `labels` is not one: it may be a class, or the other side of a translation.
const PER_TOKEN_NAMES: [&str; 7] = [
    "attention_mask",
    "token_type_ids",
    "special_tokens_mask",
    "position_ids",
    "loss_mask",
    "completion_mask",
    "assistant_masks",
];

/// Whether a column of this name is meant to hold integers.
pub(crate) fn is_known(name: &str) -> bool {
    TOKEN_NAMES.contains(&name) || PER_TOKEN_NAMES.contains(&name) || name == "labels"
}

/// Whether a list of integers with this name holds a document's tokens.
pub fn is_token_column(name: &str) -> bool {
    TOKEN_NAMES.contains(&name)
}

#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    pub name: String,
    /// Its type, as the format names it.
    pub kind: String,
    /// Whether each row has a list of integers in it. Booleans read as 0 and 1.
    pub holds_integers: bool,
}

impl Column {
    pub(crate) fn is_per_token(&self) -> bool {
        self.holds_integers && PER_TOKEN_NAMES.contains(&self.name.as_str())
    }
}

/// The index of the requested column, or else of the first with one of the `TOKEN_NAMES`.
pub fn choose(columns: &[Column], read_as: &ReadAs, hint_without_lists: Text) -> ParseResult<usize> {
    let usable = |name: &str| columns.iter().position(|column| column.holds_integers && column.name == name);
    if let Some(index) = read_as.tensor.as_deref().into_iter().chain(TOKEN_NAMES).find_map(usable) {
        return Ok(index);
    }
    let names = |lists_only: bool| -> Vec<_> {
        columns.iter().filter(|it| it.holds_integers || !lists_only).map(|it| it.name.clone()).collect()
    };
    let lists = names(true);
    Err(if let Some(Column { name, kind, .. }) = columns.iter().find(|column| column.name == TOKEN_NAMES[0]) {
        let cause = format!("the column \"{name}\" is {kind}, not a list of integers.");
        Fault::NoTokens(cause, "Write it again with one flat list of ids in each row.".into())
    } else if lists.is_empty() {
        let cause = format!("no column holds lists of integers: it has {}.", quoted_list(&names(false)));
        Fault::NoTokens(cause, hint_without_lists)
    } else {
        let cause = format!("it has no column \"input_ids\". Lists of integers are in {}.", quoted_list(&lists));
        Fault::NoTokens(cause, text!("If one of them holds the tokens, name it with {}.", Opt::Tensor))
    })
}
