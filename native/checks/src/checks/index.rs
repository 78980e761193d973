//! Compares an index with the separators in the data. Both mark documents, so they must agree.

use super::{padding::PADDING, prelude::*, width::WRONG_WIDTH};
use crate::gcd;

pub const CHECK: Check = Check { codes: &[], thresholds: &[], start };

/// Fewer documents than this do not show where the writer puts separators.
const MIN_DOCUMENTS: u64 = 8;
/// Shuffled chunks are at least this long.
const MIN_CHUNK_TOKENS: u64 = 16;

struct IndexAgreement<'a> {
    context: &'a Context<'a>,
    separator: u32,
}

/// The documents that lack the separator at one of their two ends.
#[derive(Default, Clone, Copy)]
struct Misses {
    count: u64,
    /// The offset of the token that is not the separator.
    first: Option<u64>,
    /// The greatest common divisor of the document boundaries that lack it.
    stride: u64,
}

#[derive(Default)]
pub struct IndexCounts {
    documents: u64,
    leading: Misses,
    trailing: Misses,
}

impl Misses {
    fn add(&mut self, other: Self) {
        *self = Self {
            count: self.count + other.count,
            first: self.first.or(other.first),
            stride: gcd(self.stride, other.stride),
        };
    }

    /// datatrove also lists the edges of shuffled chunks in its index, and no separator belongs there.
    fn are_chunk_edges(&self, tokens: u64) -> bool {
        let stride = gcd(self.stride, tokens);
        self.count > 1 && stride >= MIN_CHUNK_TOKENS && self.count * 2 >= tokens / stride
    }
}

fn start<'a>(context: &'a Context<'a>, _: &mut Report) -> Result<Option<Started<'a>>> {
    // Only an index in a separate file can get out of step with the tokens.
    let has_sidecars = context.dataset.shards.iter().any(|shard| !shard.contents.sidecars.is_empty());
    match context.dataset.separator().filter(|_| context.dataset.indexed && has_sidecars && !context.sampled) {
        Some(separator) => IndexAgreement { context, separator }.started(),
        None => Ok(None),
    }
}

impl Probe for IndexAgreement<'_> {
    type SegmentResult = IndexCounts;
    type State = IndexCounts;

    fn scan_segment(&self, ScannedSegment { segment, documents, .. }: &ScannedSegment) -> IndexCounts {
        let mut counts = IndexCounts::default();
        let miss = |at: u64, bound: u64| Misses {
            count: 1,
            first: Some(at - segment.shard.start),
            stride: bound - segment.shard.start,
        };
        for part in documents.iter().flat_map(|documents| documents.parts()).filter(|part| !part.span.is_empty()) {
            counts.documents += u64::from(part.begins);
            if part.begins && !part.starts_with_separator {
                counts.leading.add(miss(part.span.start, part.span.start));
            }
            if part.ends && !part.ends_with_separator {
                counts.trailing.add(miss(part.span.end - 1, part.span.end));
            }
        }
        counts
    }

    fn merge(&self, counts: &mut IndexCounts, result: IndexCounts) {
        counts.documents += result.documents;
        counts.leading.add(result.leading);
        counts.trailing.add(result.trailing);
    }

    fn shard(&self, counts: &mut IndexCounts, scanned: &ScannedShard, report: &mut Report) {
        let IndexCounts { documents, leading, trailing } = std::mem::take(counts);
        let (misses, verb) = if leading.count < trailing.count { (leading, "start") } else { (trailing, "end") };
        let (separators, at_boundaries) = (scanned.counts.of(self.separator), documents.saturating_sub(misses.count));
        // If few separators are at boundaries and their count is far from the document count, they do not mark
        // documents.
        let separators_mark_documents =
            at_boundaries * 10 >= documents * 9 || separators.abs_diff(documents) * 10 <= documents;
        let Some(offset) = misses.first.filter(|_| separators_mark_documents && documents >= MIN_DOCUMENTS) else {
            return;
        };
        let is_damaged =
            [Code::INDEX_MISMATCH, WRONG_WIDTH, PADDING].iter().any(|&it| report.has_fault(it, scanned.index));
        if is_damaged || misses.are_chunk_edges(scanned.shard.tokens()) {
            return;
        }
        let (name, [missed, documents_text]) =
            (self.context.name_of(self.separator), [misses.count, documents].map(exact));
        let mut message =
            format!("{missed} of the index's {documents_text} documents do not {verb} with the separator {name}");
        message += &match separators.saturating_sub(at_boundaries) {
            0 => ".".into(),
            stray => format!(", which occurs in {}.", counted(stray, "other place")),
        };
        report.add(scanned.finding(Code::INDEX_MISMATCH, message).at(offset, 1).values(0, missed));
    }
}
