//! Added tokens, which are cut out of the text before it is split.

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use serde::Deserialize;

use base::{failure::Result, model::SpecialText};

#[derive(Deserialize)]
pub struct AddedToken {
    pub id: u32,
    pub content: String,
    pub special: bool,
    pub normalized: bool,
    pub single_word: bool,
    lstrip: bool,
    rstrip: bool,
}

impl AddedToken {
    pub fn special(id: u32, text: &str) -> Self {
        Self {
            id,
            content: text.into(),
            special: true,
            normalized: false,
            single_word: false,
            lstrip: false,
            rstrip: false,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Part<'a> {
    Text(&'a str),
    Token(u32),
}

pub struct AddedTokens {
    tokens: Vec<AddedToken>,
    finder: AhoCorasick,
    all_special: bool,
}

impl AddedTokens {
    pub fn new(tokens: Vec<AddedToken>) -> Option<Self> {
        let finder = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .kind((tokens.len() <= 100).then_some(AhoCorasickKind::DFA))
            .build(tokens.iter().map(|token| &token.content))
            .ok()?;
        Some(Self { all_special: tokens.iter().all(|token| token.special), tokens, finder })
    }

    /// Gives `each` the parts of `text` in order, with their offsets.
    pub fn split(
        &self,
        text: &str,
        special_text: SpecialText,
        mut each: impl FnMut(Part, usize) -> Result<()>,
    ) -> Result<()> {
        let plain = special_text == SpecialText::Plain;
        if self.tokens.is_empty() || (plain && self.all_special) {
            return each(Part::Text(text), 0);
        }
        let mut done = 0;
        for found in self.finder.find_iter(text) {
            let token = &self.tokens[found.pattern()];
            // Special tokens are still matched, because in `tokenizers` a match hides any added token that overlaps it.
            if plain && token.special {
                continue;
            }
            let start = if token.lstrip { text[..found.start()].trim_end().len() } else { found.start() };
            if done < start {
                each(Part::Text(&text[done..start]), done)?;
            }
            each(Part::Token(token.id), start.max(done.min(found.start())))?;
            done = if token.rstrip { text.len() - text[found.end()..].trim_start().len() } else { found.end() };
        }
        each(Part::Text(&text[done..]), done)
    }
}
