//! What the normalizer and the pre-tokenizer of a `tokenizer.json` do together, where the tuned path can do the same.

use bitcannon::regexes;
use serde_json::{Value, json};
use tokenizers::utils::SysRegex;

use super::{
    Prefix,
    characters::SPACE,
    merges::Splitting,
    regex_splitter::{RegexSplitter, Step},
    rule::Rule,
};

pub struct Stages {
    pub nfc: bool,
    pub prefix: Prefix,
    /// None for an alphabet of characters.
    pub splitting: Option<Splitting>,
    /// Whether the normalizer rewrites spaces, and with them the added tokens that are matched after it.
    pub normalizes_spaces: bool,
}

impl Stages {
    pub fn of(normalizer: &Value, pre_tokenizer: &Value) -> Option<Self> {
        let (normalizers, pre_tokenizers) =
            (listed(normalizer, "normalizers")?, listed(pre_tokenizer, "pretokenizers")?);
        if let Some((splitting, prefix)) = byte_level(pre_tokenizers) {
            let nfc = match normalizers {
                [] => false,
                [stage] if stage["type"] == "NFC" => true,
                _ => return None,
            };
            return Some(Self { nfc, prefix, splitting: Some(splitting), normalizes_spaces: false });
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
        Some(Self { nfc: false, prefix, splitting: None, normalizes_spaces: !normalizers.is_empty() })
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

fn byte_level(stages: &[Value]) -> Option<(Splitting, Prefix)> {
    let (byte_level, splits) = stages.split_last().filter(|(last, _)| last["type"] == "ByteLevel")?;
    let prefix = if byte_level["add_prefix_space"].as_bool()? { Prefix::Missing } else { Prefix::Never };
    let ends_with_gpt2 = byte_level["use_regex"] != false;
    if splits.is_empty() && ends_with_gpt2 {
        return Some((Splitting::Known(Rule::Gpt2), prefix));
    }
    // After other stages, every piece would get the prefix.
    if prefix != Prefix::Never {
        return None;
    }
    if let Some(rule) = known_rule(splits).filter(|_| !ends_with_gpt2) {
        return Some((Splitting::Known(rule), prefix));
    }
    let steps = splits.iter().map(step).chain(ends_with_gpt2.then(|| pattern_step(regexes::GPT2)));
    let splitter = RegexSplitter(steps.collect::<Option<_>>()?);
    // Splitting at digits first, as StarCoder does, keeps every edge of GPT-2's rule.
    let has_cuts = ends_with_gpt2 && splits.iter().all(|stage| stage["type"] == "Digits");
    Some((Splitting::ByRegex { splitter, has_cuts }, prefix))
}

fn known_rule(splits: &[Value]) -> Option<Rule> {
    // A known rule of one pattern matches all of any text, so keeping only the matches is the same as isolating them.
    let isolates = |split: &Value| {
        split["behavior"] == "Isolated"
            || (split["behavior"] == "Removed" && split["invert"] == true && splits.len() == 1)
    };
    let patterns = splits
        .iter()
        .map(|split| split["pattern"]["Regex"].as_str().filter(|_| split["type"] == "Split" && isolates(split)));
    Rule::of_patterns(&patterns.collect::<Option<Vec<_>>>()?)
}

fn pattern_step(pattern: &str) -> Option<Step> {
    SysRegex::new(pattern).ok().map(Step::Pattern)
}

fn step(stage: &Value) -> Option<Step> {
    let pattern = &stage["pattern"];
    match stage["type"].as_str()? {
        "Digits" => Some(Step::Digits { individual: stage["individual_digits"].as_bool()? }),
        "Split" if stage["behavior"] == "Isolated" => match pattern["String"].as_str() {
            Some(text) => pattern_step(&regex::escape(text)),
            None => pattern_step(pattern["Regex"].as_str()?),
        },
        _ => None,
    }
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
