//! What each trainer's loader demands of its data. Each file names the revision of the loader that it follows.

mod llmc;
mod megatron;
mod modded_nanogpt;
mod nanogpt;
mod nanotron;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode},
    model::Dtype,
    text::Text,
};
use dataset::{Dataset, Shard};
use formats::ShardFormat;

use super::{prelude::*, width::WRONG_WIDTH};

pub const CHECK: Check = Check { codes: &[UNFIT_FOR_TRAINER], thresholds: &[], start };

pub const UNFIT_FOR_TRAINER: Code = Code(&CodeInfo {
    name: "unfit-for-trainer",
    severity: Severity::Error,
    title: "Trainer compatibility",
    when: "The loader of the chosen trainer would refuse the data or fail on it.",
    hint: || "Write the shards again as the trainer needs them.".into(),
    explained_by: &[WRONG_WIDTH],
    needs_tokens: true,
});

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Trainer {
    Llmc,
    ModdedNanogpt,
    Nanogpt,
    Megatron,
    Nanotron,
}

/// What is left out is the trainer's own default.
#[derive(Debug, Clone, Copy, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TrainerOptions {
    pub name: Trainer,
    pub micro_batch: Option<u32>,
    pub seq_len: Option<u32>,
    pub world_size: Option<u32>,
}

#[derive(Debug, Clone, Copy, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TrainerReport {
    pub name: Trainer,
    pub micro_batch: u64,
    pub seq_len: u64,
    pub world_size: u64,
    /// Micro-batches for each process in one pass over train. Null when samples cannot tell.
    pub steps_per_epoch: Option<u64>,
    /// Of train.
    pub unused_tokens: Option<u64>,
}

impl TrainerReport {
    fn tokens_per_step(&self) -> u64 {
        self.micro_batch * self.seq_len * self.world_size
    }

    fn with_steps(self, dataset: &Dataset, steps: u64) -> Self {
        let unused = train_shards(dataset).map(Shard::tokens).sum::<u64>() - steps * self.tokens_per_step();
        Self { steps_per_epoch: Some(steps), unused_tokens: Some(unused), ..self }
    }
}

/// Far above any real step size, and low enough that no product overflows.
const MAX_TOKENS_PER_STEP: u128 = 1 << 40;

fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let Some(options) =
        report.require(context.trainer, &[UNFIT_FOR_TRAINER], text!("No trainer was named with {}.", Opt::Trainer))
    else {
        return Ok(None);
    };
    type Start = for<'a> fn(&'a Context<'a>, TrainerReport, &mut Report) -> Result<Option<Started<'a>>>;
    let (defaults, start): (_, Start) = match options.name {
        Trainer::Llmc => ([4, 1024, 1], llmc::start),
        Trainer::ModdedNanogpt => ([8, 2048, 8], modded_nanogpt::start),
        Trainer::Nanogpt => ([12, 1024, 1], nanogpt::start),
        // These two have no defaults of their own.
        Trainer::Megatron => ([1, 2048, 1], megatron::start),
        Trainer::Nanotron => ([1, 2048, 1], nanotron::start),
    };
    let asked = [options.micro_batch, options.seq_len, options.world_size];
    let [micro_batch, seq_len, world_size] = [0, 1, 2].map(|index| u64::from(asked[index].unwrap_or(defaults[index])));
    if !(1..=MAX_TOKENS_PER_STEP).contains(&[micro_batch, seq_len, world_size].map(u128::from).iter().product()) {
        let message = format!("No trainer takes steps of {micro_batch} x {seq_len} x {world_size} tokens.");
        return Err(Failure::new(
            FailureCode::BadOption,
            message,
            text!("Check {}, {} and {}.", Opt::MicroBatch, Opt::SeqLen, Opt::WorldSize),
        ));
    }
    let plan = TrainerReport {
        name: options.name,
        micro_batch,
        seq_len,
        world_size,
        steps_per_epoch: None,
        unused_tokens: None,
    };
    start(context, plan, report)
}

