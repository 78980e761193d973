//! Which of a container's columns holds the tokens.

use super::fault::{Fault, Outcome};
use crate::{formats::ReadAs, wording::quoted_list};

/// In order of preference.
const TOKEN_NAMES: [&str; 3] = ["input_ids", "tokens", "token_ids"];
/// These have a value for each token. `labels` need not: it may be a class, or the other side of a translation.
const SIBLING_NAMES: [&str; 5] =
    ["attention_mask", "token_type_ids", "special_tokens_mask", "position_ids", "loss_mask"];

#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    pub name: String,
    /// Its type, in the format's words.
    pub kind: String,
    /// Whether each row has a list of integers in it.
    pub holds_integers: bool,
}

impl Column {
    pub(super) fn is_sibling(&self) -> bool {
        self.holds_integers && SIBLING_NAMES.contains(&self.name.as_str())
    }
}

/// The index of the column that was asked for, or else of the one with a usual name.
pub fn choose(columns: &[Column], read_as: &ReadAs, hint_without_lists: &'static str) -> Outcome<usize> {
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
        Fault::NoTokens(cause, "Write it again with one flat list of ids in each row.")
    } else if lists.is_empty() {
        let cause = format!("no column holds lists of integers: it has {}.", quoted_list(&names(false)));
        Fault::NoTokens(cause, hint_without_lists)
    } else {
        let cause = format!("it has no column \"input_ids\". Lists of integers are in {}.", quoted_list(&lists));
        Fault::NoTokens(cause, "If one of them holds the tokens, name it with --tensor.")
    })
}
