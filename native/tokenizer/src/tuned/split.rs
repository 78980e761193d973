//! Splits text into pre-tokens, a window at a time, with `bitcannon`'s SIMD versions of the usual splitting patterns.

use bitcannon::{
    Span,
    classify::{Atom, classify},
};

use super::{characters::Characters, regex_fallback, rule::Rule};

/// Small enough for a window's text, classes and spans to stay in the first-level cache.
const WINDOW: usize = 4096;
/// How many pre-tokens at the end of a window are discarded. A cut can change the last two (`'r|e`); one more is a
/// margin.
const DISCARDED_SPANS: usize = 3;

/// Where pre-tokens end.
#[derive(Clone, Copy)]
pub enum Edges<'a> {
    Rule(Rule),
    Characters(&'a Characters),
}

pub struct Splitter<'a> {
    edges: Edges<'a>,
    classes: Vec<u8>,
    bitmaps: Vec<u64>,
    spans: Vec<Span>,
}

impl<'a> Splitter<'a> {
    pub fn new(edges: Edges<'a>) -> Self {
        Self { edges, classes: Vec::new(), bitmaps: Vec::new(), spans: Vec::new() }
    }

    /// The first pre-tokens of `text`, exactly as splitting all of it would give them. Empty if `max_window` bytes are
    /// not enough to be sure of one. No pattern looks behind, so the rest of the text can be split on its own.
    pub fn leading_spans(&mut self, text: &str, max_window: usize) -> &[Span] {
        let mut window = WINDOW.min(max_window);
        while window <= max_window {
            let end = (window..text.len()).find(|&end| text.is_char_boundary(end)).unwrap_or(text.len());
            let count = self.split(&text[..end]);
            let certain = if end == text.len() { count } else { count.saturating_sub(DISCARDED_SPANS) };
            if certain > 0 {
                return &self.spans[..certain];
            }
            window *= 2;
        }
        &[]
    }

    /// The length of the first pre-token, for when [`Self::leading_spans`] returns none.
    pub fn first_length(&self, text: &str) -> usize {
        match self.edges {
            Edges::Rule(rule) => rule.first_length(text),
            Edges::Characters(characters) => characters.first_length(text),
        }
    }

    fn split(&mut self, text: &str) -> usize {
        let blocks = text.len().div_ceil(64);
        if self.classes.len() < text.len() {
            self.classes.resize(text.len(), 0);
            self.spans.resize(text.len(), Span::default());
            self.bitmaps.resize(4 * blocks, 0);
        }
        let rule = match self.edges {
            Edges::Characters(characters) => return characters.split(text.as_bytes(), &mut self.spans),
            Edges::Rule(rule) => rule,
        };
        if regex_fallback::is_needed_for(text) {
            let mut count = 0;
            rule.split_by_regex(text, &mut |piece| {
                self.spans[count] = Span::new(piece.start as u32, piece.end as u32);
                count += 1;
            });
            return count;
        }
        let (text, classes, spans) = (text.as_bytes(), &mut self.classes[..text.len()], &mut self.spans);
        let (starts, rest) = self.bitmaps.split_at_mut(blocks);
        let (flags, later) = rest.split_at_mut(blocks);
        classify(text, classes);
        match rule {
            Rule::Gpt2 => bitcannon::bitcannon_byte_level(text, classes, starts, flags, spans),
            Rule::Cl100k => bitcannon::bitcannon_cl100k(text, classes, starts, flags, spans),
            Rule::Qwen => bitcannon::bitcannon_qwen(text, classes, starts, flags, spans),
            Rule::Qwen35 => {
                let as_letter = |class: u8| if class == Atom::Mark as u8 { Atom::Letter as u8 } else { class };
                classes.iter_mut().for_each(|class| *class = as_letter(*class));
                bitcannon::bitcannon_qwen(text, classes, starts, flags, spans)
            }
            Rule::O200k => bitcannon::bitcannon_o200k(text, classes, starts, flags, later, spans),
            Rule::Tekken => bitcannon::bitcannon_tekken(text, classes, starts, flags, later, spans),
            Rule::Deepseek => bitcannon::bitcannon_deepseek(text, classes, starts, spans),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::{super::rule::RULES, *};

    fn assert_splits_like_regex(splitter: &mut Splitter, rule: Rule, text: &str) {
        let mut expected = Vec::new();
        rule.split_by_regex(text, &mut |piece| expected.push(piece.end));
        let spans = splitter.leading_spans(text, WINDOW).iter().map(|span| span.end as usize);
        assert_eq!(spans.collect::<Vec<_>>(), expected, "{rule:?} {text:?}");
        let ends = std::iter::successors(Some(0), |&at| (at < text.len()).then(|| at + rule.first_length(&text[at..])));
        assert_eq!(ends.skip(1).collect::<Vec<_>>(), expected, "first of {rule:?} {text:?}");
    }

    /// The libraries carry their own Unicode tables. Each character gets its own text, because one character that needs
    /// the regex fallback would send its neighbours there too.
    #[test]
    fn every_character_is_split_as_the_regex_splits_it() {
        // The planes in between are unassigned or private.
        let characters = ('\0'..'\u{40000}').chain('\u{E0000}'..'\u{F0100}');
        for rule in [Rule::Gpt2, Rule::Cl100k, Rule::Qwen35, Rule::O200k, Rule::Deepseek] {
            let mut splitter = Splitter::new(Edges::Rule(rule));
            for c in characters.clone() {
                assert_splits_like_regex(&mut splitter, rule, &format!("a{c}Aa1{c}!{c} A'{c}a。{c}・{c}"));
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 6000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_mix_of_classes_is_split_as_the_regex_splits_it(
            rule in prop::sample::select(&RULES[..]),
            text in "(([aAsż'1٣!/€ \t\r\n中あ・゛\u{3099}\u{301}\u{a0}\u{200d}\0]){1,4}|'[rRvl][el]| {2,70}){1,40}\u{3040}{0,2}あ?",
        ) {
            for text in [&text, &text.replace('\u{3040}', "")] {
                assert_splits_like_regex(&mut Splitter::new(Edges::Rule(rule)), rule, text);
            }
        }
    }
}
