//! The totals of a scan.

use serde::Serialize;
use ts_rs::TS;

use super::Scan;
use crate::{
    dataset::Dataset,
    formats::{Dtype, ShardFormat},
};

#[derive(Debug, Serialize, TS)]
pub struct TokenCount {
    pub id: u32,
    pub count: u64,
    /// Null when the tokenizer lacks the id, or none is known.
    pub text: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ShardStats {
    /// Its separators, since a document may run on into the next shard.
    pub documents: Option<u64>,
    pub entropy_bits: f64,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    pub format: Option<ShardFormat>,
    pub dtype: Option<Dtype>,
    pub tokens: u64,
    /// Null when no separator is known.
    pub documents: Option<u64>,
    pub distinct_tokens: u64,
    pub entropy_bits: f64,
    pub top_tokens: Vec<TokenCount>,
    pub shards: Vec<ShardStats>,
}

impl Scan {
    pub fn stats(&self, dataset: &Dataset, top: usize) -> Stats {
        let layout = dataset.usual_layout();
        let label = |id| dataset.tokenizer()?.vocabulary.label(id);
        Stats {
            format: layout.map(|layout| layout.format),
            dtype: layout.map(|layout| layout.dtype),
            tokens: self.counts.tokens,
            documents: dataset.separator().map(|_| self.documents),
            distinct_tokens: self.counts.ids.len() as u64,
            entropy_bits: self.counts.entropy_bits(),
            top_tokens: self
                .counts
                .top(top)
                .into_iter()
                .map(|(id, count)| TokenCount { id, count, text: label(id) })
                .collect(),
            shards: self.shards.clone(),
        }
    }
}
