//! Bare vocabularies: a JSON list, a JSON map from token to id, or one token per line.

use std::collections::BTreeMap;

pub fn from_json(json: &[u8]) -> Result<Vec<(String, u32)>, String> {
    let tokens = if json.trim_ascii_start().starts_with(b"[") {
        serde_json::from_slice::<Vec<String>>(json).map(|list| list.into_iter().zip(0..).collect())
    } else {
        serde_json::from_slice::<BTreeMap<String, u32>>(json).map(|map| map.into_iter().collect())
    };
    tokens.map_err(|error| error.to_string())
}

/// A token's id is its line, from 0. A carriage return belongs to the token unless every line ends with one.
pub fn from_lines(text: &[u8]) -> Result<Vec<(String, u32)>, String> {
    let text = str::from_utf8(text).map_err(|error| format!("it is not UTF-8 at byte {}", error.valid_up_to()))?;
    let ending = if text.matches("\r\n").count() == text.matches('\n').count() { "\r\n" } else { "\n" };
    Ok(text.split_terminator(ending).map(String::from).zip(0..).collect())
}
