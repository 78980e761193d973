//! Identifies a tokenizer by how many pairs of adjacent ids survive decoding and re-encoding. On web text, 99.9%
//! survive with the right tokenizer and at most 89% with a wrong one.

use std::fmt;

use rustc_hash::FxHashSet;

use base::{
    model::{Dtype, SpecialText},
    task::Task,
    wording::{counted, percent},
};
use tokenizer::{Ids, Tokenizer};

#[derive(Debug, Clone, Copy, Default)]
pub struct Agreement {
    /// Distinct pairs, so that a run of one id weighs no more than a word.
    pub pairs: u64,
    pub preserved: u64,
}

impl Agreement {
    /// Special and unknown ids split a sample into runs, and are not counted. Another check reports unknown ids.
    pub fn measure(tokenizer: &Tokenizer, samples: &[Vec<u32>]) -> Self {
        let vocabulary = &tokenizer.vocabulary;
        let (mut stored, mut encoded) = (FxHashSet::default(), FxHashSet::default());
        let (mut encoder, mut reencoded) =
            (tokenizer.encoder(SpecialText::Plain, Dtype::Uint32, 0), Ids::new(Dtype::Uint32));
        let runs =
            samples.iter().flat_map(|sample| sample.split(|&id| vocabulary.is_special(id) || !vocabulary.has(id)));
        for run in runs.filter(|run| run.len() > 1) {
            let bytes: Vec<u8> = run.iter().filter_map(|&id| vocabulary.bytes_of(id)).flatten().copied().collect();
            reencoded.clear();
            // If encoding fails, the run's pairs count as changed.
            let _ = encoder.encode(&String::from_utf8_lossy(&bytes), &mut reencoded, &Task::default());
            stored.extend(run.windows(2).map(|pair| (pair[0], pair[1])));
            encoded.extend(reencoded.to_vec().windows(2).map(|pair| (pair[0], pair[1])));
        }
        Self { pairs: stored.len() as u64, preserved: stored.intersection(&encoded).count() as u64 }
    }

    pub fn share(&self) -> f64 {
        self.preserved as f64 / self.pairs.max(1) as f64
    }
}

impl fmt::Display for Agreement {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "re-encoding a sample changes {} of its {}",
            percent(1.0 - self.share()),
            counted(self.pairs, "token pair")
        )
    }
}
