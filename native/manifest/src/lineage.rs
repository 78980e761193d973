//! The parts of a manifest that say how a set was made out of others, or has grown.

use std::{collections::BTreeMap, ops::Range};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// How a set was cleaned out of another. The manifest's counts of records are still those of the job that tokenized it.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CleaningRecord {
    pub parent: Vec<String>,
    #[ts(type = "unknown")]
    pub options: serde_json::Value,
    pub documents_before: u64,
    pub tokens_before: u64,
    /// Documents, by reason.
    pub removed: BTreeMap<String, u64>,
    pub removed_tokens: BTreeMap<String, u64>,
}

/// The recipe of a mix, and what came of it. A set that is made from a mix keeps the record as it was.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct MixRecord {
    pub seed: u64,
    /// In train tokens. Null for the most that repeats nothing.
    pub budget: Option<u64>,
    pub sources: Vec<MixedSource>,
    /// The documents that are marked as repeats in the record of sources.
    pub repeats: u64,
    /// Train in up to 100 stretches of whole documents, each with the tokens of every source.
    pub stretches: Vec<Vec<u64>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct MixedSource {
    /// Unlike that of any other source of the mix.
    pub name: String,
    pub path: String,
    /// The share that was asked for.
    pub weight: f64,
    /// These three are about train.
    pub tokens: u64,
    pub documents: u64,
    pub epochs: f64,
    /// Validation holds the sources one after another, and no shard of it has two.
    pub val_tokens: u64,
    pub val_documents: u64,
    /// How many of the manifest's inputs are its own. They follow those of the source before it.
    pub inputs: usize,
}

impl MixRecord {
    /// Each source, with its range in the manifest's inputs.
    pub fn with_inputs(&self) -> impl Iterator<Item = (&MixedSource, Range<usize>)> {
        self.sources.iter().scan(0_usize, |end, source| {
            let start = std::mem::replace(end, end.saturating_add(source.inputs));
            Some((source, start..*end))
        })
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct RetokenizingRecord {
    pub parent: Vec<String>,
    /// The name of the parent's tokenizer.
    pub from: String,
    /// The documents that did not decode cleanly.
    pub undecodable: u64,
}

/// What one append added. The manifest's totals include it.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, TS)]
pub struct AppendRecord {
    pub inputs: usize,
    pub documents: u64,
    pub tokens: u64,
    pub shards: usize,
}