fn readable(dataset: &Dataset) -> impl Iterator<Item = (usize, &Shard)> {
    dataset.shards.iter().enumerate().filter(|(_, shard)| shard.tokens() > 0)
}

fn train_shards(dataset: &Dataset) -> impl Iterator<Item = &Shard> {
    readable(dataset).map(|(_, shard)| shard).filter(|shard| !shard.is_val())
}

fn unfit(message: impl Into<Text>, hint: impl Into<Text>) -> Finding {
    Finding::new(UNFIT_FOR_TRAINER, message, hint)
}

fn ensure_narrow_llmc(dataset: &Dataset, trainer: &str, report: &mut Report) {
    let fits =
        |shard: &Shard| shard.layout.is_some_and(|it| (it.format, it.dtype) == (ShardFormat::Llmc, Dtype::Uint16));
    if let Some((index, shard)) = readable(dataset).find(|(_, shard)| !fits(shard)) {
        let hint = "Write llm.c shards with a tokenizer of at most 65,536 ids, or use a trainer that reads these.";
        let finding = unfit(format!("{trainer} reads only 16-bit shards with magic 20240520."), hint);
        report.add(finding.in_shard(index, &shard.file).values("magic 20240520", "another header"));
    }
}

/// Only a warning, since the trainer may be pointed at validation shards elsewhere.
fn ensure_val(dataset: &Dataset, trainer: &str, report: &mut Report) {
    if dataset.folders.iter().any(|folder| folder.whole) && !dataset.shards.iter().any(Shard::is_val) {
        let finding = unfit(
            format!("{trainer} needs a validation shard, and there is none here."),
            text!("Tokenize with {} above 0.", Opt::ValEvery),
        );
        report.add(finding.with_severity(Severity::Warning).values("at least 1", 0));
    }
}

fn ensure_ids_below(size: u32, scan: &Scan, trainer: &str, report: &mut Report) {
    if let Some(&(highest, _)) = scan.counts.ids.last().filter(|&&(id, _)| id >= size) {
        let message = format!("the data has id {highest}, and {trainer}'s model has {} ids.", exact(size.into()));
        let finding = unfit(message, "Raise the vocabulary size in the trainer, or tokenize with gpt2.");
        report.add(finding.values(format!("at most {}", size - 1), highest));
    }
}

/// Checks only the highest id, for a trainer whose other requirements are checked from the headers.
struct IdLimit(u32, &'static str);

impl AfterScan for IdLimit {
    fn check(&self, scan: &Scan, report: &mut Report) {
        ensure_ids_below(self.0, scan, self.1, report);
    }
}

/// For a trainer that finds the ends of documents by a token, whatever the index says.
struct SeparatorNote<'a> {
    context: &'a Context<'a>,
    trainer: &'static str,
    hint: &'static str,
}

impl AfterScan for SeparatorNote<'_> {
    fn check(&self, scan: &Scan, report: &mut Report) {
        let Context { dataset, sampled, .. } = self.context;
        if dataset.indexed && !sampled && dataset.separator().is_some_and(|id| scan.counts.of(id) == 0) {
            let message =
                format!("the data has no separator, so {} joins documents with nothing between them.", self.trainer);
            report.add(unfit(message, self.hint).with_severity(Severity::Note));
        }
    }
}

/// A probe that needs only the totals.
trait AfterScan: Sync {
    fn check(&self, scan: &Scan, report: &mut Report);
}

impl<T: AfterScan> Probe for T {
    type SegmentResult = ();
    type State = ();

    fn scan_segment(&self, _: &ScannedSegment) {}

    fn merge(&self, (): &mut (), (): ()) {}

    fn shard(&self, (): &mut (), _: &ScannedShard, _: &mut Report) {}

    fn finish(&self, (): &mut (), scan: &Scan, report: &mut Report) -> Result<()> {
        self.check(scan, report);
        Ok(())
    }
}
