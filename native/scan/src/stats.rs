//! The totals of a scan.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::model::Dtype;
use dataset::Dataset;
use formats::ShardFormat;
use tokenizer::Vocabulary;

use crate::{Counts, Scan};

pub const DEFAULT_TOP_TOKENS: usize = 100;

#[derive(Debug, Serialize, TS)]
pub struct TokenCount {
    pub id: i64,
    pub count: u64,
    /// Null when the tokenizer lacks the id, or none is known.
    pub text: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ShardStats {
    /// Those of its index, or else its separators, since a document may run on into the next shard.
    pub documents: Option<u64>,
    pub entropy_bits: f64,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    /// Whether these figures cover only a part of the data: a scan under way, or a sample.
    pub partial: bool,
    pub from_cache: bool,
    pub format: Option<ShardFormat>,
    pub dtype: Option<Dtype>,
    /// Those that were read.
    pub tokens: u64,
    /// Null with neither an index nor a separator.
    pub documents: Option<u64>,
    /// Those that count in the loss. Null if the data has no mask.
    pub trained_tokens: Option<u64>,
    pub distinct_tokens: u64,
    pub entropy_bits: f64,
    /// Of the decoded text, with special tokens and unknown ids left out of both sides.
    pub bytes_per_token: Option<f64>,
    /// The share of the tokenizer's ids that occur.
    pub vocabulary_use: Option<f64>,
    pub top_tokens: Vec<TokenCount>,
    /// Null for a shard that has not been read.
    pub shards: Vec<Option<ShardStats>>,
}

impl Scan {
    pub fn stats(&self, dataset: &Dataset, top: usize) -> Stats {
        let layout = dataset.main_layout();
        let vocabulary = dataset.tokenizer().map(|tokenizer| &tokenizer.vocabulary);
        let named = |(id, count)| TokenCount {
            id: dataset.value_of(id),
            count,
            text: vocabulary.and_then(|vocabulary| vocabulary.label(id)),
        };
        Stats {
            partial: !self.complete,
            from_cache: self.from_cache,
            format: layout.map(|layout| layout.format),
            dtype: layout.map(|layout| layout.dtype),
            tokens: self.counts.tokens,
            documents: dataset.boundaries().map(|_| self.documents),
            trained_tokens: self.untrained.map(|untrained| self.counts.tokens - untrained),
            distinct_tokens: self.counts.ids.len() as u64,
            entropy_bits: self.counts.entropy_bits(),
            bytes_per_token: vocabulary.and_then(|vocabulary| bytes_per_token(&self.counts, vocabulary)),
            vocabulary_use: vocabulary.map(|vocabulary| {
                let used = self.counts.ids.iter().filter(|&&(id, _)| vocabulary.has(id)).count();
                used as f64 / f64::from(vocabulary.size().max(1))
            }),
            top_tokens: self.counts.top(top).into_iter().map(named).collect(),
            shards: self.shards.clone(),
        }
    }
}

fn bytes_per_token(counts: &Counts, vocabulary: &Vocabulary) -> Option<f64> {
    let ordinary = counts.ids.iter().filter(|&&(id, _)| !vocabulary.is_special(id));
    let sized = ordinary.filter_map(|&(id, count)| Some((vocabulary.bytes_of(id)?.len() as u64 * count, count)));
    let (bytes, tokens) = sized.fold((0, 0), |sum, next| (sum.0 + next.0, sum.1 + next.1));
    (tokens > 0).then(|| bytes as f64 / tokens as f64)
}
