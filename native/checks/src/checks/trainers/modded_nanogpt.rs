//! modded-nanogpt at f411b3d: `train_gpt.py`. It fills a process's batch with the starts of documents, each cut
//! to the sequence length, and records their bounds in a table of fixed size. The probe follows it batch by batch.

use std::mem::take;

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

/// A step is this many batches, whatever the number of processes.
const BATCHES_PER_STEP: u64 = 8;
/// The default schedule: the step at which each stage ends, and its batches.
const STAGES: [(u64, Shape); 3] = [
    (423, Shape { tokens: 16_384, max_document: 896 }),
    (847, Shape { tokens: 32_768, max_document: 2048 }),
    (1285, Shape { tokens: 49_152, max_document: 2048 }),
];

/// One process's batch.
#[derive(Clone, Copy)]
struct Shape {
    tokens: u64,
    /// A longer document is cut to this.
    max_document: u64,
}

/// `None` past the schedule's end.
fn scheduled_shape(batch: u64) -> Option<Shape> {
    STAGES.iter().find(|&&(end, _)| batch / BATCHES_PER_STEP < end).map(|&(_, shape)| shape)
}

fn scheduled_tokens(batches: u64) -> u64 {
    (0..batches).map_while(scheduled_shape).map(|shape| shape.tokens).sum()
}

struct LoaderReplay<'a> {
    context: &'a Context<'a>,
    plan: TrainerReport,
    /// Whether the user gave no batch size, so that the trainer's own schedule applies.
    follows_schedule: bool,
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
    /// The current shard under the schedule, and the batches of the shards before it.
    scheduled: BatchWalk,
    scheduled_batches: u64,
    /// The current shard under each stage's shape alone.
    staged: [BatchWalk; STAGES.len()],
    /// The overflows under the schedule, and under any stage's shape.
    scheduled_overflows: Vec<Finding>,
    staged_overflows: Vec<Finding>,
}

#[derive(Default)]
struct BatchWalk {
    last_bos: Option<u64>,
    batch_start: u64,
    filled: u64,
    documents: u64,
    batches: u64,
    /// The first batch with too many documents: its number, its offset, their count and its tokens.
    overflow: Option<[u64; 4]>,
}

impl BatchWalk {
    fn close_batch(&mut self, tokens: u64) {
        if self.documents > max_documents(tokens) {
            self.overflow.get_or_insert([self.batches, self.batch_start, self.documents, tokens]);
        }
        (self.batches, self.filled, self.documents) = (self.batches + 1, 0, 0);
    }

    /// Ends the open document of a train shard at `end`, where the next one starts.
    fn take_document(&mut self, end: u64, shape: Option<Shape>) {
        let (Some(start), Some(shape)) = (self.last_bos.replace(end), shape) else { return };
        if self.documents == 0 {
            self.batch_start = start;
        }
        self.filled += (end - start).min(shape.max_document);
        self.documents += 1;
        if self.filled > shape.tokens {
            self.close_batch(shape.tokens);
        }
    }

    /// Validation is read in fixed windows, wherever documents begin.
    fn enter_window(&mut self, offset: u64) {
        while offset / VAL_BATCH > self.batches {
            self.batch_start = self.batches * VAL_BATCH;
            self.close_batch(VAL_BATCH);
        }
    }

    /// The overflow, if it is among the first `batches_used`.
    fn finding(&self, batches_used: u64, scanned: &ScannedShard) -> Option<Finding> {
        let [_, offset, documents, tokens] = self.overflow.filter(|&[batch, ..]| batch < batches_used)?;
        let max = max_documents(tokens);
        let message = format!(
            "the batch of {} tokens that starts here has {} documents, and modded-nanogpt's table holds {max}.",
            exact(tokens),
            exact(documents)
        );
        let hint = "The documents are too short for it. Raise max_num_docs in the trainer, or join short documents.";
        let finding = unfit(message, hint).in_shard(scanned.index, &scanned.shard.file);
        Some(
            finding
                .at(offset, tokens.min(scanned.shard.tokens() - offset))
                .values(format!("at most {max}"), exact(documents)),
        )
    }
}

