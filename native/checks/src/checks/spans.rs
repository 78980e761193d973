//! Finds spans of validation that also occur in train. Every window of validation is indexed, and train is probed at a
//! stride short enough that any shared span contains a whole probe.

use base::model::Tokens;
use scan::plan::MARGIN;

use super::{copies::VAL_LEAK, prelude::*};
use crate::grams::{Grams, INDEX_BITS, Id, STRIDE, WINDOW};

pub const CHECK: Check = Check { codes: &[], thresholds: &[], start };

const MIN_SPAN_TOKENS: usize = 64;
const _: () = assert!(WINDOW + STRIDE - 1 <= MIN_SPAN_TOKENS);
/// At most this many validation tokens are indexed, in evenly spaced parts.
pub const MAX_INDEXED: u64 = (1 << INDEX_BITS) - PART_TOKENS;
const PART_TOKENS: u64 = 1 << 16;

struct Spans<'a, T> {
    context: &'a Context<'a>,
    val: Vec<T>,
    /// The distance in the stream from one indexed part to the next.
    part_step: u64,
    grams: Grams,
}

pub struct SharedSpan {
    val_index: usize,
    tokens: usize,
    train_at: u64,
}

#[derive(Default)]
pub struct SpansState {
    is_shared: Vec<bool>,
    share: Share,
}

fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let dataset = context.dataset;
    let val_tokens: u64 = dataset.shards.iter().filter(|shard| shard.is_val()).map(|shard| shard.tokens()).sum();
    let is_possible = !context.sampled && val_tokens >= MIN_SPAN_TOKENS as u64 && val_tokens < dataset.tokens;
    let Some(layout) = dataset.main_layout().filter(|_| is_possible) else { return Ok(None) };
    let part_step = val_tokens.div_ceil(MAX_INDEXED / PART_TOKENS).max(PART_TOKENS);
    if part_step > PART_TOKENS {
        let share = percent(PART_TOKENS as f64 / part_step as f64);
        report.limit(VAL_LEAK, format!("To bound memory, shared spans were sought in {share} of validation."));
    }

    // An id too wide for the set's usual type is in no shard of that type, and `mixed-formats` has reported it.
    match layout.dtype.as_ids().width() {
        2 => Spans::of(context, val_tokens, part_step, |id| u16::try_from(id).unwrap_or(u16::MAX))?.started(),
        _ => Spans::of(context, val_tokens, part_step, |id| id)?.started(),
    }
}

impl<'a, T: Id> Spans<'a, T> {
    fn of(context: &'a Context<'a>, val_tokens: u64, part_step: u64, narrow: impl Fn(u32) -> T) -> Result<Self> {
        let mut val = Vec::with_capacity(val_tokens.min(MAX_INDEXED) as usize);
        for from in (0..val_tokens).step_by(part_step as usize) {
            context.task.check_cancelled()?;
            val.extend(context.dataset.ids(from..val_tokens.min(from + PART_TOKENS))?.into_iter().map(&narrow));
        }
        Ok(Self { context, grams: Grams::index(&val), val, part_step })
    }
}

impl<T: Id> Probe for Spans<'_, T> {
    type SegmentResult = Vec<SharedSpan>;
    type State = SpansState;

    fn scan_segment(&self, ScannedSegment { segment, .. }: &ScannedSegment) -> Vec<SharedSpan> {
        let from = segment.range.start.saturating_sub(MARGIN);
        let tokens = segment.slice_with_margins(from..segment.range.end + MARGIN);
        if segment.shard.is_val() || matches!(tokens, Tokens::Narrow(_)) != (size_of::<T>() == 2) {
            return vec![];
        }
        let (val, train): (&[T], &[T]) = (&self.val, bytemuck::cast_slice(tokens.as_bytes()));
        let first = (segment.range.start.next_multiple_of(STRIDE as u64) - from) as usize;
        let end = ((segment.range.end - from) as usize).min((train.len() + 1).saturating_sub(WINDOW));

        let (mut spans, mut covered) = (Vec::new(), 0);
        self.grams.find(val, train, first..end, |index, val_index| {
            if index < covered {
                return;
            }
            let ((val_before, val_after), (train_before, train_after)) =
                (val.split_at(val_index), train.split_at(index));
            let before = val_before.iter().rev().zip(train_before.iter().rev()).take_while(|(a, b)| a == b).count();
            let after = val_after.iter().zip(train_after).take_while(|(a, b)| a == b).count();
            if before + after >= MIN_SPAN_TOKENS {
                covered = index + after;
                let train_at = segment.shard.start + from + (index - before) as u64;
                spans.push(SharedSpan { val_index: val_index - before, tokens: before + after, train_at });
            }
        });
        spans
    }

    fn merge(&self, state: &mut SpansState, spans: Vec<SharedSpan>) {
        state.is_shared.resize(self.val.len(), false);
        for SharedSpan { val_index, tokens, train_at } in spans {
            let fresh = state.is_shared[val_index..][..tokens]
                .iter_mut()
                .map(|shared| u64::from(!std::mem::replace(shared, true)))
                .sum();
            let at = val_index as u64 / PART_TOKENS * self.part_step + val_index as u64 % PART_TOKENS;
            state.share.record(fresh, Example { at, tokens: tokens as u64, other: Some(train_at) });
        }
    }

    fn shard(&self, _: &mut SpansState, _: &ScannedShard, _: &mut Report) {}

    fn finish(&self, state: &mut SpansState, _: &Scan, report: &mut Report) -> Result<()> {
        let (dataset, Some(Example { at, tokens, other })) = (self.context.dataset, state.share.example) else {
            return Ok(());
        };
        let share = percent(state.share.count as f64 / self.val.len() as f64);
        let message = format!(
            "spans of 64 tokens or more that also occur in train make at least {share} of validation. This one has {}.",
            counted(tokens, "token")
        );
        let hint = "Some overlap is normal, from licence headers and boilerplate. If it is large, remove near-duplicates before you split.";
        let finding =
            Finding::new(VAL_LEAK, message, hint).with_severity(Severity::Note).at_place(dataset.place(at), tokens);
        report.add(Finding { other: other.map(|at| dataset.place(at)), actual: Some(share), ..finding });
        Ok(())
    }
}
