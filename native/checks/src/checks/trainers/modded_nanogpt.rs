//! modded-nanogpt at f411b3d: `train_gpt.py`. It fills a process's batch with the starts of documents, each cut
//! to the sequence length, and records their bounds in a table of fixed size. The probe follows it batch by batch.

use base::failure::{Failure, FailureCode};

use super::{
    TrainerReport, UNFIT_FOR_TRAINER, ensure_ids_below, ensure_narrow_llmc, ensure_val, readable, train_shards, unfit,
};
use crate::checks::prelude::*;

const NAME: &str = "modded-nanogpt";
const BOS: u32 = 50256;
const VAL_TOKENS: u64 = 10_485_760;
/// Validation tokens per batch, for one process.
const VAL_BATCH: u64 = 262_144;

struct LoaderReplay<'a> {
    context: &'a Context<'a>,
    plan: TrainerReport,
}

/// How many documents fit the loader's table of boundaries. One slot holds a leading zero.
fn max_documents(batch_tokens: u64) -> u64 {
    let slots = match batch_tokens {
        16_384 => 64,
        32_768 => 96,
        49_152 => 128,
        _ => (batch_tokens / 300).max(1).next_multiple_of(128),
    };
    slots - 1
}

#[derive(Default)]
pub struct ReplayState {
    shard: BatchWalk,
    steps: u64,
    val_read: u64,
}

#[derive(Default)]
struct BatchWalk {
    last_bos: Option<u64>,
    batch_start: u64,
    filled: u64,
    documents: u64,
    batches: u64,
    /// The first batch with too many documents: its number, its offset and their count.
    overflow: Option<(u64, u64, u64)>,
}

impl BatchWalk {
    fn close_batch(&mut self, max: u64) {
        if self.documents > max {
            self.overflow.get_or_insert((self.batches, self.batch_start, self.documents));
        }
        (self.batches, self.filled, self.documents) = (self.batches + 1, 0, 0);
    }

    /// Ends the open document of a train shard at `end`.
    fn take_document(&mut self, end: u64, plan: &TrainerReport) {
        let (Some(start), batch_tokens) = (self.last_bos, plan.micro_batch * plan.seq_len) else { return };
        if self.documents == 0 {
            self.batch_start = start;
        }
        self.filled += (end - start).min(plan.seq_len);
        self.documents += 1;
        if self.filled > batch_tokens {
            self.close_batch(max_documents(batch_tokens));
        }
    }

    /// Validation is read in fixed windows, wherever documents begin.
    fn enter_window(&mut self, offset: u64) {
        while offset / VAL_BATCH > self.batches {
            self.batch_start = self.batches * VAL_BATCH;
            self.close_batch(max_documents(VAL_BATCH));
        }
    }
}

pub fn start<'a>(context: &'a Context<'a>, plan: TrainerReport, report: &mut Report) -> Result<Option<Started<'a>>> {
    let dataset = context.dataset;
    if !8_u64.is_multiple_of(plan.world_size) {
        let message = format!("modded-nanogpt cannot run on {} processes.", plan.world_size);
        return Err(Failure::new(FailureCode::BadOption, message, text!("Set {} to 1, 2, 4 or 8.", Opt::WorldSize)));
    }
    ensure_narrow_llmc(dataset, NAME, report);
    ensure_val(dataset, NAME, report);
    let train = train_shards(dataset).count();
    if train < 2 && dataset.folders.iter().any(|folder| folder.whole) {
        let message = "modded-nanogpt loads a second train shard as it starts, so it needs two.";
        report.add(
            unfit(message, text!("Tokenize again with a lower {}.", Opt::ShardTokens)).values("at least 2", train),
        );
    }
    let val: Vec<_> = readable(dataset).filter(|(_, shard)| shard.is_val()).collect();
    let usable: u64 = val.iter().map(|(_, shard)| usable_val_tokens(shard.tokens(), &plan)).sum();
    if let Some(&(index, shard)) = val.first().filter(|_| usable < VAL_TOKENS) {
        let message = format!(
            "modded-nanogpt validates on {} tokens, and can use {} of these.",
            exact(VAL_TOKENS),
            exact(usable)
        );
        let hint = text!("Tokenize again with a lower {}, or lower val_tokens in the trainer.", Opt::ValEvery);
        report.add(
            unfit(message, hint)
                .in_shard(index, &shard.file)
                .values(format!("at least {}", exact(VAL_TOKENS)), exact(usable)),
        );
    }
    if context.sampled {
        report.limit(UNFIT_FOR_TRAINER, "Samples cannot show how the documents fall into batches.");
    }
    LoaderReplay { context, plan }.started()
}

