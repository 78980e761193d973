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
    title: "Unfit for the trainer",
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
    let Some(options) = report.require(
        context.trainer,
        &[UNFIT_FOR_TRAINER],
        SkipCause::NotApplicable,
        text!("No trainer was named with {}.", Opt::Trainer),
    ) else {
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

fn is_llmc(shard: &Shard, dtype: Dtype) -> bool {
    shard.layout.is_some_and(|it| (it.format, it.dtype) == (ShardFormat::Llmc, dtype))
}

fn ensure_narrow_llmc(dataset: &Dataset, trainer: &str, report: &mut Report) {
    if let Some((index, shard)) = readable(dataset).find(|(_, shard)| !is_llmc(shard, Dtype::Uint16)) {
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

impl OfCounts for IdLimit {
    type State = ();

    fn finish(&self, (): &mut (), scan: &Scan, report: &mut Report) {
        ensure_ids_below(self.0, scan, self.1, report);
    }
}

/// For a trainer that finds the ends of documents by the tokenizer's `eos_token`, whatever the index says.
struct EndToken<'a> {
    context: &'a Context<'a>,
    trainer: &'static str,
    /// For data with no separator.
    hint: &'static str,
    /// Whether the trainer replaces the pad token with id 0, and leaves it out of the loss.
    rewrites_pad: bool,
}

impl OfCounts for EndToken<'_> {
    type State = ();

    fn finish(&self, (): &mut (), scan: &Scan, report: &mut Report) {
        let (Context { dataset, sampled, .. }, trainer) = (self.context, self.trainer);
        if dataset.interpretation.special.declared_eos.is_none() {
            let reason =
                text!("The model's eos_token and pad token are unknown. Name its folder with {}.", Opt::Tokenizer);
            report.limit(UNFIT_FOR_TRAINER, reason);
        }
        let (special, Some(separator)) = (&dataset.interpretation.special, dataset.separator()) else { return };
        if scan.counts.of(separator) == 0 {
            if dataset.indexed && !sampled {
                let message =
                    format!("the data has no separator, so {trainer} joins documents with nothing between them.");
                report.add(unfit(message, self.hint).with_severity(Severity::Note));
            }
            return;
        }
        let Some(eos) = special.declared_eos.or(special.eos).filter(|&eos| eos != separator) else { return };
        let [expected, actual] = [eos, separator].map(|id| self.context.name_of(id));
        let hint = text!(
            "Tokenize again with {}, or train with a tokenizer whose eos_token is the separator.",
            Opt::Separator.set_to(eos)
        );
        // Megatron leaves the pad token alone if it is EOS too.
        if self.rewrites_pad && special.pad == Some(separator) {
            let message = format!(
                "the separator {actual} is the tokenizer's pad token, which {trainer} replaces with id 0 and never trains on."
            );
            report.add(unfit(message, hint).values(expected, actual));
        } else if scan.counts.of(eos) * 2 < scan.counts.of(separator) {
            let message = format!(
                "{trainer} ends documents at the tokenizer's eos_token, {expected}, and the separator is {actual}."
            );
            report.add(unfit(message, hint).with_severity(Severity::Warning).values(expected, actual));
        }
    }
}
