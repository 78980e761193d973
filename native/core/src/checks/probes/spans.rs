//! Spans of validation that also occur in train. Every gram of validation is indexed, and train is probed once
//! in a gram's length: a shared span of twice that length must cover a whole probe.

use super::{
    grams::{GRAM, Grams, INDEX_BITS},
    prelude::*,
};
use crate::{scan::plan::MARGIN, tokenizer::Ids};

const SHORTEST_SPAN: usize = 2 * GRAM;
/// Of a larger validation split, this much is indexed, in evenly spaced parts.
pub const MOST_INDEXED: u64 = (1 << INDEX_BITS) - PART_TOKENS;
const PART_TOKENS: u64 = 1 << 16;

struct Spans<'a> {
    context: &'a Context<'a>,
    width: usize,
    val: Ids,
    /// The distance in the stream from one indexed part to the next.
    part_step: u64,
    grams: Grams,
}

pub struct Span {
    val_index: usize,
    tokens: usize,
    train_at: u64,
}

#[derive(Default)]
pub struct State {
    is_shared: Vec<bool>,
    share: Share,
}

pub fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let dataset = context.dataset;
    let val_tokens: u64 = dataset.shards.iter().filter(|shard| shard.is_val()).map(|shard| shard.tokens()).sum();
    let is_possible = !context.sampled && val_tokens >= SHORTEST_SPAN as u64 && val_tokens < dataset.tokens;
    let Some(layout) = dataset.usual_layout().filter(|_| is_possible) else { return Ok(None) };
    let part_step = val_tokens.div_ceil(MOST_INDEXED / PART_TOKENS).max(PART_TOKENS);
    if part_step > PART_TOKENS {
        let share = percent(PART_TOKENS as f64 / part_step as f64);
        report.limit(Code::ValLeak, format!("To bound memory, shared spans were sought in {share} of validation."));
    }

    let dtype = layout.dtype.as_ids();
    let (width, mut val) = (dtype.width(), Ids::new(dtype));
    // An id too wide for the set's usual type is in no shard of that type, and `mixed-formats` has reported it.
    let widest = u32::MAX >> (32 - dtype.bits());
    for from in (0..val_tokens).step_by(part_step as usize) {
        context.task.proceed()?;
        dataset.ids(from..val_tokens.min(from + PART_TOKENS))?.into_iter().for_each(|id| val.push(id.min(widest)));
    }
    Spans { context, width, grams: Grams::index(val.as_bytes(), width, dataset.threads), val, part_step }.started()
}

impl Probe for Spans<'_> {
    type Look = Vec<Span>;
    type State = State;

    fn look(&self, Seen { segment, .. }: &Seen) -> Vec<Span> {
        let (val, width) = (self.val.as_bytes(), self.width);
        if segment.shard.is_val() || segment.shard.layout.is_none_or(|layout| layout.dtype.as_ids().width() != width) {
            return vec![];
        }
        let from = segment.range.start.saturating_sub(MARGIN);
        let train = segment.near(from..segment.range.end + MARGIN).as_bytes();
        let first = (segment.range.start.next_multiple_of(GRAM as u64) - from) as usize;
        let end = ((segment.range.end - from) as usize).min((train.len() / width + 1).saturating_sub(GRAM));

        let (mut spans, mut covered) = (Vec::new(), 0);
        self.grams.find(val, train, first..end, |index, val_index| {
            if index < covered {
                return;
            }
            let ((val_before, val_after), (train_before, train_after)) =
                (val.split_at(val_index * width), train.split_at(index * width));
            let before =
                val_before.iter().rev().zip(train_before.iter().rev()).take_while(|(a, b)| a == b).count() / width;
            let after = val_after.iter().zip(train_after).take_while(|(a, b)| a == b).count() / width;
            if before + after >= SHORTEST_SPAN {
                covered = index + after;
                let train_at = segment.shard.start + from + (index - before) as u64;
                spans.push(Span { val_index: val_index - before, tokens: before + after, train_at });
            }
        });
        spans
    }

    fn merge(&self, state: &mut State, spans: Vec<Span>) {
        state.is_shared.resize(self.val.count(), false);
        for Span { val_index, tokens, train_at } in spans {
            let fresh = state.is_shared[val_index..][..tokens]
                .iter_mut()
                .map(|shared| u64::from(!std::mem::replace(shared, true)))
                .sum();
            let at = val_index as u64 / PART_TOKENS * self.part_step + val_index as u64 % PART_TOKENS;
            state.share.note(fresh, Example { at, tokens: tokens as u64, other: Some(train_at) });
        }
    }

    fn shard(&self, _: &mut State, _: &Subject, _: &mut Report) {}

    fn finish(&self, state: &mut State, _: &Scan, report: &mut Report) -> Result<()> {
        let (dataset, Some(Example { at, tokens, other })) = (self.context.dataset, state.share.example) else {
            return Ok(());
        };
        let share = percent(state.share.count as f64 / self.val.count() as f64);
        let message = format!(
            "spans of 64 tokens or more that also occur in train make at least {share} of validation. This one has {}.",
            counted(tokens, "token")
        );
        let hint = "Licence headers and boilerplate make some of this usual. If it is much, remove near-duplicates before you split.";
        let finding =
            Finding::new(Code::ValLeak, message, hint).graded(Severity::Note).at_place(Place::of(dataset, at), tokens);
        report.add(Finding { other: other.map(|at| Place::of(dataset, at)), actual: Some(share), ..finding });
        Ok(())
    }
}
