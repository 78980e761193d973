//! BERT's `vocab.txt`, rewritten as the `tokenizer.json` that means the same.

use std::collections::BTreeMap;

use serde_json::json;

use super::settings::{Settings, token_text};

const CONTINUATION: &str = "##";
const UNKNOWN_TOKENS: [&str; 2] = ["[UNK]", "<unk>"];
const OTHER_SPECIAL_TOKENS: [&str; 4] = ["[PAD]", "[CLS]", "[SEP]", "[MASK]"];

/// Whether some tokens continue a word, and none is a space. A greedy vocabulary cannot do without that.
pub fn is_wordpiece(tokens: &[(String, u32)]) -> bool {
    let has = |test: fn(&str) -> bool| tokens.iter().any(|(token, _)| test(token));
    has(|token| token.strip_prefix(CONTINUATION).is_some_and(|rest| rest.starts_with(char::is_alphanumeric)))
        && has(|token| UNKNOWN_TOKENS.contains(&token.trim_end()))
        && !has(|token| token == " ")
}

pub fn to_tokenizer_json(tokens: &[(String, u32)], Settings { config, .. }: &Settings) -> Vec<u8> {
    // As in `tokenizers`, a line loses its trailing whitespace, and the last of two equal ones wins.
    let vocab: BTreeMap<_, _> = tokens.iter().map(|(token, id)| (token.trim_end(), id)).collect();
    let unknown = token_text(&config["unk_token"]).into_iter().chain(UNKNOWN_TOKENS).find(|it| vocab.contains_key(it));
    let specials = OTHER_SPECIAL_TOKENS.into_iter().chain(unknown).filter_map(|text| {
        Some(json!({
            "id": vocab.get(text)?, "content": text, "special": true,
            "normalized": false, "single_word": false, "lstrip": false, "rstrip": false,
        }))
    });
    let is_cased = || {
        vocab.keys().any(|token| !token.starts_with(['[', '<']) && token.contains(|it: char| it.is_ascii_uppercase()))
    };
    let file = json!({
        "version": "1.0",
        "added_tokens": specials.collect::<Vec<_>>(),
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": true,
            "handle_chinese_chars": config["tokenize_chinese_chars"] != false,
            "strip_accents": config["strip_accents"].as_bool(),
            "lowercase": config["do_lower_case"].as_bool().unwrap_or_else(|| !is_cased()),
        },
        "pre_tokenizer": { "type": "BertPreTokenizer" },
        "decoder": { "type": "WordPiece", "prefix": CONTINUATION, "cleanup": true },
        "model": {
            "type": "WordPiece", "unk_token": unknown, "continuing_subword_prefix": CONTINUATION,
            "max_input_chars_per_word": 100, "vocab": vocab,
        },
    });
    file.to_string().into_bytes()
}
