//! Text into pre-tokens, a window at a time, with `bitcannon`'s SIMD forms of the usual splitting patterns.

use std::sync::OnceLock;

use bitcannon::{Span, classify::classify, regexes};
use regex::Regex;
use serde::{Deserialize, Serialize};
use tokenizers::utils::SysRegex;

use super::disputed;

/// Small enough for a window's text, classes and spans to stay in the first-level cache.
const WINDOW: usize = 4096;
/// Cutting the text can change the pre-token at the cut and the one before it (`'r|e`). One more is a margin.
const UNSETTLED: usize = 3;
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    Gpt2,
    Cl100k,
    Qwen,
    O200k,
}

impl Rule {
    pub fn of_pattern(pattern: &str) -> Option<Self> {
        [Self::Gpt2, Self::Cl100k, Self::Qwen, Self::O200k].into_iter().find(|rule| rule.pattern() == pattern)
    }

    pub fn pattern(self) -> String {
        match self {
            Self::Gpt2 => regexes::GPT2.into(),
            Self::Cl100k => regexes::CL100K.into(),
            Self::Qwen => regexes::CL100K.replace("{1,3}", ""),
            Self::O200k => regexes::O200K.into(),
        }
    }

    fn regex(self) -> &'static SysRegex {
        static COMPILED: [OnceLock<SysRegex>; 4] = [const { OnceLock::new() }; 4];
        COMPILED[self as usize].get_or_init(|| SysRegex::new(&self.pattern()).expect("the patterns are valid"))
    }

    /// The length of the first pre-token of `text`, by an automaton, which needs no memory however long that is.
    pub fn first_length(self, text: &str) -> usize {
        static COMPILED: [OnceLock<Regex>; 4] = [const { OnceLock::new() }; 4];
        let without_lookahead = || Regex::new(&format!("^(?:{})", self.pattern().replace(r"\s+(?!\S)|", "")));
        let regex = COMPILED[self as usize].get_or_init(|| without_lookahead().expect("the patterns are valid"));
        let found = regex.find(text).expect("the patterns match any character").as_str();
        // What the lookahead does: a run of spaces leaves its last one to the word after it.
        let is_line_end = self != Self::Gpt2 && found.ends_with(['\r', '\n']);
        let yields = found.len() < text.len() && !is_line_end && found.trim_start().is_empty();
        found.char_indices().next_back().map(|(last, _)| last).filter(|&last| yields && last > 0).unwrap_or(found.len())
    }
}

pub struct Splitter {
    rule: Rule,
    classes: Vec<u8>,
    bitmaps: Vec<u64>,
    spans: Vec<Span>,
}

impl Splitter {
    pub fn new(rule: Rule) -> Self {
        Self { rule, classes: Vec::new(), bitmaps: Vec::new(), spans: Vec::new() }
    }

    /// The first pre-tokens of `text`, exactly as splitting all of it would give them, or none if `longest_window`
    /// bytes do not settle one. No pattern looks behind, so the rest of the text can be split by itself.
    pub fn leading_spans(&mut self, text: &str, longest_window: usize) -> &[Span] {
        let mut window = WINDOW.min(longest_window);
        while window <= longest_window {
            let end = (window..text.len()).find(|&end| text.is_char_boundary(end)).unwrap_or(text.len());
            let count = self.split(&text[..end]);
            let settled = if end == text.len() { count } else { count.saturating_sub(UNSETTLED) };
            if settled > 0 {
                return &self.spans[..settled];
            }
            window *= 2;
        }
        &[]
    }

    fn split(&mut self, text: &str) -> usize {
        let blocks = text.len().div_ceil(64);
        if self.classes.len() < text.len() {
            self.classes.resize(text.len(), 0);
            self.spans.resize(text.len(), Span::default());
            self.bitmaps.resize(4 * blocks, 0);
        }
        if disputed::occurs_in(text) {
            let matches = self.rule.regex().find_iter(text).zip(&mut self.spans);
            return matches.map(|((start, end), span)| *span = Span::new(start as u32, end as u32)).count();
        }
        let (text, classes, spans) = (text.as_bytes(), &mut self.classes[..text.len()], &mut self.spans);
        let (starts, rest) = self.bitmaps.split_at_mut(blocks);
        let (flags, later) = rest.split_at_mut(blocks);
        classify(text, classes);
        match self.rule {
            Rule::Gpt2 => bitcannon::bitcannon_byte_level(text, classes, starts, flags, spans),
            Rule::Cl100k => bitcannon::bitcannon_cl100k(text, classes, starts, flags, spans),
            Rule::Qwen => bitcannon::bitcannon_qwen(text, classes, starts, flags, spans),
            Rule::O200k => bitcannon::bitcannon_o200k(text, classes, starts, flags, later, spans),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The two libraries carry their own Unicode tables. Each character has a text of its own, or one disputed
    /// character would send its neighbours to the regex too.
    #[test]
    fn every_character_is_split_as_the_regex_splits_it() {
        // The planes in between are unassigned or private.
        let characters = ('\0'..'\u{40000}').chain('\u{E0000}'..'\u{F0100}');
        for rule in [Rule::Gpt2, Rule::Cl100k, Rule::O200k] {
            let mut splitter = Splitter::new(rule);
            for c in characters.clone() {
                let text = format!("a{c}Aa1{c}!{c} A'{c}a");
                let spans = splitter.leading_spans(&text, WINDOW).iter().map(|span| span.end as usize);
                assert!(spans.eq(rule.regex().find_iter(&text).map(|(_, end)| end)), "{c:?} {:X}", u32::from(c));
                let ends = std::iter::successors(Some(0), |&at| {
                    (at < text.len()).then(|| at + rule.first_length(&text[at..]))
                });
                assert!(
                    ends.skip(1).eq(splitter.leading_spans(&text, WINDOW).iter().map(|span| span.end as usize)),
                    "{c:?}"
                );
            }
        }
    }
}
