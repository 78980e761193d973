//! What the normalizer and the pre-tokenizer of a `tokenizer.json` do together, where the tuned path can do the same.

use serde_json::{Value, json};

use super::{Prefix, characters::SPACE, rule::Rule};

pub struct Stages {
    pub nfc: bool,
    pub prefix: Prefix,
    /// None for an alphabet of characters.
    pub rule: Option<Rule>,
    /// Whether the normalizer rewrites spaces, and with them the added tokens that are matched after it.
    pub normalizes_spaces: bool,
}

impl Stages {
    pub fn of(normalizer: &Value, pre_tokenizer: &Value) -> Option<Self> {
        let (normalizers, pre_tokenizers) =
            (listed(normalizer, "normalizers")?, listed(pre_tokenizer, "pretokenizers")?);
        if let Some((rule, prefix)) = byte_level(pre_tokenizers) {
            let nfc = match normalizers {
                [] => false,
                [stage] if stage["type"] == "NFC" => true,
                _ => return None,
            };
            return Some(Self { nfc, prefix, rule: Some(rule), normalizes_spaces: false });
        }
        let prepend = json!({ "type": "Prepend", "prepend": SPACE });
        let replace = json!({ "type": "Replace", "pattern": { "String": " " }, "content": SPACE });
        // Gemma 3 splits at spaces, of which its normalizer has left none.
        let idle_split =
            json!({ "type": "Split", "pattern": { "String": " " }, "behavior": "MergedWithPrevious", "invert": false });
        let prefix = match (normalizers, pre_tokenizers) {
            ([first, second], []) if *first == prepend && *second == replace => Prefix::Always,
            ([only], []) if *only == replace => Prefix::Never,
            ([only], [split]) if *only == replace && *split == idle_split => Prefix::Never,
            ([], [only]) => metaspace(only)?,
            _ => return None,
        };
        Some(Self { nfc: false, prefix, rule: None, normalizes_spaces: !normalizers.is_empty() })
    }
}

/// No stage, one stage, or those of a `Sequence`.
fn listed<'a>(value: &'a Value, list: &str) -> Option<&'a [Value]> {
    match value {
        Value::Null => Some(&[]),
        _ if value["type"] == "Sequence" => Some(value[list].as_array()?),
        _ => Some(std::slice::from_ref(value)),
    }
}

fn byte_level(stages: &[Value]) -> Option<(Rule, Prefix)> {
    let (byte_level, splits) = stages.split_last().filter(|(last, _)| last["type"] == "ByteLevel")?;
    let prefix = if byte_level["add_prefix_space"].as_bool()? { Prefix::Missing } else { Prefix::Never };
    if byte_level["use_regex"] != false {
        return splits.is_empty().then_some((Rule::Gpt2, prefix));
    }
    // A rule of one pattern matches all of any text, so keeping only the matches is the same as isolating them.
    let isolates = |split: &Value| {
        split["behavior"] == "Isolated"
            || (split["behavior"] == "Removed" && split["invert"] == true && splits.len() == 1)
    };
    let patterns = splits
        .iter()
        .map(|split| split["pattern"]["Regex"].as_str().filter(|_| split["type"] == "Split" && isolates(split)));
    Rule::of_patterns(&patterns.collect::<Option<Vec<_>>>()?).zip((prefix == Prefix::Never).then_some(prefix))
}

fn metaspace(stage: &Value) -> Option<Prefix> {
    let is_plain = stage["type"] == "Metaspace" && stage["replacement"] == json!(SPACE) && stage["split"] == false;
    match stage["prepend_scheme"].as_str().filter(|_| is_plain && stage["add_prefix_space"] != false)? {
        "always" => Some(Prefix::Missing),
        "first" => Some(Prefix::First),
        "never" => Some(Prefix::Never),
        _ => None,
    }
}
