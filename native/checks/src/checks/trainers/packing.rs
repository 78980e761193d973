//! Follows modded-nanogpt's packing of documents batch by batch. It records their bounds in a table of fixed size, which
//! short documents overflow.

use std::mem::take;

use loaders::{
    Candidate,
    trainers::modded_nanogpt::{
        BATCHES_PER_STEP, BOS, LOADER, Schedule, Shape, VAL_BATCH, VAL_TOKENS, VOCABULARY, accumulation,
        usable_val_tokens,
    },
};

use super::{TrainerReport, UNFIT_FOR_TRAINER, ensure_ids_below, unfit};
use crate::checks::prelude::*;

struct LoaderReplay<'a> {
    context: &'a Context<'a>,
    candidate: Candidate<'a>,
    plan: TrainerReport,
    schedule: Schedule,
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
    staged: Vec<BatchWalk>,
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
        let (taken, is_complete) = shape.take(self.filled, end - start);
        self.filled += taken;
        self.documents += 1;
        if is_complete {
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
    /// `None` past the schedule's end.
    fn scheduled_shape(&self, batch: u64) -> Option<Shape> {
        self.schedule.shape(batch / BATCHES_PER_STEP, BATCHES_PER_STEP)
    }

    fn scheduled_tokens(&self, batches: u64) -> u64 {
        (0..batches).map_while(|batch| self.scheduled_shape(batch)).map(|shape| shape.tokens).sum()
    }

    fn take_document(&self, state: &mut ReplayState, end: u64) {
        let TrainerReport { micro_batch, seq_len, .. } = self.plan;
        state.shard.take_document(end, Some(Shape { tokens: micro_batch * seq_len, max_document: seq_len }));
        state.scheduled.take_document(end, self.scheduled_shape(state.scheduled_batches + state.scheduled.batches));
        state.staged.resize_with(self.schedule.0.len(), BatchWalk::default);
        for (walk, stage) in state.staged.iter_mut().zip(&self.schedule.0) {
            walk.take_document(end, Some(stage.shape(BATCHES_PER_STEP)));
        }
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
        let is_enough = self.scheduled_shape(state.scheduled_batches).is_none();
        // With too little data the user must shorten the schedule, and then any stage may read any part of it.
        let overflows = if is_enough { &mut state.scheduled_overflows } else { &mut state.staged_overflows };
        overflows.drain(..).for_each(|finding| report.add(finding));
        if !is_enough && state.steps > 0 && self.candidate.is_whole() {
            let [needed, given] =
                [u64::MAX, state.scheduled_batches].map(|batches| exact(self.scheduled_tokens(batches)));
            let step = exact(state.scheduled_batches / BATCHES_PER_STEP);
            let message = format!(
                "modded-nanogpt's schedule reads {needed} tokens in one pass. These shards give it {given}, so it stops at step {step}."
            );
            let finding = unfit(message, "Add train shards, or lower the number of iterations in the trainer.");
            report.add(finding.with_severity(Severity::Warning).values(format!("at least {needed}"), given));
        }
    }
}

pub fn start<'a>(
    context: &'a Context<'a>,
    candidate: Candidate<'a>,
    plan: TrainerReport,
    report: &mut Report,
) -> Result<Option<Started<'a>>> {
    accumulation(plan.world_size)?;
    if context.sampled {
        report.limit(UNFIT_FOR_TRAINER, "Samples cannot show how the documents fall into batches.");
    }
    let follows_schedule = context.trainer.is_some_and(|it| it.micro_batch.is_none() && it.seq_len.is_none());
    LoaderReplay { context, candidate, plan, schedule: Schedule::usual(), follows_schedule }.started()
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
        let read = usable_val_tokens(tokens, self.plan.world_size).min(VAL_TOKENS - state.val_read);
        state.val_read += read;
        walk.finding(read / VAL_BATCH, scanned).into_iter().for_each(|finding| report.add(finding));
    }

    fn finish(&self, state: &mut ReplayState, scan: &Scan, report: &mut Report) -> Result<()> {
        ensure_ids_below(VOCABULARY, scan, LOADER.title, report);
        if self.follows_schedule && !self.context.sampled {
            self.check_schedule(state, report);
        }
        let epoch = self.candidate.epoch(state.steps, self.candidate.sizes.micro_step_tokens());
        self.context.trainer_report.get_or_init(|| self.plan.with_epoch((!self.context.sampled).then_some(epoch)));
        Ok(())
    }
}
