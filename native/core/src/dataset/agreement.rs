//! How many adjacent ids come back when samples are decoded and encoded again, which identifies a tokenizer. On web
//! text 99.9% do under the right one, and 89% at most under a wrong one.

use std::fmt;

use rustc_hash::FxHashSet;

use crate::{
    formats::Dtype,
    task::Task,
    tokenizer::{Ids, SpecialText, Tokenizer},
    wording::{counted, percent},
};

#[derive(Debug, Clone, Copy, Default)]
pub struct Agreement {
    /// Distinct pairs, so that a run of one id weighs no more than a word.
    pub pairs: u64,
    pub returned: u64,
}

impl Agreement {
    /// Special and unknown ids only end a run. Whether the latter belong there is another question.
    pub fn measure(tokenizer: &Tokenizer, samples: &[Vec<u32>]) -> Self {
        let vocabulary = &tokenizer.vocabulary;
        let (mut stored, mut encoded) = (FxHashSet::default(), FxHashSet::default());
        let (mut encoder, mut again) =
            (tokenizer.encoder(SpecialText::Plain, Dtype::Uint32, 0), Ids::new(Dtype::Uint32));
        let runs =
            samples.iter().flat_map(|sample| sample.split(|&id| vocabulary.is_special(id) || !vocabulary.has(id)));
        for run in runs.filter(|run| run.len() > 1) {
            let bytes: Vec<u8> = run.iter().filter_map(|&id| vocabulary.bytes_of(id)).flatten().copied().collect();
            again.clear();
            // Text that cannot be encoded simply does not come back.
            let _ = encoder.encode(&String::from_utf8_lossy(&bytes), &mut again, &Task::default());
            stored.extend(run.windows(2).map(|pair| (pair[0], pair[1])));
            encoded.extend(again.to_vec().windows(2).map(|pair| (pair[0], pair[1])));
        }
        Self { pairs: stored.len() as u64, returned: stored.intersection(&encoded).count() as u64 }
    }

    pub fn share(&self) -> f64 {
        self.returned as f64 / self.pairs.max(1) as f64
    }
}

impl fmt::Display for Agreement {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} of {} came back", percent(self.share()), counted(self.pairs, "sampled id pair"))
    }
}