impl LoaderReplay<'_> {
    fn take_document(&self, state: &mut ReplayState, end: u64) {
        let TrainerReport { micro_batch, seq_len, .. } = self.plan;
        state.shard.take_document(end, Some(Shape { tokens: micro_batch * seq_len, max_document: seq_len }));
        state.scheduled.take_document(end, scheduled_shape(state.scheduled_batches + state.scheduled.batches));
        state.staged.iter_mut().zip(STAGES).for_each(|(walk, (_, shape))| walk.take_document(end, Some(shape)));
    }

    /// If a shard cannot fill a batch for every process, the loader drops those batches and takes the next shard.
    fn batches_used(&self, walk: &BatchWalk) -> u64 {
        walk.batches / self.plan.world_size * self.plan.world_size
    }

    fn close_train_shard(&self, state: &mut ReplayState, scanned: &ScannedShard, report: &mut Report) {
        if state.shard.last_bos.is_none() {
            let message =
                "modded-nanogpt starts every sequence at id 50256, and this shard has none, so it yields nothing.";
            let finding = unfit(message, "Tokenize with gpt2, or change BOS_ID in the trainer.");
            report.add(finding.in_shard(scanned.index, &scanned.shard.file).values("at least 1", 0));
        }
        self.take_document(state, scanned.shard.tokens());
        let overflow = |walk: &BatchWalk| walk.finding(self.batches_used(walk), scanned);
        let (planned, scheduled, staged) =
            (take(&mut state.shard), take(&mut state.scheduled), take(&mut state.staged));
        state.steps += planned.batches / self.plan.world_size;
        state.scheduled_batches += self.batches_used(&scheduled);
        state.scheduled_overflows.extend(overflow(&scheduled));
        state.staged_overflows.extend(staged.iter().find_map(overflow));
        overflow(&planned).filter(|_| !self.follows_schedule).into_iter().for_each(|finding| report.add(finding));
    }

    fn check_schedule(&self, state: &mut ReplayState, report: &mut Report) {
        let is_enough = scheduled_shape(state.scheduled_batches).is_none();
        // With too little data the user must shorten the schedule, and then any stage may read any part of it.
        let overflows = if is_enough { &mut state.scheduled_overflows } else { &mut state.staged_overflows };
        overflows.drain(..).for_each(|finding| report.add(finding));
        if !is_enough && state.steps > 0 && self.context.dataset.folders.iter().any(|folder| folder.whole) {
            let [needed, given] = [u64::MAX, state.scheduled_batches].map(|batches| exact(scheduled_tokens(batches)));
            let step = exact(state.scheduled_batches / BATCHES_PER_STEP);
            let message = format!(
                "modded-nanogpt's schedule reads {needed} tokens in one pass. These shards give it {given}, so it stops at step {step}."
            );
            let finding = unfit(message, "Add train shards, or lower the number of iterations in the trainer.");
            report.add(finding.with_severity(Severity::Warning).values(format!("at least {needed}"), given));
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
    let follows_schedule = context.trainer.is_some_and(|it| it.micro_batch.is_none() && it.seq_len.is_none());
    LoaderReplay { context, plan, follows_schedule }.started()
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

    fn merge(&self, state: &mut ReplayState, (is_val, offsets): Self::SegmentResult) {
        for offset in offsets.into_iter().filter(|_| !self.context.sampled) {
            if is_val {
                state.shard.enter_window(offset);
                state.shard.documents += 1;
            } else {
                self.take_document(state, offset);
            }
        }
    }

    fn shard(&self, state: &mut ReplayState, scanned: &ScannedShard, report: &mut Report) {
        if self.context.sampled {
            return;
        }
        if !scanned.shard.is_val() {
            return self.close_train_shard(state, scanned, report);
        }
        let (mut walk, tokens) = (take(&mut state.shard), scanned.shard.tokens());
        walk.enter_window(tokens);
        let read = usable_val_tokens(tokens, &self.plan).min(VAL_TOKENS - state.val_read);
        state.val_read += read;
        walk.finding(read / VAL_BATCH, scanned).into_iter().for_each(|finding| report.add(finding));
    }

    fn finish(&self, state: &mut ReplayState, scan: &Scan, report: &mut Report) -> Result<()> {
        ensure_ids_below(50304, scan, NAME, report);
        if self.follows_schedule && !self.context.sampled {
            self.check_schedule(state, report);
        }
        self.context.trainer_report.get_or_init(|| {
            if self.context.sampled { self.plan } else { self.plan.with_steps(self.context.dataset, state.steps) }
        });
        Ok(())
    }
}
