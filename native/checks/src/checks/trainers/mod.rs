//! Holds the data to what a trainer's loader demands. The loader states that, and this reads the tokens for it.

mod packing;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode},
    text::Text,
};
use loaders::{Candidate, Demands, Epoch, Sizes, TokenDemand, Trainer, Unmet};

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

/// What is left out is the trainer's own default.
#[derive(Debug, Clone, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TrainerOptions {
    pub name: Trainer,
    pub micro_batch: Option<u32>,
    pub seq_len: Option<u32>,
    pub world_size: Option<u32>,
    /// The folder of Megatron's index files.
    #[ts(optional)]
    pub data_cache: Option<PathBuf>,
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
    fn with_epoch(self, epoch: Option<Epoch>) -> Self {
        Self {
            steps_per_epoch: epoch.map(|it| it.micro_steps),
            unused_tokens: epoch.map(|it| it.unused_tokens),
            ..self
        }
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
    let loader = options.name.loader();
    // For a trainer with no defaults of its own.
    let [usual_batch, usual_length] = loader.usual_sizes.unwrap_or([1, 2048]);
    let [micro_batch, seq_len, world_size] = [
        (options.micro_batch, usual_batch),
        (options.seq_len, usual_length),
        (options.world_size, loader.usual_world_size),
    ]
    .map(|(asked, usual)| asked.map_or(usual, u64::from));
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
    let (dataset, sizes) = (context.dataset, Sizes { micro_batch, seq_len, world_size, grad_accum: 1 });
    let (candidate, mut demands) =
        (Candidate { dataset, shards: (0..dataset.shards.len()).collect(), sizes }, Demands::default());
    (loader.demands)(&candidate, &mut demands)?;
    for Unmet { severity, shard, message, hint, values, .. } in demands.unmet {
        let (expected, actual) = values.unzip();
        let file = shard.map(|index| dataset.shards[index].file.clone());
        report.add(Finding { severity, shard, file, expected, actual, ..unfit(message, hint) });
    }
    if demands.epoch.is_some() {
        context.trainer_report.get_or_init(|| plan.with_epoch(demands.epoch));
    }
    match demands.tokens {
        TokenDemand::None => Ok(None),
        TokenDemand::IdsBelow(size) => IdLimit(size, loader.title).started(),
        TokenDemand::EndToken { hint, rewrites_pad } => {
            EndToken { context, trainer: loader.title, hint, rewrites_pad }.started()
        }
        TokenDemand::Packing => packing::start(context, candidate, plan, report),
    }
}

fn unfit(message: impl Into<Text>, hint: impl Into<Text>) -> Finding {
    Finding::new(UNFIT_FOR_TRAINER, message, hint)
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

/// Checks [`TokenDemand::EndToken`].
struct EndToken<'a> {
    context: &'a Context<'a>,
    trainer: &'static str,
    hint: &'static str,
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
