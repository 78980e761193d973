//! Empty documents, and too many documents of the same length.

use rustc_hash::FxHashMap;

use dataset::{
    Dataset, Shard,
    documents::{BlockDocuments, Document, DocumentPart, Joiner},
};
use formats::Rows;

use super::{
    entropy::LOW_ENTROPY, padding::PADDING, prelude::*, runs::CONSTANT_RUN, tokenizer_fit::TOKENIZER_MISMATCH,
    width::WRONG_WIDTH,
};
use crate::{BTreeMap, share::MIN_DOCUMENTS};

pub const CHECK: Check =
    Check { codes: &[EMPTY_DOCUMENTS, LENGTH_SPIKE], thresholds: &[EMPTY_DOCUMENTS_LIMIT, LENGTH_SPIKE_LIMIT], start };

pub const EMPTY_DOCUMENTS: Code = Code(&CodeInfo {
    name: "empty-documents",
    severity: Severity::Warning,
    title: "Empty documents",
    when: "Too many separators follow another at once, or too many documents of an index have no tokens.",
    hint: || "The writer probably adds a separator that the text or the tokenizer already has. Add only one.".into(),
    explained_by: &[WRONG_WIDTH, Code::INDEX_MISMATCH, TOKENIZER_MISMATCH, CONSTANT_RUN, LOW_ENTROPY, PADDING],
    needs_tokens: true,
});

pub const LENGTH_SPIKE: Code = Code(&CodeInfo {
    name: "length-spike",
    severity: Severity::Warning,
    title: "Documents of one length",
    when: "Too many documents have one and the same length. Packed samples are not documents.",
    hint: || "The tokenizer probably cut them there. Switch off its truncation and padding, and tokenize again.".into(),
    explained_by: &[WRONG_WIDTH, Code::INDEX_MISMATCH, TOKENIZER_MISMATCH, LOW_ENTROPY, PADDING],
    needs_tokens: true,
});

const EMPTY_DOCUMENTS_LIMIT: ThresholdInfo = ThresholdInfo {
    name: "empty-documents",
    default: 0.01,
    range: 0.0..=1.0,
    meaning: "The greatest share of documents that may be empty",
};

const LENGTH_SPIKE_LIMIT: ThresholdInfo = ThresholdInfo {
    name: "length-spike",
    default: 0.1,
    range: 0.0..=1.0,
    meaning: "The greatest share of documents that may have one length",
};

/// No one truncates documents to fewer tokens than this.
const MIN_TRUNCATED_TOKENS: u64 = 30;

struct Lengths<'a> {
    dataset: &'a Dataset,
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
            Example { at, tokens: 2, other: None }
        } else {
            Example { at, tokens: length, other: None }
        };
        Share { count, total, example: Some(example) }
    }

    fn most_common(&self) -> Share {
        let measured = self.0.iter().filter(|(length, _)| **length > 0);
        let length =
            measured.max_by_key(|&(&length, &(count, _))| (count, length)).map_or(u64::MAX, |(&length, _)| length);
        self.share_of(length, |length| length > 0)
    }
}

#[derive(Default)]
pub struct LengthsState {
    joiner: Joiner,
    /// A histogram for each shard that has not been checked yet. A document counts in the shard where it begins.
    shards: BTreeMap<usize, Histogram>,
    set: Histogram,
    empty: Shares,
    spike: Shares,
}

fn is_packed(shard: &Shard) -> bool {
    matches!(shard.contents.rows, Rows::Packed(_))
}

fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    if context.dataset.shards.iter().any(is_packed) {
        report.skip(
            LENGTH_SPIKE,
            SkipCause::NotApplicable,
            "The rows are packed samples, whose length is the writer's choice.",
        );
    }
    if context.documents_for(&[EMPTY_DOCUMENTS, LENGTH_SPIKE], report).is_none() {
        return Ok(None);
    }
    let check = |code, limit, predicate| ShareCheck {
        context,
        code,
        limit,
        min_total: MIN_DOCUMENTS,
        noun: "documents",
        predicate,
    };
    let empty = check(EMPTY_DOCUMENTS, context.limit(&EMPTY_DOCUMENTS_LIMIT), "are empty");
    let spike = check(LENGTH_SPIKE, context.limit(&LENGTH_SPIKE_LIMIT), "have exactly {tokens} tokens");
    Lengths { dataset: context.dataset, empty, spike }.started()
}

impl Lengths<'_> {
    fn count(&self, histogram: &mut Histogram, shard: &Shard, Document { body, count, .. }: Document) {
        // Without an index, an empty document needs a separator on each side, so the stream's edges do not count.
        let is_edge = !self.dataset.indexed && (body.end == 0 || body.start == self.dataset.tokens);
        if body.is_empty() && !is_edge {
            histogram.add(0, count, body.start.saturating_sub(1).clamp(shard.start, shard.end() - 1));
        // A document that is exactly one shard is skipped: its length is just the writer's shard size.
        } else if !body.is_empty() && body != (shard.start..shard.end()) {
            histogram.add(body.end - body.start, count, body.start);
        }
    }

    /// Checks the shards with an index below `end`.
    fn check_shards_before(&self, end: usize, state: &mut LengthsState, report: &mut Report) {
        while let Some(entry) = state.shards.first_entry().filter(|entry| *entry.key() < end) {
            let (index, histogram) = entry.remove_entry();
            self.empty.add_shard(&mut state.empty, index, histogram.share_of(0, |_| true), report);
            if !is_packed(&self.dataset.shards[index]) && self.spike.check_shard(index, histogram.most_common(), report)
            {
                state.set.absorb(&histogram);
            } else {
                state.spike.explained = true;
            }
        }
    }
}

impl Probe for Lengths<'_> {
    type SegmentResult = (usize, Histogram, Vec<DocumentPart>);
    type State = LengthsState;

    fn scan_segment(&self, &ScannedSegment { segment, documents, .. }: &ScannedSegment) -> Self::SegmentResult {
        let mut histogram = Histogram::default();
        documents
            .into_iter()
            .flat_map(BlockDocuments::whole)
            .for_each(|document| self.count(&mut histogram, segment.shard, document));
        (segment.shard_index, histogram, documents.into_iter().flat_map(BlockDocuments::fragments).collect())
    }

    fn merge(&self, state: &mut LengthsState, (index, histogram, fragments): Self::SegmentResult) {
        for document in fragments.iter().filter_map(|part| state.joiner.add(part)) {
            let first = self.dataset.shard_at(document.span.start);
            self.count(state.shards.entry(first).or_default(), &self.dataset.shards[first], document);
        }
        state.shards.entry(index).or_default().absorb(&histogram);
    }

    fn shard(&self, state: &mut LengthsState, scanned: &ScannedShard, report: &mut Report) {
        // A shard is checked only once its last document has ended, which may be in a later shard.
        let waiting = state.joiner.open_at().map_or(usize::MAX, |at| self.dataset.shard_at(at));
        self.check_shards_before(waiting.min(scanned.index + 1), state, report);
    }

    fn finish(&self, state: &mut LengthsState, _: &Scan, report: &mut Report) -> Result<()> {
        self.check_shards_before(usize::MAX, state, report);
        self.empty.check_set(&state.empty, report);
        // Some length is always the commonest, so a small spike is not worth a note.
        let share = state.set.most_common();
        state.spike.set = if self.spike.is_over(share) { share } else { Share { count: 0, ..share } };
        self.spike.check_set(&state.spike, report);
        let hint = "Documents this short are often a placeholder for missing text, or an error message. Read one.";
        report.set_hint_if(LENGTH_SPIKE, hint, |finding| {
            finding.tokens.is_some_and(|tokens| tokens < MIN_TRUNCATED_TOKENS)
        });
        Ok(())
    }
}
