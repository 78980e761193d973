//! Finds spans of validation that also occur in train. Every window of validation is indexed, and train is probed at a
//! stride short enough that any shared span contains a whole probe.

use std::ops::Range;

use base::model::Tokens;
use dataset::{
    documents::{DocumentPart, Joiner},
    masks::runs_within,
};
use scan::{Segment, plan::MARGIN};

use super::{
    copies::{MIN_VAL_DOCUMENTS, VAL_LEAK},
    prelude::*,
};
use crate::grams::{Grams, INDEX_BITS, Id, STRIDE, WINDOW};

pub const CHECK: Check = Check { codes: &[], thresholds: &[NEAR_LEAK_LIMIT], start };

const NEAR_LEAK_LIMIT: ThresholdInfo = ThresholdInfo {
    name: "near-leak",
    default: 0.1,
    range: 0.0..=1.0,
    meaning: "The greatest share of validation documents that may lie almost wholly in train (`val-leak`)",
};

/// A document lies almost wholly in train if shared spans cover this much of it, and of its trained tokens.
const ALMOST_WHOLLY: f64 = 0.9;
/// With too few documents to count, this share of validation's tokens is the limit.
const MAX_SHARED_TOKENS: f64 = 0.5;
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

#[derive(Clone, Copy, Default)]
pub struct SharedSpan {
    val_index: usize,
    tokens: usize,
    train_at: u64,
}

impl SharedSpan {
    fn train_end(self) -> u64 {
        self.train_at + self.tokens as u64
    }

    /// A long span is found in pieces, one for each part of a segment.
    fn joined_to(self, earlier: Self) -> Self {
        let shift = self.val_index.checked_sub(earlier.val_index);
        match shift.filter(|&shift| shift <= earlier.tokens && earlier.train_at + shift as u64 == self.train_at) {
            Some(shift) => Self { tokens: earlier.tokens.max(shift + self.tokens), ..earlier },
            None => self,
        }
    }
}

#[derive(Default)]
pub struct SegmentSpans {
    /// Of a train segment.
    shared: Vec<SharedSpan>,
    /// These two are of a validation segment.
    parts: Vec<DocumentPart>,
    untrained: Vec<Range<u64>>,
}

#[derive(Default)]
pub struct SpansState {
    /// These two are by index in `val`.
    is_shared: Vec<bool>,
    is_untrained: Vec<bool>,
    joiner: Joiner,
    /// The validation documents that have indexed tokens.
    documents: Vec<Range<u64>>,
    /// The span that reaches farthest in train so far.
    farthest: SharedSpan,
    share: Share,
}

fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let dataset = context.dataset;
    let val_tokens: u64 = dataset.shards.iter().filter(|shard| shard.is_val()).map(|shard| shard.tokens()).sum();
    let is_possible = !context.sampled && val_tokens >= MIN_SPAN_TOKENS as u64 && val_tokens < dataset.tokens;
    let Some(layout) = dataset.main_layout().filter(|_| is_possible) else { return Ok(None) };
    if context.undecodable.iter().any(|&index| dataset.shards[index].is_val()) {
        report.limit(VAL_LEAK, "A validation shard does not decode, so only exact copies were sought, in the others.");
        return Ok(None);
    }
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

    /// The indexes in `val` of the indexed tokens in a range of validation.
    fn indexes_of(&self, range: Range<u64>) -> Range<usize> {
        let index = |at: u64| (at / self.part_step * PART_TOKENS + (at % self.part_step).min(PART_TOKENS)) as usize;
        index(range.start).min(self.val.len())..index(range.end).min(self.val.len())
    }

    fn lies_in_train(&self, state: &SpansState, document: Range<u64>) -> bool {
        let indexes = self.indexes_of(document);
        let tokens = state.is_shared[indexes.clone()].iter().zip(&state.is_untrained[indexes]);
        let is_covered = |only_trained: bool| {
            let counted = tokens.clone().filter(|&(_, &is_untrained)| !(only_trained && is_untrained));
            let (shared, all) =
                counted.fold((0, 0), |(shared, all), (&is_shared, _)| (shared + u32::from(is_shared), all + 1));
            f64::from(shared) >= ALMOST_WHOLLY * f64::from(all)
        };
        is_covered(false) && is_covered(true)
    }

    fn shared_with(&self, segment: &Segment) -> Vec<SharedSpan> {
        let from = segment.range.start.saturating_sub(MARGIN);
        let tokens = segment.slice_with_margins(from..segment.range.end + MARGIN);
        if matches!(tokens, Tokens::Narrow(_)) != (size_of::<T>() == 2) {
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
}

impl<T: Id> Probe for Spans<'_, T> {
    type SegmentResult = SegmentSpans;
    type State = SpansState;
    const READS_IN_PARTS: bool = true;

    fn scan_segment(&self, &ScannedSegment { segment, documents, masked, .. }: &ScannedSegment) -> SegmentSpans {
        if !segment.shard.is_val() {
            return SegmentSpans { shared: self.shared_with(segment), ..SegmentSpans::default() };
        }
        let is_needed = |part: &DocumentPart| !(part.begins && part.ends && self.indexes_of(part.body()).is_empty());
        SegmentSpans {
            shared: vec![],
            parts: documents.into_iter().flat_map(|documents| documents.parts()).filter(is_needed).collect(),
            untrained: masked.into_iter().flat_map(|masked| runs_within(&masked.untrained, segment.span())).collect(),
        }
    }

    fn merge(&self, state: &mut SpansState, SegmentSpans { shared, parts, untrained }: SegmentSpans) {
        if state.is_shared.is_empty() {
            (state.is_shared, state.is_untrained) = (vec![false; self.val.len()], vec![false; self.val.len()]);
        }
        untrained.into_iter().for_each(|run| state.is_untrained[self.indexes_of(run)].fill(true));
        let bodies = parts.iter().filter_map(|part| state.joiner.add(part)).map(|document| document.body);
        state.documents.extend(bodies.filter(|body| !self.indexes_of(body.clone()).is_empty()));
        for piece in shared {
            let fresh = state.is_shared[piece.val_index..][..piece.tokens]
                .iter_mut()
                .map(|shared| u64::from(!std::mem::replace(shared, true)))
                .sum();
            let span @ SharedSpan { val_index, tokens, train_at } = piece.joined_to(state.farthest);
            state.farthest = std::cmp::max_by_key(state.farthest, span, |it| it.train_end());
            let at = val_index as u64 / PART_TOKENS * self.part_step + val_index as u64 % PART_TOKENS;
            state.share.record(fresh, Example { at, tokens: tokens as u64, other: Some(train_at) });
        }
    }

    fn shard(&self, _: &mut SpansState, _: &ScannedShard, _: &mut Report) {}

    fn finish(&self, state: &mut SpansState, _: &Scan, report: &mut Report) -> Result<()> {
        let (dataset, Some(Example { at, tokens, other })) = (self.context.dataset, state.share.example) else {
            return Ok(());
        };
        let shared = state.share.count as f64 / self.val.len() as f64;
        let (documents, limit) = (state.documents.len() as u64, self.context.limit(&NEAR_LEAK_LIMIT));
        let leaked = state.documents.iter().filter(|&body| self.lies_in_train(state, body.clone())).count() as u64;
        let spans = format!(
            "spans of 64 tokens or more that also occur in train make {}{} of validation",
            if shared < 1.0 { "at least " } else { "" },
            percent(shared)
        );
        let this_one = format!("This one has {}.", counted(tokens, "token"));
        let leaked_share = leaked as f64 / documents.max(1) as f64;
        let finding = match documents >= MIN_VAL_DOCUMENTS {
            _ if report.faults_of(VAL_LEAK) > 0 => None,
            true if leaked_share > limit => {
                let ([leaked, documents], share) = ([leaked, documents].map(exact), percent(leaked_share));
                let message = format!(
                    "{leaked} of {documents} validation documents ({share}) lie almost wholly in train: {spans}. {this_one}"
                );
                Some(Finding::of(VAL_LEAK, message).values(format!("at most {}", percent(limit)), share))
            }
            false if shared > MAX_SHARED_TOKENS.max(limit) => Some(
                Finding::of(VAL_LEAK, format!("{spans}. {this_one}"))
                    .values(format!("at most {}", percent(MAX_SHARED_TOKENS.max(limit))), percent(shared)),
            ),
            _ => None,
        };
        let finding = finding.unwrap_or_else(|| {
            let hint = "Some overlap is normal, from licence headers and boilerplate. If it is large, remove near-duplicates before you split.";
            let note = Finding::new(VAL_LEAK, format!("{spans}. {this_one}"), hint).with_severity(Severity::Note);
            Finding { actual: Some(percent(shared)), ..note }
        });
        report.add(Finding { other: other.map(|at| dataset.place(at)), ..finding.at_place(dataset.place(at), tokens) });
        Ok(())
    }
}
