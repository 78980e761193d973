//! `vocab.json` with `merges.txt`, rewritten as the `tokenizer.json` that means the same.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use storage::{access, walk::file_name};

use super::settings::{Settings, token_text};
use crate::{
    separator::{END_OF_TEXT, USUAL_SEPARATORS},
    tuned::Rule,
};

/// How the two files' names end.
const PAIRS: [(&str, &str); 2] = [("vocab.json", "merges.txt"), ("encoder.json", "vocab.bpe")];
const OTHER_SPECIAL_TOKENS: &[&str] = &["<unk>", "<pad>", "<mask>"];

fn partner(file: &Path, (own, other): (&str, &str)) -> Option<PathBuf> {
    Some(file.with_file_name(format!("{}{other}", file_name(file).strip_suffix(own)?)))
        .filter(|path| access::is_file(path))
}

pub fn merges_beside(vocab: &Path) -> Option<PathBuf> {
    PAIRS.into_iter().find_map(|pair| partner(vocab, pair))
}

pub fn vocab_beside(merges: &Path) -> Option<PathBuf> {
    PAIRS.into_iter().find_map(|(vocab, own)| partner(merges, (own, vocab)))
}

/// Whether the vocabulary has byte-level BPE's symbols for a space and a line break.
pub fn is_byte_level(tokens: &[(String, u32)]) -> bool {
    ["Ġ", "Ċ"].iter().all(|mark| tokens.iter().any(|(token, _)| token == mark))
}

pub fn to_tokenizer_json(tokens: Vec<(String, u32)>, merges: &[u8], settings: &Settings) -> Result<Vec<u8>, String> {
    if !is_byte_level(&tokens) || tokens.iter().any(|(token, _)| token == "a</w>") {
        return Err("it is not GPT-2's kind of BPE, and only a tokenizer.json says how another kind splits text".into());
    }
    let merges = str::from_utf8(merges).map_err(|_| "its merges are not UTF-8")?;
    let merges: Vec<_> = merges.lines().filter(|line| !line.is_empty() && !line.starts_with("#version")).collect();
    let vocab: BTreeMap<_, _> = tokens.into_iter().collect();
    let byte_level = |prefix_space: bool, use_regex: bool| json!({ "type": "ByteLevel", "add_prefix_space": prefix_space, "trim_offsets": true, "use_regex": use_regex });
    // The two files do not say how text is split. Qwen is the only family that ships them and splits differently from
    // GPT-2.
    let (normalizer, pre_tokenizer) = if settings.config["tokenizer_class"]
        .as_str()
        .is_some_and(|it| it.starts_with("Qwen"))
    {
        let pattern = json!({ "Regex": Rule::Qwen.patterns()[0] });
        let split = json!({ "type": "Split", "pattern": pattern, "behavior": "Isolated", "invert": false });
        (json!({ "type": "NFC" }), json!({ "type": "Sequence", "pretokenizers": [split, byte_level(false, false)] }))
    } else {
        (Value::Null, byte_level(settings.config["add_prefix_space"] == true, true))
    };
    let file = json!({
        "version": "1.0",
        "added_tokens": added_tokens(&vocab, settings),
        "normalizer": normalizer,
        "pre_tokenizer": pre_tokenizer,
        "decoder": byte_level(false, true),
        "model": { "type": "BPE", "vocab": vocab, "merges": merges },
    });
    Ok(file.to_string().into_bytes())
}

fn added_tokens(vocab: &BTreeMap<String, u32>, settings: &Settings) -> Vec<Value> {
    let roles = [&settings.config, &settings.special_tokens].into_iter().filter_map(Value::as_object).flatten();
    let roles = roles.filter(|(key, _)| key.ends_with("_token") || *key == "additional_special_tokens");
    let named = roles.flat_map(|(_, value)| value.as_array().map_or(std::slice::from_ref(value), |list| list));
    // RoBERTa and BART, recognised by `<mask>`, have GPT-2's end-of-text token in their vocabulary but never use it.
    let is_used = |token: &&str| *token != END_OF_TEXT || !vocab.contains_key("<mask>");
    let usual = USUAL_SEPARATORS.iter().chain(OTHER_SPECIAL_TOKENS).copied().filter(is_used);
    let specials: Vec<_> = named.filter_map(token_text).chain(usual).collect();

    let in_vocab = specials.iter().filter_map(|&text| Some((u64::from(*vocab.get(text)?), text)));
    let listed = settings.added_tokens.as_object().into_iter().flatten();
    let listed = listed.filter_map(|(text, id)| Some((id.as_u64()?, text.as_str())));
    let bare =
        in_vocab.chain(listed).map(|(id, text)| (id, json!({ "content": text, "special": specials.contains(&text) })));
    let described = settings.config["added_tokens_decoder"].as_object().into_iter().flatten();
    let described = described.filter_map(|(id, token)| Some((id.parse().ok()?, token.clone())));

    let by_id: BTreeMap<u64, Value> = bare.chain(described).collect();
    let completed = by_id.into_iter().map(|(id, token)| {
        let mut complete = json!({ "id": id, "content": token["content"] });
        for flag in ["special", "normalized", "single_word", "lstrip", "rstrip"] {
            complete[flag] = (token[flag] == true).into();
        }
        complete
    });
    completed.collect()
}
