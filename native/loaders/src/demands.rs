//! What a loader demands of its files. Validation reports all of it, and a replay refuses what would stop the loader.

use base::{
    model::{Dtype, Severity},
    text::{Opt, Text, text},
    wording::exact,
};
use dataset::{Dataset, Shard};
use formats::ShardFormat;

use crate::Sizes;

/// The shards that a loader would be given, and the sizes that it would read them with.
pub struct Candidate<'a> {
    pub dataset: &'a Dataset,
    pub shards: Vec<usize>,
    pub sizes: Sizes,
}

impl<'a> Candidate<'a> {
    pub fn all(&self) -> impl Iterator<Item = (usize, &'a Shard)> {
        self.shards.iter().map(|&index| (index, &self.dataset.shards[index]))
    }

    pub fn readable(&self) -> impl Iterator<Item = (usize, &'a Shard)> {
        self.all().filter(|(_, shard)| shard.tokens() > 0)
    }

    pub fn train(&self) -> impl Iterator<Item = &'a Shard> {
        self.readable().map(|(_, shard)| shard).filter(|shard| !shard.is_val())
    }

    /// The first shard that `fits` rejects.
    pub fn misfit(&self, fits: impl Fn(&Shard) -> bool) -> Option<usize> {
        self.readable().find(|(_, shard)| !fits(shard)).map(|(index, _)| index)
    }

    /// Whether a whole folder was opened, so that a shard which is not here is missing.
    pub fn is_whole(&self) -> bool {
        self.dataset.folders.iter().any(|folder| folder.whole)
    }

    /// An epoch whose micro-steps each use up `tokens`.
    pub fn epoch(&self, micro_steps: u64, tokens: u64) -> Epoch {
        let unused_tokens = self.train().map(Shard::tokens).sum::<u64>().saturating_sub(micro_steps * tokens);
        Epoch { micro_steps, unused_tokens }
    }
}

/// One pass over the train shards.
#[derive(Debug, Clone, Copy)]
pub struct Epoch {
    pub micro_steps: u64,
    pub unused_tokens: u64,
}

/// A demand that the data does not meet.
pub struct Unmet {
    pub severity: Severity,
    /// Whether the train loader cannot read the data, so that there is no order to replay.
    pub stops: bool,
    pub shard: Option<usize>,
    pub message: Text,
    pub hint: Text,
    /// The expected and the actual value.
    pub values: Option<(String, String)>,
}

impl Unmet {
    pub fn in_shard(&mut self, index: usize) -> &mut Self {
        self.shard = Some(index);
        self
    }

    pub fn values(&mut self, expected: impl ToString, actual: impl ToString) -> &mut Self {
        self.values = Some((expected.to_string(), actual.to_string()));
        self
    }

    pub fn at_least(&mut self, expected: u64, actual: u64) -> &mut Self {
        self.values(format!("at least {}", exact(expected)), exact(actual))
    }
}

/// What only a reading of the tokens can check.
#[derive(Default)]
pub enum TokenDemand {
    #[default]
    None,
    IdsBelow(u32),
    /// The trainer finds the ends of documents by the tokenizer's `eos_token`, whatever the index says.
    EndToken {
        /// For data with no separator.
        hint: &'static str,
        /// Whether the trainer replaces the pad token with id 0, and leaves it out of the loss.
        rewrites_pad: bool,
    },
    /// modded-nanogpt's packing of documents, which also decides its epoch.
    Packing,
}

#[derive(Default)]
pub struct Demands {
    pub unmet: Vec<Unmet>,
    pub epoch: Option<Epoch>,
    pub tokens: TokenDemand,
}

impl Demands {
    pub fn add(&mut self, severity: Severity, message: impl Into<Text>, hint: impl Into<Text>) -> &mut Unmet {
        let (message, hint, index) = (message.into(), hint.into(), self.unmet.len());
        self.unmet.push(Unmet { severity, stops: false, shard: None, message, hint, values: None });
        &mut self.unmet[index]
    }

    pub fn stop(&mut self, message: impl Into<Text>, hint: impl Into<Text>) -> &mut Unmet {
        let unmet = self.add(Severity::Error, message, hint);
        unmet.stops = true;
        unmet
    }

    pub(crate) fn narrow_llmc(&mut self, candidate: &Candidate, trainer: &str) {
        if let Some(index) = candidate.misfit(|shard| is_llmc(shard, Dtype::Uint16)) {
            let hint = "Write llm.c shards with a tokenizer of at most 65,536 ids, or use a trainer that reads these.";
            let unmet = self.stop(format!("{trainer} reads only 16-bit shards with magic 20240520."), hint);
            unmet.in_shard(index).values("magic 20240520", "another header");
        }
    }

    /// Only a warning, since the trainer may be pointed at validation shards elsewhere.
    pub(crate) fn validation_shard(&mut self, candidate: &Candidate, trainer: &str) {
        if candidate.is_whole() && !candidate.dataset.shards.iter().any(Shard::is_val) {
            let message = format!("{trainer} needs a validation shard, and there is none here.");
            self.add(Severity::Warning, message, text!("Tokenize with {} above 0.", Opt::ValEvery)).at_least(1, 0);
        }
    }
}

pub(crate) fn is_llmc(shard: &Shard, dtype: Dtype) -> bool {
    shard.layout.is_some_and(|it| (it.format, it.dtype) == (ShardFormat::Llmc, dtype))
}

/// Whether the file is nothing but ids.
pub(crate) fn is_bare(shard: &Shard) -> bool {
    shard.layout.is_some_and(|it| {
        matches!(it.format, ShardFormat::Raw | ShardFormat::Datatrove | ShardFormat::Olmo) && it.data_offset == 0
    })
}
