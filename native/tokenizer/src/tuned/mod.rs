//! BPE over bytes or over characters, tuned. A document goes through the same stages as in `tokenizers`: added tokens,
//! normalization, splitting into pre-tokens, merging. Nearly all pre-tokens skip the last stage through a cache.

mod added;
mod batch;
mod cache;
mod characters;
mod cut;
mod encoder;
mod file;
mod merges;
mod nfc;
mod ranks;
mod recognize;
mod regex_fallback;
mod regex_splitter;
mod rule;
mod split;
mod stages;
mod token_map;

use base::{failure::Result, model::SpecialText};

use self::{
    added::{AddedToken, AddedTokens, Part},
    characters::SPACE,
    cut::SafeCuts,
    merges::{Alphabet, Merges, Splitting},
    token_map::TokenMap,
};
use crate::merge::Pairs;

pub use characters::Characters;
pub use encoder::TunedEncoder;
pub use ranks::from_ranks;
pub use recognize::recognize;
pub use rule::Rule;

/// The bytes that UTF-8 uses. Some vocabularies leave out the others.
fn text_bytes() -> impl Iterator<Item = u8> {
    (0..=0xF4).filter(|byte| !matches!(byte, 0xC0 | 0xC1))
}

/// Which segments of text between added tokens get a space prepended.
#[derive(Clone, Copy, PartialEq)]
enum Prefix {
    Never,
    /// Only the document's first segment, unless it starts with a space.
    First,
    /// Every segment that does not start with a space.
    Missing,
    Always,
}

pub struct TunedModel {
    /// Matched in the text as it is given.
    raw_added: AddedTokens,
    /// Matched after normalization.
    normalized_added: AddedTokens,
    nfc: bool,
    prefix: Prefix,
    merges: Merges,
    cuts: SafeCuts,
    /// Encoding never produces this id, but shards from other programs may hold it.
    pub unknown: Option<u32>,
}

impl TunedModel {
    fn new(merges: Merges, added: Vec<AddedToken>) -> Option<Self> {
        let cuts = SafeCuts::new(&added);
        let (normalized, raw) = added.into_iter().partition(|token| token.normalized);
        let (raw_added, normalized_added) = (AddedTokens::new(raw)?, AddedTokens::new(normalized)?);
        Some(Self { raw_added, normalized_added, nfc: false, prefix: Prefix::Never, merges, cuts, unknown: None })
    }

    /// A SentencePiece model that changes nothing in a text but its spaces.
    pub fn of_characters(characters: Characters, pairs: Pairs, controls: &[(&str, u32)], prefix: bool) -> Option<Self> {
        let merges = Merges { alphabet: Alphabet::Characters(characters.into()), pairs, whole: TokenMap::default() };
        let model = Self::new(merges, controls.iter().map(|&(text, id)| AddedToken::special(id, text)).collect())?;
        Some(Self { prefix: if prefix { Prefix::Always } else { Prefix::Never }, ..model })
    }

    pub fn splits_by_regex(&self) -> bool {
        matches!(self.merges.alphabet, Alphabet::Bytes { splitting: Splitting::ByRegex { .. }, .. })
    }

    pub fn drops_text(&self) -> bool {
        text_bytes().any(|byte| self.merges.drops(byte))
    }

    pub fn has_cuts(&self) -> bool {
        !matches!(self.merges.alphabet, Alphabet::Bytes { splitting: Splitting::ByRegex { has_cuts: false, .. }, .. })
    }

    pub fn allows_cut(&self, text: &[u8], at: usize) -> bool {
        self.has_cuts()
            && self.cuts.allow(text, at)
            && !matches!(&self.merges.alphabet, Alphabet::Characters(it) if it.joins(text[at - 1], text[at]))
    }

    /// Calls `each` for a document's added tokens and the normalized text between them. `each` also gets the original
    /// segment that the part came from, with its offset in the document, and the part's offset in the normalized
    /// segment.
    fn parts<'t>(
        &self,
        document: &'t str,
        special_text: SpecialText,
        mut each: impl FnMut(Part, (usize, &'t str), usize) -> Result<()>,
    ) -> Result<()> {
        self.raw_added.split(document, special_text, |part, start| {
            let Part::Text(text) = part else { return each(part, (start, ""), 0) };
            let original = &document[start..start + text.len()];
            let text = if self.nfc { nfc::normalized(text) } else { text.into() };
            self.normalized_added.split(&text, special_text, |part, offset| each(part, (start, original), offset))
        })
    }

    /// If `text` starts with a character that the vocabulary treats as a space, its length in bytes.
    fn space_length(&self, text: &[u8]) -> Option<usize> {
        let has_space_symbol = matches!(self.merges.alphabet, Alphabet::Characters(_));
        let starts_with = |space: char| text.starts_with(space.encode_utf8(&mut [0; 4]).as_bytes());
        [' '].into_iter().chain(has_space_symbol.then_some(SPACE)).find(|&space| starts_with(space)).map(char::len_utf8)
    }

    /// `is_first`: the part is the first of the text being encoded. `continues`: that text is the rest of a document.
    fn adds_space(&self, part: Part, is_first: bool, continues: bool) -> bool {
        let Part::Text(text) = part else { return false };
        let is_missing = || self.space_length(text.as_bytes()).is_none();
        let wants = match self.prefix {
            Prefix::Never => false,
            Prefix::First => is_first && is_missing(),
            Prefix::Missing => is_missing(),
            Prefix::Always => true,
        };
        wants && !text.is_empty() && !(is_first && continues)
    }
}
