//! Documents that occur twice: inside a split, or in validation and in train.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use dataset::{
    Dataset, SourceFinder,
    documents::{BlockDocuments, Document, DocumentPart, Joiner},
};

use super::{
    checksum::DUPLICATE_SHARD, entropy::LOW_ENTROPY, prelude::*, tokenizer_fit::TOKENIZER_MISMATCH, width::WRONG_WIDTH,
};
use crate::share::MIN_DOCUMENTS;

pub const CHECK: Check =
    Check { codes: &[DUPLICATE_DOCUMENTS, VAL_LEAK], thresholds: &[DUPLICATE_DOCUMENTS_LIMIT, VAL_LEAK_LIMIT], start };

pub const DUPLICATE_DOCUMENTS: Code = Code(&CodeInfo {
    name: "duplicate-documents",
    severity: Severity::Warning,
    title: "Duplicate documents",
    when: "Too many documents are exact copies of an earlier one in the same split. Repeats that a mix asked for are left out.",
    hint: || text!("Check that no input was given twice, and remove the copies with {}.", Command::Clean),
    explained_by: &[WRONG_WIDTH, Code::INDEX_MISMATCH, LOW_ENTROPY, TOKENIZER_MISMATCH, DUPLICATE_SHARD],
    needs_tokens: true,
});

pub const VAL_LEAK: Code = Code(&CodeInfo {
    name: "val-leak",
    severity: Severity::Warning,
    title: "Validation documents in train",
    when: "Too many validation documents occur in train, exactly or for 90% of their tokens. Other shared spans of 64 tokens or more are a note, since licence headers and boilerplate make them common.",
    hint: || text!("The validation loss will look better than it is. Remove them from train with {}.", Command::Clean),
    explained_by: &[WRONG_WIDTH],
    needs_tokens: true,
});

const DUPLICATE_DOCUMENTS_LIMIT: ThresholdInfo = ThresholdInfo {
    name: "duplicate-documents",
    default: 0.05,
    range: 0.0..=1.0,
    meaning: "The greatest share of documents that may be copies",
};

const VAL_LEAK_LIMIT: ThresholdInfo = ThresholdInfo {
    name: "val-leak",
    default: 0.01,
    range: 0.0..=1.0,
    meaning: "The greatest share of validation documents that may occur in train",
};

/// The limit on hashes kept per split. It keeps a hash table at 2^22 slots, which bounds memory.
pub const MAX_HASHES: usize = 3_500_000;
pub const MIN_VAL_DOCUMENTS: u64 = 20;

struct Copies<'a> {
    dataset: &'a Dataset,
    duplicates: ShareCheck<'a>,
    leaks: ShareCheck<'a>,
}

/// Documents by hash. When full, it halves its sample by requiring one more trailing zero bit in the hash. A document
/// and its copies are kept or dropped together, so the sample's duplicate rate estimates the whole's.
struct HashSample<T> {
    documents: FxHashMap<u64, T>,
    zero_bits: u32,
}

impl<T> Default for HashSample<T> {
    fn default() -> Self {
        Self { documents: FxHashMap::default(), zero_bits: 0 }
    }
}

impl<T> HashSample<T> {
    /// `None` when the hash is outside the sample.
    fn entry(&mut self, hash: u64, max_entries: usize, new: impl FnOnce() -> T) -> Option<&mut T> {
        if self.documents.len() >= max_entries {
            self.zero_bits += 1;
            self.documents.retain(|hash, _| hash.trailing_zeros() >= self.zero_bits);
        }
        (hash.trailing_zeros() >= self.zero_bits).then(|| self.documents.entry(hash).or_insert_with(new))
    }
}

#[derive(Clone, Copy)]
pub struct HashedDocument {
    hash: u64,
    at: u64,
    tokens: u32,
}

