//! Documents with no tokens, and too many with the same number of them.

use rustc_hash::FxHashMap;

use super::{
    documents::{FEWEST_DOCUMENTS, documents},
    prelude::*,
};
use crate::{dataset::Shard, formats::Rows, scan::plan::MARGIN};

struct Lengths<'a> {
    separator: Option<u32>,
    empty: ShareCheck<'a>,
    spike: ShareCheck<'a>,
}

/// By length: how many documents have it, and the position of the first.
#[derive(Default)]
pub struct Histogram(FxHashMap<u64, (u64, u64)>);

impl Histogram {
    fn add(&mut self, length: u64, count: u64, at: u64) {
        self.0.entry(length).or_insert((0, at)).0 += count;
    }

    fn absorb(&mut self, other: &Self) {
        other.0.iter().for_each(|(&length, &(count, at))| self.add(length, count, at));
    }

    fn share_of(&self, length: u64, among: impl Fn(u64) -> bool) -> Share {
        let total = self.0.iter().filter(|(length, _)| among(**length)).map(|(_, (count, _))| count).sum();
        let Some(&(count, at)) = self.0.get(&length) else { return Share { total, ..Share::default() } };
        // An empty document is shown by the separators around it.
        let example = if length == 0 {
            Example { at: at - 1, tokens: 2, other: None }
        } else {
            Example { at, tokens: length, other: None }
        };
        Share { count, total, example: Some(example) }
    }

    fn commonest(&self) -> Share {
        let measured = self.0.iter().filter(|(length, _)| (1..MARGIN).contains(length));
        let length =
            measured.max_by_key(|&(&length, &(count, _))| (count, length)).map_or(u64::MAX, |(&length, _)| length);
        self.share_of(length, |length| length > 0)
    }
}

#[derive(Default)]
pub struct State {
    shard: Histogram,
    set: Histogram,
    empty: Shares,
    spike: Shares,
}

fn is_packed(shard: &Shard) -> bool {
    matches!(shard.contents.rows, Rows::Packed(_))
}

pub fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    if context.dataset.shards.iter().any(is_packed) {
        report.skip(Code::LengthSpike, "The rows are packed samples, whose length is the writer's choice.");
    }
    let Some(separator) = context.documents_for(&[Code::EmptyDocuments, Code::LengthSpike], report) else {
        return Ok(None);
    };
    let check = |code, limit, predicate| ShareCheck {
        dataset: context.dataset,
        code,
        limit,
        fewest: FEWEST_DOCUMENTS,
        noun: "documents",
        predicate,
    };
    let empty = check(Code::EmptyDocuments, context.thresholds.empty_documents, "are empty");
    let spike = check(Code::LengthSpike, context.thresholds.length_spike, "have exactly {tokens} tokens");
    Lengths { separator, empty, spike }.started()
}

impl Probe for Lengths<'_> {
    type Look = Histogram;
    type State = State;

    fn look(&self, seen: &Seen) -> Histogram {
        let mut histogram = Histogram::default();
        // A shard with no separator may be a slice of one document, and its length is then the writer's choice.
        documents(seen, self.separator)
            .filter(|it| it.tokens < seen.segment.shard.tokens())
            .for_each(|it| histogram.add(it.tokens, 1, seen.segment.shard.start + it.offset));
        histogram
    }

    fn merge(&self, state: &mut State, histogram: Histogram) {
        state.shard.absorb(&histogram);
    }

    fn shard(&self, state: &mut State, subject: &Subject, report: &mut Report) {
        let histogram = std::mem::take(&mut state.shard);
        state.empty.shard = histogram.share_of(0, |_| true);
        self.empty.close_shard(&mut state.empty, subject, report);
        if !is_packed(subject.shard) && self.spike.shard(subject.index, histogram.commonest(), report) {
            state.set.absorb(&histogram);
        } else {
            state.spike.explained = true;
        }
    }

    fn finish(&self, state: &mut State, _: &Scan, report: &mut Report) -> Result<()> {
        self.empty.set(&state.empty, report);
        // Some length is always the commonest, so a small spike is not worth a note.
        let share = state.set.commonest();
        state.spike.set = if self.spike.is_over(share) { share } else { Share { count: 0, ..share } };
        self.spike.set(&state.spike, report);
        Ok(())
    }
}
