//! Mixes sets by weight. A `recipe` is worked out from headers alone, a `schedule` says which document comes next, and
//! the `job` fetches them in that order.

mod fetch;
mod job;
mod preview;
mod recipe;
mod schedule;
mod token_files;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::failure::Result;
use write::{OutputFormat, derived};

pub use job::{MixReport, dry_run, mix};
pub use preview::{MixPreview, preview};

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct MixOptions {
    /// Each is one source.
    pub sets: Vec<PathBuf>,
    /// Shares of tokens, on any scale. Null goes by the sources' sizes.
    pub weights: Option<Vec<f64>>,
    /// The budget for train. Null for the most that repeats nothing.
    pub tokens: Option<u64>,
    pub seed: u64,
    pub out: PathBuf,
    pub name: String,
    /// Null for the first source's.
    pub format: Option<OutputFormat>,
    pub shard_tokens: u64,
    /// These two are for all sources. Null for each one's own.
    pub tokenizer: Option<String>,
    pub separator: Option<String>,
    pub overwrite: bool,
    pub resume: bool,
    pub threads: Option<usize>,
}

#[derive(Debug, Serialize, TS)]
pub struct UnfinishedMix {
    /// What finishes it, with `resume` set.
    pub options: MixOptions,
    pub shards: usize,
    pub tokens: u64,
}

pub fn unfinished(folder: &Path) -> Result<Option<UnfinishedMix>> {
    Ok(derived::unfinished(folder, derived::MIX)?.map(|(options, shards, tokens)| UnfinishedMix {
        options: MixOptions { out: folder.into(), overwrite: false, resume: true, threads: None, ..options },
        shards,
        tokens,
    }))
}
