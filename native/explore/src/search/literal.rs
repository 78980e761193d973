//! Finds every place of a text, in either Unicode form and however it was split into tokens.

use std::ops::Range;

use regex::bytes::RegexBuilder;
use unicode_normalization_alignments::UnicodeNormalization;

use base::{
    failure::{Failure, FailureCode, Result},
    model::Tokens,
};
use tokenizer::Vocabulary;

use super::{
    anchor::Anchor,
    matching::{Match, TextMatcher, bytes_of},
};

const MAX_TEXT_BYTES: usize = 4096;
/// With candidates closer than this on average, decoding everything is faster.
const MIN_CANDIDATE_GAP: usize = 24;

fn composed(text: &str) -> String {
    text.nfc().map(|(character, _)| character).collect()
}

fn decomposed(text: &str) -> String {
    text.nfd().map(|(character, _)| character).collect()
}

/// Matches the text as it was typed, or with each character composed ("é") or decomposed ("e" and an accent).
fn either_form(text: &str) -> String {
    let character = |whole: String| match decomposed(&whole) {
        parts if parts == whole => regex::escape(&whole),
        parts => format!("(?:{}|{})", regex::escape(&whole), regex::escape(&parts)),
    };
    let pattern: String = composed(text).chars().map(String::from).map(character).collect();
    if composed(text) == text { pattern } else { format!("{}|{pattern}", regex::escape(text)) }
}

/// The longest part of a text that has the same bytes in every match, but for the case of ASCII letters.
fn fixed_run(text: &str, ignore_case: bool) -> &str {
    let varies = |character: char| {
        let is_caseless = character.to_lowercase().eq([character]) && character.to_uppercase().eq([character]);
        // The Kelvin sign is another case of k, and the long s of s.
        let has_ascii_cases = character.is_ascii() && !"kKsS".contains(character);
        let whole = String::from(character);
        decomposed(&whole) != whole || (ignore_case && !is_caseless && !has_ascii_cases)
    };
    text.split(varies).max_by_key(|run| run.len()).filter(|_| composed(text) == text).unwrap_or_default()
}

#[derive(Clone)]
pub struct LiteralMatcher<'a> {
    vocabulary: &'a Vocabulary,
    matcher: TextMatcher<'a>,
    anchor: Option<Anchor>,
    /// The most bytes, and so the most tokens, that a match can cover.
    pub reach: u64,
    candidates: Vec<usize>,
}

impl<'a> LiteralMatcher<'a> {
    pub fn new(vocabulary: &'a Vocabulary, text: &str, ignore_case: bool) -> Result<Self> {
        if text.len() > MAX_TEXT_BYTES {
            let message = format!("The text to find is over {MAX_TEXT_BYTES} bytes.");
            return Err(Failure::new(FailureCode::OverLimit, message, "Search for a part of it."));
        }
        let pattern = RegexBuilder::new(&either_form(text)).case_insensitive(ignore_case).build();
        let run = fixed_run(text, ignore_case);
        Ok(Self {
            vocabulary,
            matcher: TextMatcher::new(vocabulary, pattern.map_err(Failure::internal)?),
            anchor: Anchor::new(vocabulary, run.as_bytes(), ignore_case),
            // Another case of a letter may have more bytes.
            reach: if run == text { text.len() } else { 4 * decomposed(text).chars().count() } as u64,
            candidates: Vec::new(),
        })
    }

    /// How many of the ids at some neighbouring indexes a match can reach into.
    fn reached(&self, ids: Tokens, indexes: impl Iterator<Item = usize>) -> usize {
        let mut bytes = 0;
        let is_reached = |&id: &u32| {
            let before = bytes;
            bytes += bytes_of(self.vocabulary, id).len() as u64;
            before + 1 < self.reach
        };
        indexes.map_while(|index| ids.get(index)).take_while(is_reached).count()
    }

    /// Ranges of `ids`, apart and in order. Every match lies in one.
    fn stretches(&mut self, ids: Tokens) -> Vec<Range<usize>> {
        let mut stretches = Vec::<Range<usize>>::new();
        self.candidates.clear();
        self.anchor.iter_mut().for_each(|anchor| anchor.find(ids, &mut self.candidates));
        if self.anchor.is_none() || self.candidates.len() * MIN_CANDIDATE_GAP.max(self.reach as usize / 2) > ids.len() {
            stretches.push(0..ids.len());
            return stretches;
        }
        for &at in &self.candidates {
            let (start, end) = (at - self.reached(ids, (0..at).rev()), at + 1 + self.reached(ids, at + 1..));
            match stretches.last_mut().filter(|last| start < last.end) {
                Some(last) => last.end = end,
                None => stretches.push(start..end),
            }
        }
        stretches
    }

    /// Visits every match that starts in the first `own` of `ids`, overlapping ones too.
    pub fn find(&mut self, ids: Tokens, own: usize, mut visit: impl FnMut(Match)) {
        for Range { start, end } in self.stretches(ids).into_iter().take_while(|stretch| stretch.start < own) {
            let (own, reach) = (own.min(end) - start, self.reach as usize);
            self.matcher.find_overlapping(ids.slice(start..end), own, reach, |hit| visit(hit.after(start as u64)));
        }
    }
}
