//! A document's text as it went in, and the regular expressions that users match against it.

use std::ops::Range;

use regex::bytes::{Regex, RegexBuilder};

use base::{
    failure::{Failure, FailureCode, Result},
    model::Tokens,
    text::{Opt, text},
};
use tokenizer::Tokenizer;

use crate::Dataset;

/// Once compiled.
const MAX_PATTERN_BYTES: usize = 32 << 20;

/// The separator, and the token at a document's other end if the set has both BOS and EOS.
pub struct Marks([Option<u32>; 2]);

impl Marks {
    pub fn of(dataset: &Dataset) -> Self {
        Self([dataset.separator(), dataset.paired_token()])
    }

    /// The part of a document that is its text.
    pub fn body(&self, ids: Tokens) -> Range<usize> {
        let mut body = 0..ids.len();
        for &mark in self.0.iter().filter(|mark| mark.is_some()) {
            body.start += usize::from(!body.is_empty() && ids.get(body.start) == mark);
            body.end -= usize::from(!body.is_empty() && ids.get(body.end - 1) == mark);
        }
        body
    }

    pub fn strip<'a>(&self, ids: &'a [u32]) -> &'a [u32] {
        &ids[self.body(Tokens::Wide(ids))]
    }
}

/// Turns a document's ids into the text that went in.
pub struct Decoder<'a> {
    pub tokenizer: &'a Tokenizer,
    adds_space: bool,
}

impl<'a> Decoder<'a> {
    pub fn of(dataset: &'a Dataset) -> Option<Self> {
        dataset.tokenizer().map(|tokenizer| Self { tokenizer, adds_space: tokenizer.adds_space() })
    }

    /// `purpose` completes "The tokenizer is unknown, and it is needed ...".
    pub fn needed(dataset: &'a Dataset, purpose: &str) -> Result<Self> {
        Self::of(dataset).ok_or_else(|| {
            let message = format!("The tokenizer is unknown, and it is needed {purpose}.");
            Failure::new(FailureCode::BadTokenizer, message, text!("Name it with {}.", Opt::Tokenizer))
        })
    }

    /// An unknown id becomes U+FFFD.
    pub fn bytes(&self, ids: &[u32]) -> Vec<u8> {
        let mut bytes = self.tokenizer.vocabulary.concatenate(ids, "\u{FFFD}".as_bytes());
        if self.adds_space && bytes.starts_with(b" ") {
            bytes.remove(0);
        }
        bytes
    }

    pub fn text(&self, ids: &[u32]) -> String {
        String::from_utf8_lossy(&self.bytes(ids)).into()
    }
}

pub fn compile_pattern(pattern: &str, ignore_case: bool) -> Result<Regex> {
    RegexBuilder::new(pattern).case_insensitive(ignore_case).size_limit(MAX_PATTERN_BYTES).build().map_err(|error| {
        match error {
            regex::Error::CompiledTooBig(_) => Failure::new(
                FailureCode::OverLimit,
                "The regular expression is too large.",
                "Lower its counts of repeats, or write [a-z] for \\w, which stands for every script's letters.",
            ),
            error => {
                let report = error.to_string();
                let cause = report.rsplit("error: ").next().unwrap_or_default().trim();
                let hint = "Put a backslash before a sign that stands for itself. Look-around is not supported.";
                Failure::new(FailureCode::BadOption, format!("The regular expression is not valid: {cause}."), hint)
            }
        }
    })
}
