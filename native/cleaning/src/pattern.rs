//! Regular expressions over the text of documents.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use base::{failure::Result, task::Task};
use dataset::{
    Dataset,
    documents::{Decoder, compile_pattern},
};

use crate::Table;

/// An e-mail address, a private key, or a token of AWS, GitHub, GitLab, Slack, Hugging Face, OpenAI, Anthropic,
/// Stripe or Google. Each is compiled alone, so that it is found by its literal part.
static SENSITIVE: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [
        r"[A-Za-z0-9._%+-]+@[A-Za-z][A-Za-z0-9-]*(\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,24}\b",
        r"-----BEGIN [A-Z ]*PRIVATE KEY",
        r"(?x) \b ( (AKIA|ASIA)[0-9A-Z]{16}\b | gh[pousr]_[A-Za-z0-9]{36} | github_pat_\w{40} | glpat-[\w-]{20}
            | xox[abprs]-\d[\w-]{16} | hf_[A-Za-z0-9]{34}\b | sk-(proj|ant)-[\w-]{32} | sk-[A-Za-z0-9]{48}
            | sk_live_[A-Za-z0-9]{24} | AIza[\w-]{35} )",
    ]
    .map(|pattern| RegexBuilder::new(pattern).unicode(false).build().expect("the patterns are fixed"))
});

/// Each thread needs its own, or they would wait for one another's search caches.
pub fn sensitive_patterns() -> [Regex; 3] {
    SENSITIVE.clone()
}

/// Which documents hold a match of an expression.
pub struct Matches {
    pub pattern: String,
    bits: Vec<u64>,
}

impl Matches {
    /// For refusing an expression before any long work.
    pub fn check(dataset: &Dataset, pattern: &str) -> Result<()> {
        compile_pattern(pattern, false).and_then(|_| decoder(dataset)).map(drop)
    }

    pub fn find(dataset: &Dataset, table: &Table, pattern: &str, task: &Task) -> Result<Self> {
        let (regex, decoder) = (compile_pattern(pattern, false)?, decoder(dataset)?);
        let mut bits = vec![0; table.count().div_ceil(64) as usize];
        let work = |batch: &[(u32, &[u32])]| -> Vec<u32> {
            batch.iter().filter(|(_, ids)| regex.is_match(&decoder.bytes(ids))).map(|&(number, _)| number).collect()
        };
        table.documents.read_all(dataset, task, work, |found| {
            found.into_iter().for_each(|number| bits[number as usize / 64] |= 1 << (number % 64));
            Ok(())
        })?;
        Ok(Self { pattern: pattern.into(), bits })
    }

    pub fn has(&self, document: u32) -> bool {
        self.bits[document as usize / 64] & 1 << (document % 64) != 0
    }
}

fn decoder(dataset: &Dataset) -> Result<Decoder<'_>> {
    Decoder::needed(dataset, "to match an expression against the text")
}