/// The loader moves to the next file when fewer than a step plus two tokens remain.
fn usable_val_tokens(tokens: u64, plan: &TrainerReport) -> u64 {
    let step = VAL_BATCH * plan.world_size;
    tokens.saturating_sub(2) / step * step
}

impl Probe for LoaderReplay<'_> {
    type SegmentResult = (bool, Vec<u64>);
    type State = ReplayState;

    fn scan_segment(&self, ScannedSegment { segment, .. }: &ScannedSegment) -> Self::SegmentResult {
        let mut offsets = Vec::new();
        segment.tokens().find(BOS, |index| offsets.push(segment.range.start + index as u64));
        (segment.shard.is_val(), offsets)
    }

    fn merge(&self, ReplayState { shard: walk, .. }: &mut ReplayState, (is_val, offsets): Self::SegmentResult) {
        for offset in offsets {
            if is_val {
                walk.enter_window(offset);
                walk.documents += 1;
            } else {
                walk.take_document(offset, &self.plan);
            }
            walk.last_bos = Some(offset);
        }
    }

    fn shard(&self, state: &mut ReplayState, scanned: &ScannedShard, report: &mut Report) {
        let (mut walk, tokens, plan) = (std::mem::take(&mut state.shard), scanned.shard.tokens(), &self.plan);
        if self.context.sampled {
            return;
        }
        let (batch_tokens, batches_used) = if scanned.shard.is_val() {
            walk.enter_window(tokens);
            let read = usable_val_tokens(tokens, plan).min(VAL_TOKENS - state.val_read);
            state.val_read += read;
            (VAL_BATCH, read / VAL_BATCH)
        } else {
            walk.take_document(tokens, plan);
            let steps = walk.batches / plan.world_size;
            state.steps += steps;
            if walk.last_bos.is_none() {
                let message =
                    "modded-nanogpt starts every sequence at id 50256, and this shard has none, so it yields nothing.";
                let finding = unfit(message, "Tokenize with gpt2, or change BOS_ID in the trainer.");
                report.add(finding.in_shard(scanned.index, &scanned.shard.file).values("at least 1", 0));
            }
            (plan.micro_batch * plan.seq_len, steps * plan.world_size)
        };
        if let Some((_, offset, documents)) = walk.overflow.filter(|&(batch, ..)| batch < batches_used) {
            let max = max_documents(batch_tokens);
            let message = format!(
                "the batch that starts here has {} documents, and modded-nanogpt's table holds {max}.",
                exact(documents)
            );
            let hint =
                "The documents are too short for it. Raise max_num_docs in the trainer, or join short documents.";
            let finding = unfit(message, hint)
                .in_shard(scanned.index, &scanned.shard.file)
                .at(offset, batch_tokens.min(tokens - offset));
            report.add(finding.values(format!("at most {max}"), exact(documents)));
        }
    }

    fn finish(&self, state: &mut ReplayState, scan: &Scan, report: &mut Report) -> Result<()> {
        ensure_ids_below(50304, scan, NAME, report);
        self.context.trainer_report.get_or_init(|| {
            if self.context.sampled { self.plan } else { self.plan.with_steps(self.context.dataset, state.steps) }
        });
        Ok(())
    }
}
