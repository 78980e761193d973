//! The widely used tokenizers that a dataset's ids look like.

use serde::Serialize;
use ts_rs::TS;

use base::{failure::Result, model::Tokens};
use tokenizer::facts::{self, Distortion, Facts, Match};

use crate::Dataset;

const SAMPLES: u64 = 8;
const SAMPLE_TOKENS: u64 = 4096;
/// No published vocabulary has an id as high as this. The largest, XLM-V's, has 901,629.
pub const MAX_PLAUSIBLE_IDS: u32 = 1 << 20;

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TokenizerCandidate {
    /// The name that loads it, which may download it.
    pub name: String,
    /// What it is known as, such as "Llama 3".
    pub title: String,
    pub vocab_size: u32,
    pub evidence: String,
}

pub struct Recognition {
    matches: Vec<Match>,
    /// Of the sample, apart from ids that no vocabulary has.
    highest: u32,
}

impl Recognition {
    pub fn best(&self) -> Option<&Match> {
        self.matches.first()
    }

    /// The one with the most ids.
    pub fn largest(&self) -> Option<&'static Facts> {
        self.matches.iter().filter(|it| it.distortion.is_none()).map(|it| it.facts).max_by_key(|facts| facts.size)
    }

    /// Those that have every id of the sample and `highest` too, best first. No tokenizer reads byte-swapped ids.
    pub fn candidates(&self, highest: u32) -> Vec<TokenizerCandidate> {
        let fits = |it: &&Match| {
            it.facts.size > highest.max(self.highest) && !matches!(it.distortion, Some(Distortion::ByteSwapped { .. }))
        };
        let describe = |it: &Match| TokenizerCandidate {
            name: it.facts.name.clone(),
            title: it.facts.title.clone(),
            vocab_size: it.facts.size,
            evidence: it.evidence(),
        };
        self.matches.iter().filter(fits).map(describe).collect()
    }
}

impl Dataset {
    /// Reads samples the first time.
    pub fn recognition(&self) -> Result<&Recognition> {
        if let Some(known) = self.recognition.get() {
            return Ok(known);
        }
        let ids = self.samples(SAMPLES, SAMPLE_TOKENS)?.concat();
        // This also restores the ids that overflowed a signed 16-bit type.
        let narrow: Vec<_> = ids.iter().map(|&id| id as u16).collect();
        let is_narrow = self.main_layout().is_some_and(|layout| layout.dtype.width() == 2);
        let matches = facts::recognize(if is_narrow { Tokens::Narrow(&narrow) } else { Tokens::Wide(&ids) });
        let highest = ids.into_iter().filter(|&id| id < MAX_PLAUSIBLE_IDS).max().unwrap_or(0);
        Ok(self.recognition.get_or_init(|| Recognition { matches, highest }))
    }
}
