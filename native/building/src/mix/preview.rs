//! What a mix would take from each source, from headers alone. On a problem, it still shows what it can.

use serde::Serialize;
use ts_rs::TS;

use base::{
    failure::{Failure, Result},
    model::Split,
    task::Task,
    text::Text,
};
use dataset::LoadTokenizer;
use formats::ShardFormat;
use storage::walk;
use write::OutputFormat;

use super::{
    MixOptions, UnfinishedMix,
    recipe::{self, MixPlan, Source},
};

#[derive(Debug, Serialize, TS)]
pub struct SourceShard {
    pub path: String,
    pub split: Split,
    pub tokens: u64,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SourcePreview {
    pub name: String,
    pub path: String,
    pub format: Option<ShardFormat>,
    pub tokenizer: Option<String>,
    pub train_tokens: u64,
    pub val_tokens: u64,
    /// These three are 0 if the weights cannot be used.
    pub share: f64,
    pub tokens: u64,
    pub epochs: f64,
    /// For the line of a trainer that blends by itself.
    pub shards: Vec<SourceShard>,
}

#[derive(Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct MixPreview {
    /// Empty if one cannot be opened.
    pub sources: Vec<SourcePreview>,
    /// Of train.
    pub tokens: u64,
    pub format: Option<OutputFormat>,
    pub output_bytes: u64,
    pub warnings: Vec<Text>,
    /// Whether `out` holds output that only `overwrite` would replace.
    pub output_exists: bool,
    pub unfinished: Option<UnfinishedMix>,
    /// What would stop the job.
    pub problem: Option<Failure>,
}

pub fn preview(options: &MixOptions, load: LoadTokenizer, task: &Task) -> Result<MixPreview> {
    let mut preview = MixPreview::default();
    preview.problem = preview.fill(options, load, task).err();
    task.check_cancelled().map(|()| preview)
}

impl MixPreview {
    fn fill(&mut self, options: &MixOptions, load: LoadTokenizer, task: &Task) -> Result<()> {
        self.unfinished = walk::absolute(&options.out).and_then(|out| super::unfinished(&out)).ok().flatten();
        let sources = recipe::open_sources(options, load, task)?;
        let shares = recipe::shares(options, &sources);
        self.tokens = shares.as_ref().map_or(0, |shares| recipe::total(options, &sources, shares));
        let shares = shares.unwrap_or_else(|_| vec![0.0; sources.len()]);
        self.sources = sources.iter().zip(shares).map(|(source, share)| describe(source, share, self.tokens)).collect();
        let plan = MixPlan::new(options, &sources, load)?;
        (self.format, self.output_bytes) = (Some(plan.output.format), plan.output_bytes);
        self.output_exists = plan.output.ensure_no_output(&options.out).is_err();
        self.warnings = plan.warnings.clone();
        self.warnings
            .extend(plan.ensure_room(options).err().filter(|_| self.unfinished.is_none()).map(|it| it.message));
        Ok(())
    }
}

fn describe(Source { name, path, dataset, train_tokens }: &Source, share: f64, total: u64) -> SourcePreview {
    let shards = dataset.shards.iter().filter(|shard| shard.tokens() > 0).map(|shard| SourceShard {
        path: shard.path.display().to_string(),
        split: if shard.is_val() { Split::Val } else { Split::Train },
        tokens: shard.tokens(),
    });
    let tokens = (total as f64 * share).round() as u64;
    SourcePreview {
        name: name.clone(),
        path: path.clone(),
        format: dataset.main_layout().map(|layout| layout.format),
        tokenizer: dataset.tokenizer().map(|tokenizer| tokenizer.name.clone()),
        train_tokens: *train_tokens,
        val_tokens: dataset.tokens - train_tokens,
        share,
        tokens,
        epochs: tokens as f64 / (*train_tokens).max(1) as f64,
        shards: shards.collect(),
    }
}