impl HashedDocument {
    /// `None` for an empty document.
    fn of(Document { body, .. }: Document, hash: impl FnOnce() -> u64) -> Option<Self> {
        let tokens = u32::try_from(body.end - body.start).unwrap_or(u32::MAX);
        (tokens > 0).then(|| Self { hash: hash(), at: body.start, tokens })
    }
}

pub struct SegmentHashes {
    shard: usize,
    whole: Vec<HashedDocument>,
    /// Parts of documents that cross the segment's edges, with their ids. They are hashed in `merge`.
    fragments: Vec<(DocumentPart, Vec<u8>)>,
}

struct ValDocument {
    at: u64,
    tokens: u32,
    copies: u32,
    /// Train follows validation in the stream, so no position in it is 0.
    in_train: Option<std::num::NonZeroU64>,
}

#[derive(Default)]
pub struct CopiesState {
    val: HashSample<ValDocument>,
    train: HashSample<u64>,
    joiner: Joiner<Xxh3Default>,
    /// By the shard that the documents begin in.
    duplicates: BTreeMap<usize, Share>,
}

fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let (dataset, codes) = (context.dataset, [DUPLICATE_DOCUMENTS, VAL_LEAK]);
    let has = |is_val| dataset.shards.iter().any(|shard| shard.tokens() > 0 && shard.is_val() == is_val);
    report.require(
        (has(true) && has(false)).then_some(()),
        &[VAL_LEAK],
        SkipCause::NotApplicable,
        "It needs both validation and train shards.",
    );
    if context.whole_data_for(&codes, report).and_then(|()| context.documents_for(&codes, report)).is_none() {
        return Ok(None);
    }
    let duplicates = ShareCheck {
        context,
        code: DUPLICATE_DOCUMENTS,
        limit: context.limit(&DUPLICATE_DOCUMENTS_LIMIT),
        min_total: MIN_DOCUMENTS,
        noun: "documents",
        predicate: "are exact copies of an earlier one",
    };
    let leaks = ShareCheck {
        code: VAL_LEAK,
        limit: context.limit(&VAL_LEAK_LIMIT),
        min_total: MIN_VAL_DOCUMENTS,
        noun: "validation documents",
        predicate: "also occur in train",
        context,
    };
    Copies { dataset, duplicates, leaks }.started()
}

impl CopiesState {
    fn add(
        &mut self,
        share: &mut Share,
        is_val: bool,
        HashedDocument { hash, at, tokens }: HashedDocument,
        max_entries: usize,
    ) {
        let (first, zero_bits) = if is_val {
            let known = self.val.entry(hash, max_entries, || ValDocument { at, tokens, copies: 0, in_train: None });
            let first = known.map(|known| {
                known.copies = known.copies.saturating_add(1);
                known.at
            });
            (first, self.val.zero_bits)
        } else {
            if let Some(known) = self.val.documents.get_mut(&hash) {
                known.in_train = known.in_train.or(at.try_into().ok());
            }
            (self.train.entry(hash, max_entries, || at).copied(), self.train.zero_bits)
        };
        let Some(first) = first else { return };
        // Weight a sampled document by the inverse of the sampling rate.
        share.total += 1 << zero_bits;
        if first != at {
            share.record(1 << zero_bits, Example { at, tokens: tokens.into(), other: Some(first) });
        }
    }
}

impl Copies<'_> {
    fn add(&self, state: &mut CopiesState, shard: usize, documents: &[HashedDocument]) {
        let (mut share, is_val) = (Share::default(), self.dataset.shards[shard].is_val());
        for batch in documents.chunks(64) {
            // The table has no prefetch, but plain lookups in a row overlap their cache misses.
            std::hint::black_box(batch.iter().filter(|it| state.train.documents.contains_key(&it.hash)).count());
            batch.iter().for_each(|&document| state.add(&mut share, is_val, document, MAX_HASHES));
        }
        state.duplicates.entry(shard).or_default().add(share);
    }
}

