//! BPE over bytes or over characters, tuned. A document goes through the same stages as in `tokenizers`: added tokens,
//! normalization, splitting into pre-tokens, merging. Nearly all pre-tokens skip the last stage through a cache.

mod added;
mod batch;
mod cache;
mod characters;
mod cut;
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

use std::mem::take;

use bitcannon::Span;

use base::{
    failure::Result,
    model::{Dtype, SpecialText},
    task::Task,
};

use self::{
    added::{AddedToken, AddedTokens, Part},
    batch::WindowEncoder,
    characters::SPACE,
    cut::SafeCuts,
    merges::{Alphabet, Merges, Splitting},
    nfc::OffsetMap,
    regex_splitter::RegexSplitter,
    split::{Edges, Splitter},
    token_map::TokenMap,
};
use crate::{Ids, Vocabulary, merge::Pairs};

pub use characters::Characters;
pub use ranks::from_ranks;
pub use recognize::recognize;
pub use rule::Rule;

/// Bounds the scratch memory, which is some 40 times the text that is split or merged at once.
const MAX_WINDOW_BYTES: usize = 16 << 10;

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
        matches!(
            self.merges.alphabet,
            Alphabet::Bytes { splitting: Splitting::Patterns(_) | Splitting::DigitsFirst(_), .. }
        )
    }

    pub fn drops_text(&self) -> bool {
        text_bytes().any(|byte| self.merges.drops(byte))
    }

    pub fn has_cuts(&self) -> bool {
        !matches!(self.merges.alphabet, Alphabet::Bytes { splitting: Splitting::Patterns(_), .. })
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

enum TextSplitter<'a> {
    InWindows(Splitter<'a>),
    ByRegex(&'a RegexSplitter),
}

pub struct TunedEncoder<'a> {
    model: &'a TunedModel,
    special_text: SpecialText,
    splitter: TextSplitter<'a>,
    batch: WindowEncoder<'a>,
    pub max_window: usize,
}

impl<'a> TunedEncoder<'a> {
    pub fn new(model: &'a TunedModel, special_text: SpecialText, dtype: Dtype, expected_bytes: u64) -> Self {
        let in_windows = |edges| TextSplitter::InWindows(Splitter::new(edges));
        let splitter = match &model.merges.alphabet {
            Alphabet::Characters(characters) => in_windows(Edges::Characters(characters)),
            Alphabet::Bytes { splitting, .. } => match splitting {
                Splitting::Known(rule) => in_windows(Edges::Rule(*rule)),
                Splitting::Patterns(splitter) | Splitting::DigitsFirst(splitter) => TextSplitter::ByRegex(splitter),
            },
        };
        Self {
            model,
            special_text,
            splitter,
            batch: WindowEncoder::new(&model.merges, dtype, expected_bytes),
            max_window: MAX_WINDOW_BYTES,
        }
    }

    /// Text that `continues` a document gets no prefix space.
    pub fn encode(&mut self, document: &str, continues: bool, ids: &mut Ids, task: &Task) -> Result<()> {
        let (model, mut is_first) = (self.model, true);
        model.parts(document, self.special_text, |part, _, _| {
            self.encode_part(part, model.adds_space(part, take(&mut is_first), continues), ids, task)
        })
    }

    /// As [`Self::encode`], giving `emit` each id and its offset in `document`.
    pub fn locate(
        &mut self,
        document: &str,
        continues: bool,
        vocabulary: &Vocabulary,
        task: &Task,
        mut emit: impl FnMut(u32, usize),
    ) -> Result<()> {
        let (model, mut ids, mut origins, mut is_first) = (self.model, Ids::new(Dtype::Uint32), None, true);
        let is_rewritten = model.nfc && nfc::normalized(document) != document;
        model.parts(document, self.special_text, |part, (start, original), offset| {
            if offset == 0 {
                origins = is_rewritten.then(|| OffsetMap::new(original));
            }
            let mut adds_space = model.adds_space(part, take(&mut is_first), continues);
            ids.clear();
            self.encode_part(part, adds_space, &mut ids, task)?;
            let (text, mut consumed) = (if let Part::Text(text) = part { text.as_bytes() } else { &[] }, 0);
            let kept_from = |at: usize| at + text.iter().skip(at).take_while(|&&byte| model.merges.drops(byte)).count();
            for id in ids.iter() {
                consumed = kept_from(consumed);
                emit(id, start + origins.as_mut().map_or(offset + consumed, |origins| origins.of(offset + consumed)));
                for &byte in vocabulary.bytes_of(id).unwrap_or_default().iter().skip(take(&mut adds_space).into()) {
                    consumed = kept_from(consumed);
                    let space = text.get(consumed..).filter(|_| byte == b' ').and_then(|rest| model.space_length(rest));
                    consumed += space.unwrap_or(1);
                }
            }
            Ok(())
        })
    }

    fn encode_part(&mut self, part: Part, adds_space: bool, ids: &mut Ids, task: &Task) -> Result<()> {
        match part {
            Part::Token(id) => ids.push(id),
            Part::Text(text) if adds_space => self.encode_text(&[" ", text].concat(), ids, task)?,
            Part::Text(text) => self.encode_text(text, ids, task)?,
        }
        Ok(())
    }

    fn encode_text(&mut self, mut text: &str, ids: &mut Ids, task: &Task) -> Result<()> {
        let splitter = match &mut self.splitter {
            TextSplitter::InWindows(splitter) => splitter,
            &mut TextSplitter::ByRegex(splitter) => return self.encode_by_regex(splitter, text, ids, task),
        };
        while !text.is_empty() {
            task.check_cancelled()?;
            let spans = splitter.leading_spans(text, self.max_window);
            let done = if let Some(last) = spans.last() {
                self.batch.encode(text, spans, ids);
                last.end as usize
            } else {
                let length = splitter.first_length(text);
                self.model.merges.merge_long(&text[..length], self.max_window, &mut self.batch.merger, ids, task)?;
                length
            };
            text = &text[done..];
        }
        Ok(())
    }

    fn encode_by_regex(&mut self, splitter: &RegexSplitter, text: &str, ids: &mut Ids, task: &Task) -> Result<()> {
        // The spans count from the start of their window.
        let (mut window, mut spans) = (0, Vec::new());
        splitter.split(text, &mut |piece| {
            if piece.end - window > self.max_window {
                task.check_cancelled()?;
                self.batch.encode(&text[window..], &spans, ids);
                spans.clear();
                window = piece.start;
            }
            if piece.len() > self.max_window {
                window = piece.end;
                return self.model.merges.merge_long(&text[piece], self.max_window, &mut self.batch.merger, ids, task);
            }
            spans.push(Span::new((piece.start - window) as u32, (piece.end - window) as u32));
            Ok(())
        })?;
        self.batch.encode(&text[window..], &spans, ids);
        Ok(())
    }
}
