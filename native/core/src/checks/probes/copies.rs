//! Documents that occur twice: inside a split, or in validation and in train.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    documents::{FEWEST_DOCUMENTS, documents},
    prelude::*,
};

/// For each split. A hash table stays at 2^22 slots up to here, which bounds memory.
pub const MOST_REMEMBERED: usize = 3_500_000;
const FEWEST_VAL_DOCUMENTS: u64 = 20;

struct Copies<'a> {
    separator: Option<u32>,
    duplicates: ShareCheck<'a>,
    leaks: ShareCheck<'a>,
}

/// Documents by hash. When it is full it keeps only the hashes that end in one more zero bit. A document and its
/// copies are then kept or dropped together, so shares within the sample stand for the whole.
struct Remembered<T> {
    documents: FxHashMap<u64, T>,
    zero_bits: u32,
}

impl<T> Default for Remembered<T> {
    fn default() -> Self {
        Self { documents: FxHashMap::default(), zero_bits: 0 }
    }
}

impl<T> Remembered<T> {
    /// `None` when the hash is outside the sample.
    fn entry(&mut self, hash: u64, most: usize, new: impl FnOnce() -> T) -> Option<&mut T> {
        if self.documents.len() >= most {
            self.zero_bits += 1;
            self.documents.retain(|hash, _| hash.trailing_zeros() >= self.zero_bits);
        }
        (hash.trailing_zeros() >= self.zero_bits).then(|| self.documents.entry(hash).or_insert_with(new))
    }
}

#[derive(Clone, Copy)]
pub struct Hashed {
    hash: u64,
    at: u64,
    tokens: u32,
}

struct ValDocument {
    at: u64,
    tokens: u32,
    copies: u32,
    /// Train follows validation in the stream, so no position in it is 0.
    in_train: Option<std::num::NonZeroU64>,
}

#[derive(Default)]
pub struct State {
    val: Remembered<ValDocument>,
    train: Remembered<u64>,
    duplicates: Shares,
}

pub fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let (dataset, codes) = (context.dataset, [Code::DuplicateDocuments, Code::ValLeak]);
    let has = |is_val| dataset.shards.iter().any(|shard| shard.tokens() > 0 && shard.is_val() == is_val);
    report.require(
        (has(true) && has(false)).then_some(()),
        &[Code::ValLeak],
        "It needs both validation and train shards.",
    );
    let Some(separator) = context.whole_data_for(&codes, report).and_then(|()| context.documents_for(&codes, report))
    else {
        return Ok(None);
    };
    let duplicates = ShareCheck {
        dataset,
        code: Code::DuplicateDocuments,
        limit: context.thresholds.duplicate_documents,
        fewest: FEWEST_DOCUMENTS,
        noun: "documents",
        predicate: "are exact copies of an earlier one",
    };
    let leaks = ShareCheck {
        code: Code::ValLeak,
        limit: context.thresholds.val_leak,
        fewest: FEWEST_VAL_DOCUMENTS,
        noun: "validation documents",
        predicate: "also occur in train",
        dataset,
    };
    Copies { separator, duplicates, leaks }.started()
}

impl State {
    fn add(&mut self, is_val: bool, Hashed { hash, at, tokens }: Hashed, most: usize) {
        let (first, zero_bits) = if is_val {
            let known = self.val.entry(hash, most, || ValDocument { at, tokens, copies: 0, in_train: None });
            let first = known.map(|known| {
                known.copies = known.copies.saturating_add(1);
                known.at
            });
            (first, self.val.zero_bits)
        } else {
            if let Some(known) = self.val.documents.get_mut(&hash) {
                known.in_train = known.in_train.or(at.try_into().ok());
            }
            (self.train.entry(hash, most, || at).copied(), self.train.zero_bits)
        };
        let Some(first) = first else { return };
        // A sampled document stands for those that were passed over.
        self.duplicates.shard.total += 1 << zero_bits;
        if first != at {
            self.duplicates.shard.note(1 << zero_bits, Example { at, tokens: tokens.into(), other: Some(first) });
        }
    }
}

impl Probe for Copies<'_> {
    type Look = (bool, Vec<Hashed>);
    type State = State;

    fn look(&self, seen: &Seen) -> Self::Look {
        let segment = seen.segment;
        let hashed = documents(seen, self.separator).filter(|document| document.tokens > 0).map(|document| Hashed {
            hash: xxh3_64(segment.near(document.offset..document.offset + document.tokens).as_bytes()),
            at: segment.shard.start + document.offset,
            tokens: document.tokens as u32,
        });
        (segment.shard.is_val(), hashed.collect())
    }

    fn merge(&self, state: &mut State, (is_val, documents): Self::Look) {
        for batch in documents.chunks(64) {
            // The table cannot be asked to fetch ahead, but bare lookups in a row wait for memory together.
            std::hint::black_box(batch.iter().filter(|it| state.train.documents.contains_key(&it.hash)).count());
            batch.iter().for_each(|&document| state.add(is_val, document, MOST_REMEMBERED));
        }
    }

    fn shard(&self, state: &mut State, subject: &Subject, report: &mut Report) {
        self.duplicates.close_shard(&mut state.duplicates, subject, report);
    }

    fn finish(&self, state: &mut State, _: &Scan, report: &mut Report) -> Result<()> {
        self.duplicates.set(&state.duplicates, report);

        let mut documents: Vec<_> = state.val.documents.values().collect();
        documents.sort_unstable_by_key(|document| document.at);
        let mut by_shard: BTreeMap<usize, Share> = BTreeMap::new();
        for &ValDocument { at, tokens, copies, in_train } in documents {
            let (share, count) = (
                by_shard.entry(self.leaks.dataset.shard_at(at)).or_default(),
                u64::from(copies) << state.val.zero_bits,
            );
            share.total += count;
            if let Some(other) = in_train {
                share.note(count, Example { at, tokens: tokens.into(), other: Some(other.get()) });
            }
        }
        let mut leaks = Shares::default();
        by_shard
            .into_iter()
            .filter(|&(index, share)| self.leaks.shard(index, share, report))
            .for_each(|(_, share)| leaks.set.add(share));
        self.leaks.set(&leaks, report);

        for (code, zero_bits) in [
            (Code::DuplicateDocuments, state.train.zero_bits.max(state.val.zero_bits)),
            (Code::ValLeak, state.val.zero_bits),
        ] {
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
        let mut state = State::default();
        for at in 1..=200_000_u64 {
            let content = if at % 5 == 0 { at / 10 * 5 + 1 } else { at };
            state.add(false, Hashed { hash: xxh3_64(&content.to_le_bytes()), at, tokens: 9 }, 5000);
            assert!(state.train.documents.len() <= 5000);
        }
        let share = state.duplicates.shard;
        assert!(state.train.zero_bits >= 5 && (190_000..210_000).contains(&share.total), "{share:?}");
        assert!((0.18..0.22).contains(&share.fraction()), "{share:?}");
    }
}