impl Probe for Copies<'_> {
    type SegmentResult = SegmentHashes;
    type State = CopiesState;
    const READS_IN_PARTS: bool = true;

    fn scan_segment(&self, &ScannedSegment { segment, documents, .. }: &ScannedSegment) -> SegmentHashes {
        let mut sources = SourceFinder::new(self.dataset);
        let hash = |document: Document| {
            if sources.is_repeat(document.span.start) {
                return None;
            }
            let ids = segment.slice(document.body.clone());
            HashedDocument::of(document, || xxh3_64(ids.as_bytes()))
        };
        let with_ids = |part: DocumentPart| (part.clone(), segment.slice(part.body()).as_bytes().to_vec());
        SegmentHashes {
            shard: segment.shard_index,
            whole: documents.into_iter().flat_map(BlockDocuments::whole).filter_map(hash).collect(),
            fragments: documents.into_iter().flat_map(BlockDocuments::fragments).map(with_ids).collect(),
        }
    }

    fn merge(&self, state: &mut CopiesState, SegmentHashes { shard, whole, fragments }: SegmentHashes) {
        for (part, ids) in fragments {
            if let Some((document, hasher)) = state.joiner.add_with(&part, |hasher| hasher.update(&ids))
                && !SourceFinder::new(self.dataset).is_repeat(document.span.start)
            {
                let first = self.dataset.shard_at(document.span.start);
                self.add(state, first, HashedDocument::of(document, || hasher.digest()).as_slice());
            }
        }
        self.add(state, shard, &whole);
    }

    fn shard(&self, _: &mut CopiesState, _: &ScannedShard, _: &mut Report) {}

    fn finish(&self, state: &mut CopiesState, _: &Scan, report: &mut Report) -> Result<()> {
        let mut duplicates = Shares::default();
        state
            .duplicates
            .iter()
            .for_each(|(&index, &share)| self.duplicates.add_shard(&mut duplicates, index, share, report));
        self.duplicates.check_set(&duplicates, report);

        let mut documents: Vec<_> = state.val.documents.values().collect();
        documents.sort_unstable_by_key(|document| document.at);
        let mut by_shard: BTreeMap<usize, Share> = BTreeMap::new();
        for &ValDocument { at, tokens, copies, in_train } in documents {
            let (share, count) = (
                by_shard.entry(self.leaks.context.dataset.shard_at(at)).or_default(),
                u64::from(copies) << state.val.zero_bits,
            );
            share.total += count;
            if let Some(other) = in_train {
                share.record(count, Example { at, tokens: tokens.into(), other: Some(other.get()) });
            }
        }
        let mut leaks = Shares::default();
        by_shard
            .into_iter()
            .filter(|&(index, share)| self.leaks.check_shard(index, share, report))
            .for_each(|(_, share)| leaks.set.add(share));
        self.leaks.check_set(&leaks, report);

        for (code, zero_bits) in
            [(DUPLICATE_DOCUMENTS, state.train.zero_bits.max(state.val.zero_bits)), (VAL_LEAK, state.val.zero_bits)]
        {
            if zero_bits > 0 {
                report.limit(
                    code,
                    format!("To bound memory, counts are estimated from one document in {}.", exact(1 << zero_bits)),
                );
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_the_bound_a_sample_still_gives_the_share() {
        let (mut state, mut share) = (CopiesState::default(), Share::default());
        for at in 1..=200_000_u64 {
            let content = if at % 5 == 0 { at / 10 * 5 + 1 } else { at };
            state.add(&mut share, false, HashedDocument { hash: xxh3_64(&content.to_le_bytes()), at, tokens: 9 }, 5000);
            assert!(state.train.documents.len() <= 5000);
        }

        assert!(state.train.zero_bits >= 5 && (190_000..210_000).contains(&share.total), "{share:?}");
        assert!((0.18..0.22).contains(&share.fraction()), "{share:?}");
    }
}
