//! Reads a `tokenizer.json` for the tuned path. Anything not known to give the same ids as `tokenizers` is
//! declined, and the general path then loads the file or says what is wrong with it.

use std::{borrow::Cow, fmt};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use super::{
    Model,
    added::{AddedToken, AddedTokens},
    cut::Cuts,
    merges::Merges,
    nfc,
    split::Rule,
};
use crate::tokenizer::{Vocabulary, vocabulary::byte_level_bytes};

#[derive(Deserialize)]
struct File<'a> {
    #[serde(default)]
    added_tokens: Vec<AddedToken>,
    #[serde(default)]
    normalizer: Value,
    pre_tokenizer: Value,
    #[serde(borrow)]
    model: Bpe<'a>,
}

#[derive(Deserialize)]
struct Bpe<'a> {
    r#type: Option<String>,
    dropout: Option<f64>,
    continuing_subword_prefix: Option<String>,
    end_of_word_suffix: Option<String>,
    ignore_merges: Option<bool>,
    #[serde(borrow)]
    vocab: FxHashMap<Token<'a>, u32>,
    #[serde(borrow)]
    merges: Vec<Pair<'a>>,
}

/// Borrowed from the file unless it has escapes.
#[derive(Deserialize, PartialEq, Eq, Hash)]
struct Token<'a>(#[serde(borrow)] Cow<'a, str>);

impl std::borrow::Borrow<str> for Token<'_> {
    fn borrow(&self) -> &str {
        &self.0
    }
}

/// Older files write a merge as `"a b"`, newer ones as `["a", "b"]`.
enum Pair<'a> {
    Joined(Cow<'a, str>),
    Apart(Token<'a>, Token<'a>),
}

pub fn recognize(json: &[u8]) -> Option<(Model, Vocabulary)> {
    let file: File = serde_json::from_str(simdutf8::basic::from_utf8(json).ok()?).ok()?;
    let bpe = &file.model;
    let plain_bpe = bpe.r#type.as_deref().is_none_or(|kind| kind == "BPE")
        && bpe.dropout.is_none_or(|dropout| dropout == 0.0)
        && [&bpe.continuing_subword_prefix, &bpe.end_of_word_suffix]
            .iter()
            .all(|affix| affix.iter().all(String::is_empty));
    if !plain_bpe {
        return None;
    }
    let nfc = match stages(&file.normalizer, "normalizers")? {
        [] => false,
        [stage] if stage["type"] == "NFC" => true,
        _ => return None,
    };
    let (rule, prefix_space) = splitting(stages(&file.pre_tokenizer, "pretokenizers")?)?;
    let (merges, mut vocabulary) = merges_and_vocabulary(bpe)?;

    // `tokenizers` numbers added tokens itself and disregards the ids in the file, so the two must agree.
    let mut next_id = bpe.vocab.len() as u32;
    let mut seen = FxHashSet::default();
    for token in &file.added_tokens {
        let known = bpe.vocab.get(token.content.as_str()).copied();
        let id = known.unwrap_or(next_id);
        next_id += u32::from(known.is_none());
        let changed_by_nfc = nfc && nfc::normalized(&token.content) != token.content;
        if id != token.id || token.single_word || changed_by_nfc || token.content.is_empty() || !seen.insert(id) {
            return None;
        }
        vocabulary.insert_added(id, &token.content, token.special)?;
    }
    let cuts = Cuts::new(&file.added_tokens);
    let (normalized, raw) = file.added_tokens.into_iter().partition(|token| token.normalized);
    let (raw_added, normalized_added) = (AddedTokens::new(raw)?, AddedTokens::new(normalized)?);
    Some((Model { raw_added, normalized_added, nfc, prefix_space, rule, merges, cuts }, vocabulary))
}

/// No stage, one stage, or those of a `Sequence`.
fn stages<'a>(value: &'a Value, list: &str) -> Option<&'a [Value]> {
    match value {
        Value::Null => Some(&[]),
        _ if value["type"] == "Sequence" => Some(value[list].as_array()?),
        _ => Some(std::slice::from_ref(value)),
    }
}

/// The splitting rule, and whether a space is put before the text.
fn splitting(stages: &[Value]) -> Option<(Rule, bool)> {
    let (byte_level, before) = stages.split_last().filter(|(last, _)| last["type"] == "ByteLevel")?;
    let prefix_space = byte_level["add_prefix_space"].as_bool()?;
    match (before, byte_level["use_regex"] != false) {
        ([], true) => Some((Rule::Gpt2, prefix_space)),
        ([split], false) if split["type"] == "Split" && !prefix_space => {
            // These patterns match all of any text, so keeping only the matches is the same as isolating them.
            let keeps_matches =
                split["behavior"] == "Isolated" || (split["behavior"] == "Removed" && split["invert"] == true);
            Some((Rule::of_pattern(split["pattern"]["Regex"].as_str()?).filter(|_| keeps_matches)?, false))
        }
        _ => None,
    }
}

fn merges_and_vocabulary(bpe: &Bpe) -> Option<(Merges, Vocabulary)> {
    let mut vocabulary = Vocabulary::default();
    let mut byte_ids = [None; 256];
    let mut whole = FxHashMap::default();
    let mut bytes = Vec::new();
    for (Token(token), &id) in &bpe.vocab {
        if byte_level_bytes(token, &mut bytes) {
            if let [byte] = bytes[..] {
                byte_ids[usize::from(byte)] = Some(id);
            }
            if bpe.ignore_merges == Some(true) {
                whole.insert(bytes[..].into(), id);
            }
        }
        vocabulary.insert(id, bytes.iter().copied())?;
    }
    // Some vocabularies leave out the bytes that UTF-8 never uses. Any other gap needs an unknown token.
    if (0..=0xF4).any(|byte| byte_ids[byte].is_none() && !matches!(byte, 0xC0 | 0xC1)) {
        return None;
    }

    let mut ranks = FxHashMap::with_capacity_and_hasher(bpe.merges.len(), FxBuildHasher);
    let mut merged = Vec::with_capacity(bpe.merges.len());
    let mut joined = String::new();
    for (pair, rank) in bpe.merges.iter().zip(0..) {
        let (left, right) = match pair {
            Pair::Joined(pair) => pair.split_once(' ')?,
            Pair::Apart(Token(left), Token(right)) => (&left[..], &right[..]),
        };
        joined.clear();
        joined.extend([left, right]);
        ranks.insert((*bpe.vocab.get(left)?, *bpe.vocab.get(right)?), rank);
        merged.push(*bpe.vocab.get(joined.as_str())?);
    }
    Some((Merges { byte_ids: byte_ids.map(Option::unwrap_or_default), ranks, merged, whole }, vocabulary))
}

// By hand, since an untagged enum would buffer each of some 200,000 merges.
impl<'de: 'a, 'a> Deserialize<'de> for Pair<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Pair<'de>;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a merge")
            }

            fn visit_borrowed_str<E>(self, pair: &'de str) -> Result<Self::Value, E> {
                Ok(Pair::Joined(pair.into()))
            }

            fn visit_str<E>(self, pair: &str) -> Result<Self::Value, E> {
                Ok(Pair::Joined(pair.to_owned().into()))
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, pair: A) -> Result<Self::Value, A::Error> {
                let (left, right) = Deserialize::deserialize(de::value::SeqAccessDeserializer::new(pair))?;
                Ok(Pair::Apart(left, right))
            }
        }

        deserializer.deserialize_any(Visitor)
    }
}
