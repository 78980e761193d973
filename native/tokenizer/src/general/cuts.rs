//! Where a document can be cut without changing the ids that the `tokenizers` crate gives it. That holds before a space
//! between two words, if the normalizer looks no further than a character and the pre-tokenizer splits there.

use serde_json::{Value, json};
use tokenizers::Tokenizer;

#[derive(Clone, Copy, PartialEq)]
pub enum Cuts {
    Nowhere,
    /// Before a space with an ASCII letter or digit on each side.
    BetweenWords,
    /// Before a space or a line break that follows any visible character, since the pre-tokenizer discards both.
    AtWhitespace,
}

/// A stage's parts in order, whether or not it is a sequence.
fn parts(stage: &Value) -> Vec<&Value> {
    match stage["normalizers"].as_array().or(stage["pretokenizers"].as_array()) {
        Some(sequence) => sequence.iter().flat_map(parts).collect(),
        None => [stage].into_iter().filter(|stage| !stage.is_null()).collect(),
    }
}

fn is_local(normalizer: &&Value) -> bool {
    match normalizer["type"].as_str().unwrap_or_default() {
        "BertNormalizer" | "Lowercase" | "StripAccents" | "NFC" | "NFD" | "NFKC" | "NFKD" | "Nmt" | "Precompiled" => {
            true
        }
        "Strip" => normalizer["strip_left"] == false,
        "Replace" => normalizer["pattern"]["Regex"] == " {2,}",
        _ => false,
    }
}

impl Cuts {
    pub fn of(tokenizer: &Tokenizer) -> Self {
        let (normalizer, pre_tokenizer) = (json!(tokenizer.get_normalizer()), json!(tokenizer.get_pre_tokenizer()));
        let (normalizers, splitters) = (parts(&normalizer), parts(&pre_tokenizer));
        let added = tokenizer.get_added_tokens_decoder();
        let reaches_over_space = added.values().any(|token| {
            token.content.contains(char::is_whitespace)
                || (token.rstrip && token.content.ends_with(char::is_alphanumeric))
        });
        // Later stages see one piece at a time, and these two leave spaces as they are.
        let first = splitters.iter().find(|stage| !matches!(stage["type"].as_str(), Some("Punctuation" | "Digits")));
        let Some(first) = first.filter(|_| normalizers.iter().all(is_local) && !reaches_over_space) else {
            return Self::Nowhere;
        };
        let rewrites_spaces =
            normalizers.iter().any(|it| matches!(it["type"].as_str(), Some("Precompiled" | "Replace")));
        match first["type"].as_str().unwrap_or_default() {
            "BertPreTokenizer" | "Whitespace" | "WhitespaceSplit" if rewrites_spaces => Self::BetweenWords,
            "BertPreTokenizer" | "Whitespace" | "WhitespaceSplit" => Self::AtWhitespace,
            "ByteLevel" if first["use_regex"] == true => Self::BetweenWords,
            "Metaspace" if first["split"] == true => Self::BetweenWords,
            _ => Self::Nowhere,
        }
    }

    /// `at` is strictly inside `text`.
    pub fn allow(self, text: &[u8], at: usize) -> bool {
        match (self, &text[at - 1..]) {
            (Self::BetweenWords, [before, b' ', after, ..]) => {
                before.is_ascii_alphanumeric() && after.is_ascii_alphanumeric()
            }
            (Self::AtWhitespace, [before, b' ' | b'\n', ..]) => *before > b' ',
            _ => false,
        }
    }
}
