//! The parts of a `tokenizer.json` that the tuned path reads. It may list a million strings, so they share a buffer.

use std::fmt;

use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use super::added::AddedToken;

#[derive(Deserialize)]
pub struct TokenizerJson {
    #[serde(default)]
    pub added_tokens: Vec<AddedToken>,
    #[serde(default)]
    pub normalizer: Value,
    #[serde(default)]
    pub pre_tokenizer: Value,
    pub model: BpeJson,
}

#[derive(Deserialize)]
pub struct BpeJson {
    pub r#type: Option<String>,
    pub unk_token: Option<String>,
    pub continuing_subword_prefix: Option<String>,
    pub end_of_word_suffix: Option<String>,
    pub byte_fallback: Option<bool>,
    pub ignore_merges: Option<bool>,
    pub vocab: VocabJson,
    pub merges: MergesJson,
}

#[derive(Default)]
struct Strings {
    text: String,
    ends: Vec<u32>,
}

impl Strings {
    fn push(&mut self, string: &str) {
        self.text.push_str(string);
        self.ends.push(self.text.len() as u32);
    }

    /// The strings from `first` to `last`, joined.
    fn get(&self, first: usize, last: usize) -> &str {
        &self.text[first.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[last] as usize]
    }
}

#[derive(Default)]
pub struct VocabJson {
    texts: Strings,
    ids: Vec<u32>,
}

impl VocabJson {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, u32)> {
        self.ids.iter().enumerate().map(|(index, &id)| (self.texts.get(index, index), id))
    }
}

/// The left and right tokens of each merge, alternating.
#[derive(Default)]
pub struct MergesJson(Strings);

impl MergesJson {
    pub fn count(&self) -> usize {
        self.0.ends.len() / 2
    }

    /// A merge's left token, its right token, and the two joined.
    pub fn get(&self, rank: usize) -> [&str; 3] {
        let (left, right) = (2 * rank, 2 * rank + 1);
        [self.0.get(left, left), self.0.get(right, right), self.0.get(left, right)]
    }
}

/// A serde visitor that appends what it reads to the shared buffer.
enum Append<'a> {
    Token(&'a mut Strings),
    /// Older files write one as `"a b"`, newer ones as `["a", "b"]`.
    Merge(&'a mut Strings),
    Merges(&'a mut Strings),
    VocabJson(&'a mut VocabJson),
}

impl<'de> de::DeserializeSeed<'de> for Append<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

fn unexpected<E: de::Error>() -> E {
    E::custom("not the vocabulary or the merges of BPE")
}

impl<'de> de::Visitor<'de> for Append<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("tokens")
    }

    fn visit_str<E: de::Error>(self, string: &str) -> Result<(), E> {
        match self {
            Self::Token(strings) => strings.push(string),
            Self::Merge(strings) => {
                let space = string.bytes().position(|byte| byte == b' ').ok_or_else(unexpected)?;
                strings.push(&string[..space]);
                strings.push(&string[space + 1..]);
            }
            _ => return Err(unexpected()),
        }
        Ok(())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        match self {
            Self::Merge(strings) => {
                (0..2).try_for_each(|_| items.next_element_seed(Append::Token(strings))?.ok_or_else(unexpected))
            }
            Self::Merges(strings) => {
                while items.next_element_seed(Append::Merge(strings))?.is_some() {}
                Ok(())
            }
            _ => Err(unexpected()),
        }
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let Self::VocabJson(VocabJson { texts, ids }) = self else { return Err(unexpected()) };
        while entries.next_key_seed(Append::Token(texts))?.is_some() {
            ids.push(entries.next_value()?);
        }
        Ok(())
    }
}

impl<'de> Deserialize<'de> for VocabJson {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut tokens = Self::default();
        deserializer.deserialize_map(Append::VocabJson(&mut tokens)).map(|()| tokens)
    }
}

impl<'de> Deserialize<'de> for MergesJson {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut strings = Strings::default();
        deserializer.deserialize_seq(Append::Merges(&mut strings)).map(|()| Self(strings))
    }
}
