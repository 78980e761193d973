//! Text into pre-tokens, a window at a time, with `bitcannon`'s SIMD forms of the usual splitting patterns.

use bitcannon::{Span, classify::classify, regexes};

use crate::failure::{Failure, FailureCode, Result};

/// Small enough for a window's text, classes and spans to stay in the first-level cache.
const WINDOW: usize = 4096;
/// Cutting the text can change the pre-token at the cut and the one before it (`'r|e`). One more is a margin.
const UNSETTLED: usize = 3;
/// Bounds the scratch memory, which is some 30 times the longest pre-token.
const LONGEST_WINDOW: usize = 256 << 20;

#[derive(Clone, Copy)]
pub enum Rule {
    Gpt2,
    Cl100k,
    Qwen,
    O200k,
}

impl Rule {
    pub fn of_pattern(pattern: &str) -> Option<Self> {
        match pattern {
            regexes::GPT2 => Some(Self::Gpt2),
            regexes::CL100K => Some(Self::Cl100k),
            regexes::O200K => Some(Self::O200k),
            _ => (pattern == regexes::CL100K.replace("{1,3}", "")).then_some(Self::Qwen),
        }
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

    /// The first pre-tokens of `text`, at least one, exactly as splitting all of it would give them. No pattern
    /// looks behind, so the rest of the text can be split by itself.
    pub fn leading_spans(&mut self, text: &str) -> Result<&[Span]> {
        let mut window = WINDOW;
        while window <= LONGEST_WINDOW {
            let end = (window..text.len()).find(|&end| text.is_char_boundary(end)).unwrap_or(text.len());
            let count = self.split(&text.as_bytes()[..end]);
            let settled = if end == text.len() { count } else { count.saturating_sub(UNSETTLED) };
            if settled > 0 {
                return Ok(&self.spans[..settled]);
            }
            window *= 2;
        }
        let message = format!("a document runs for over {} MiB without a word break.", LONGEST_WINDOW >> 20);
        Err(Failure::new(FailureCode::OverLimit, message, "This is probably not text. Leave the file out."))
    }

    fn split(&mut self, text: &[u8]) -> usize {
        let blocks = text.len().div_ceil(64);
        if self.classes.len() < text.len() {
            self.classes.resize(text.len(), 0);
            self.spans.resize(text.len(), Span::default());
            self.bitmaps.resize(4 * blocks, 0);
        }
        let (classes, spans) = (&mut self.classes[..text.len()], &mut self.spans);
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
