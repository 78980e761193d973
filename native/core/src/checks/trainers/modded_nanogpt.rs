//! modded-nanogpt at f411b3d: `train_gpt.py`. It fills a process's batch with the starts of documents, each cut
//! to the sequence length, and records their bounds in a table of fixed size. The probe follows it batch by batch.

use super::{TrainerReport, expect_ids_below, expect_narrow_llmc, expect_val, readable, train_shards, unfit};
use crate::{
    checks::{
        Code, Report,
        probe::{Context, Probe, Started, Subject},
    },
    failure::{Failure, FailureCode, Result},
    scan::{Scan, Seen},
    wording::exact,
};

const NAME: &str = "modded-nanogpt";
const BOS: u32 = 50256;
const VAL_TOKENS: u64 = 10_485_760;
/// For one process at a time.
const VAL_BATCH: u64 = 262_144;

struct Loader<'a> {
    context: &'a Context<'a>,
    plan: TrainerReport,
}

/// One slot of the table is its leading zero.
fn most_documents(batch_tokens: u64) -> u64 {
    let slots = match batch_tokens {
        16_384 => 64,
        32_768 => 96,
        49_152 => 128,
        _ => (batch_tokens / 300).max(1).next_multiple_of(128),
    };
    slots - 1
}

#[derive(Default)]
pub struct State {
    shard: Walk,
    steps: u64,
    val_read: u64,
}

#[derive(Default)]
struct Walk {
    last_bos: Option<u64>,
    batch_start: u64,
    filled: u64,
    documents: u64,
    batches: u64,
    /// The first batch with too many documents: its number, its offset and their count.
    overflow: Option<(u64, u64, u64)>,
}

impl Walk {
    fn close_batch(&mut self, most: u64) {
        if self.documents > most {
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
            self.close_batch(most_documents(batch_tokens));
        }
    }

    /// Validation is read in fixed windows, wherever documents begin.
    fn enter_window(&mut self, offset: u64) {
        while offset / VAL_BATCH > self.batches {
            self.batch_start = self.batches * VAL_BATCH;
            self.close_batch(most_documents(VAL_BATCH));
        }
    }
}

pub fn start<'a>(context: &'a Context<'a>, plan: TrainerReport, report: &mut Report) -> Result<Option<Started<'a>>> {
    let dataset = context.dataset;
    if !8_u64.is_multiple_of(plan.world_size) {
        let message = format!("modded-nanogpt cannot run on {} processes.", plan.world_size);
        return Err(Failure::new(FailureCode::BadOption, message, "Give --world-size 1, 2, 4 or 8."));
    }
    expect_narrow_llmc(dataset, NAME, report);
    expect_val(dataset, NAME, report);
    let train = train_shards(dataset).count();
    if train < 2 && dataset.folders.iter().any(|folder| folder.whole) {
        let message = "modded-nanogpt loads a second train shard as it starts, so it needs two.";
        report.add(unfit(message, "Tokenize again with a lower --shard-tokens.").values("at least 2", train));
    }
    let val: Vec<_> = readable(dataset).filter(|(_, shard)| shard.is_val()).collect();
    let usable: u64 = val.iter().map(|(_, shard)| usable_val_tokens(shard.tokens(), &plan)).sum();
    if let Some(&(index, shard)) = val.first().filter(|_| usable < VAL_TOKENS) {
        let message = format!(
            "modded-nanogpt validates on {} tokens, and can use {} of these.",
            exact(VAL_TOKENS),
            exact(usable)
        );
        let hint = "Tokenize again with a lower --val-every, or lower val_tokens in the trainer.";
        report.add(
            unfit(message, hint)
                .in_shard(index, shard)
                .values(format!("at least {}", exact(VAL_TOKENS)), exact(usable)),
        );
    }
    if context.sampled {
        report.limit(Code::UnfitForTrainer, "Samples cannot show how the documents fall into batches.");
    }
    Loader { context, plan }.started()
}

/// It leaves a file when fewer than a step and two tokens remain.
fn usable_val_tokens(tokens: u64, plan: &TrainerReport) -> u64 {
    let step = VAL_BATCH * plan.world_size;
    tokens.saturating_sub(2) / step * step
}

impl Probe for Loader<'_> {
    type Look = (bool, Vec<u64>);
    type State = State;

    fn look(&self, Seen { segment, .. }: &Seen) -> Self::Look {
        let mut offsets = Vec::new();
        segment.tokens().find(BOS, |index| offsets.push(segment.range.start + index as u64));
        (segment.shard.is_val(), offsets)
    }

    fn merge(&self, State { shard: walk, .. }: &mut State, (is_val, offsets): Self::Look) {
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

    fn shard(&self, state: &mut State, subject: &Subject, report: &mut Report) {
        let (mut walk, tokens, plan) = (std::mem::take(&mut state.shard), subject.shard.tokens(), &self.plan);
        if self.context.sampled {
            return;
        }
        let (batch_tokens, batches_used) = if subject.shard.is_val() {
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
                report.add(finding.in_shard(subject.index, subject.shard).values("at least 1", 0));
            }
            (plan.micro_batch * plan.seq_len, steps * plan.world_size)
        };
        if let Some((_, offset, documents)) = walk.overflow.filter(|&(batch, ..)| batch < batches_used) {
            let most = most_documents(batch_tokens);
            let message = format!(
                "the batch that starts here has {} documents, and modded-nanogpt's table holds {most}.",
                exact(documents)
            );
            let hint =
                "The documents are too short for it. Raise max_num_docs in the trainer, or join short documents.";
            let finding = unfit(message, hint)
                .in_shard(subject.index, subject.shard)
                .at(offset, batch_tokens.min(tokens - offset));
            report.add(finding.values(format!("at most {most}"), exact(documents)));
        }
    }

    fn finish(&self, state: &mut State, scan: &Scan, report: &mut Report) -> Result<()> {
        expect_ids_below(50304, scan, NAME, report);
        report.trainer = Some(if self.context.sampled {
            self.plan
        } else {
            self.plan.with_steps(self.context.dataset, state.steps)
        });
        Ok(())
    }
}
