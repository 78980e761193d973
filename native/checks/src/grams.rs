//! Finds runs of ids that a text shares with an indexed text. Each window is represented by one n-gram, which starts at
//! the highest of the window's first few ids. Neighbouring windows mostly choose the same n-gram, so few are indexed,
//! and the Bloom filter that answers nearly every lookup fits the CPU cache.

use std::ops::Range;

use bytemuck::Pod;

use base::cpu::{self, Table};

const GRAM: usize = 24;
const CHOICES: usize = 8;
pub const WINDOW: usize = GRAM + CHOICES - 1;
/// Another text is probed at one window in this many.
pub const STRIDE: usize = 32;
/// A slot holds a gram's index plus one in these bits, and a part of its hash in the others.
pub const INDEX_BITS: u32 = 23;
/// Memory is fetched this many grams ahead of its use.
const BATCH: usize = 64;
const SLOTS_PER_FILTER_WORD: usize = 32;

pub trait Id: Pod + Eq + Into<u32> + Sync {}
impl Id for u16 {}
impl Id for u32 {}

pub struct Grams {
    slots: Table<u32>,
    filter: Table<u64>,
}

/// The index of the gram that stands for the window at `start`.
#[inline(always)]
fn chosen<T: Id>(text: &[T], start: usize) -> usize {
    let choices = text[start..][..CHOICES].iter().zip(0..);
    start + choices.fold(0, |best, (&id, at)| best.max(id.into() << CHOICES.ilog2() | at)) as usize % CHOICES
}

#[inline(always)]
fn gram<T: Id>(text: &[T], index: usize) -> &[u8] {
    bytemuck::cast_slice(&text[index..][..GRAM])
}

/// Matches are verified in full afterwards, so the hash only has to spread well and be cheap to inline.
#[inline(always)]
fn hash(gram: &[u8]) -> u64 {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        product as u64 ^ (product >> 64) as u64
    };
    gram.as_chunks::<16>().0.iter().fold(0, |sum: u64, &chunk| {
        let chunk = u128::from_le_bytes(chunk);
        sum.rotate_left(23) ^ fold(chunk as u64 ^ 0x243F_6A88_85A3_08D3, (chunk >> 64) as u64 ^ 0x9E37_79B9_7F4A_7C15)
    })
}

fn tag(hash: u64) -> u32 {
    (hash >> 32) as u32 >> INDEX_BITS << INDEX_BITS
}

fn filter_bits(hash: u64) -> u64 {
    [24, 30, 36, 42].iter().fold(0, |bits, shift| bits | 1 << (hash >> shift & 63))
}

/// Tables have a power of two of entries.
fn place<T>(table: &[T], hash: u64) -> usize {
    hash as usize & (table.len() - 1)
}

/// The gram's index in the text, or the empty slot where it would go.
#[inline(always)]
fn search<T: Id>(text: &[T], slots: &[u32], wanted: &[u8], hash: u64) -> Result<usize, usize> {
    let mut slot = place(slots, hash);
    while slots[slot] != 0 {
        let index = (slots[slot] ^ tag(hash)) as usize;
        if index >> INDEX_BITS == 0 && gram(text, index - 1) == wanted {
            return Ok(index - 1);
        }
        slot = place(slots, slot as u64 + 1);
    }
    Err(slot)
}

/// The grams that the text's windows choose, except repetitive ones such as indentation and lines of dashes, which all
/// texts share.
#[inline(always)]
fn worth_indexing<T: Id>(text: &[T]) -> Vec<u32> {
    let (mut indexes, mut last) = (vec![0; text.len() - WINDOW + 2], 0);
    indexes[0] = chosen(text, 0) as u32;
    // Without a branch, since where the choice changes cannot be predicted.
    for start in 1..=text.len() - WINDOW {
        indexes[last + 1] = chosen(text, start) as u32;
        last += usize::from(indexes[last + 1] != indexes[last]);
    }
    indexes.truncate(last + 1);
    indexes.retain(|&index| text[index as usize..][..GRAM / 2] != text[index as usize + GRAM / 2..][..GRAM / 2]);
    indexes
}

impl Grams {
    /// `text` has at least a [`WINDOW`] of ids. Of equal grams, the first is kept.
    pub fn index<T: Id>(text: &[T]) -> Self {
        let indexes = cpu::with_wide_vectors(
            #[inline(always)]
            || worth_indexing(text),
        );
        let slot_count = (2 * indexes.len()).next_power_of_two().max(SLOTS_PER_FILTER_WORD);
        let mut slots = Table::zeroed(slot_count);
        let mut filter = Table::zeroed(slot_count / SLOTS_PER_FILTER_WORD);
        let (table, words) = (&mut slots[..], &mut filter[..]);
        for batch in indexes.chunks(BATCH) {
            let grams = batch.iter().map(|&index| (index, gram(text, index as usize)));
            grams.clone().for_each(|(_, gram)| cpu::prefetch(&table[place(table, hash(gram))]));
            for (index, gram) in grams {
                let hash = hash(gram);
                if let Err(slot) = search(text, table, gram, hash) {
                    table[slot] = tag(hash) | (index + 1);
                    words[place(words, hash)] |= filter_bits(hash);
                }
            }
        }
        Self { slots, filter }
    }

    /// Looks up every [`STRIDE`]th window in a range of `other`. For each gram that is found, `visit` gets its index
    /// there, and its index in `text`, the one that was indexed.
    pub fn find<T: Id>(&self, text: &[T], other: &[T], range: Range<usize>, mut visit: impl FnMut(usize, usize)) {
        let slots = &self.slots[..];
        let candidates = cpu::with_wide_vectors(
            #[inline(always)]
            || self.filter_candidates(other, range),
        );
        for batch in candidates.chunks(BATCH) {
            batch.iter().for_each(|&(_, hash)| cpu::prefetch(&slots[place(slots, hash)]));
            for &(_, hash) in batch {
                let index = slots[place(slots, hash)] as usize % (1 << INDEX_BITS);
                text.get(index).into_iter().for_each(cpu::prefetch);
            }
            for &(index, hash) in batch {
                search(text, slots, gram(other, index), hash).into_iter().for_each(|found| visit(index, found));
            }
        }
    }

    #[inline(always)]
    fn filter_candidates<T: Id>(&self, other: &[T], range: Range<usize>) -> Vec<(usize, u64)> {
        let filter = &self.filter[..];
        let (mut candidates, mut probes) = (Vec::new(), [(0, 0); BATCH]);
        for first in range.clone().step_by(BATCH * STRIDE) {
            let count = (range.end - first).div_ceil(STRIDE).min(BATCH);
            for (probe, number) in probes[..count].iter_mut().zip(0..) {
                let index = chosen(other, first + number * STRIDE);
                *probe = (index, hash(gram(other, index)));
                cpu::prefetch(&filter[place(filter, probe.1)]);
                cpu::prefetch_ahead(&other[index]);
            }
            let mut kept = 0;
            for number in 0..count {
                let (index, hash) = probes[number];
                probes[kept] = (index, hash);
                kept += usize::from(!filter[place(filter, hash)] & filter_bits(hash) == 0);
            }
            candidates.extend_from_slice(&probes[..kept]);
        }
        candidates
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_span_is_found_wherever_it_lies() {
        let noise = |seed: u64| (seed..seed + 400).map(|n| xxhash_rust::xxh3::xxh3_64(&n.to_le_bytes()) as u16 % 50);
        let (text, length): (Vec<_>, _) = (noise(0).collect(), WINDOW + STRIDE - 1);
        let grams = Grams::index(&text);
        for (from, to) in (0..=text.len() - length).step_by(13).flat_map(|from| (0..70).map(move |to| (from, to))) {
            let (mut other, mut shifts): (Vec<_>, _) = (noise(1000).collect(), vec![]);
            other[to..to + length].copy_from_slice(&text[from..from + length]);
            grams.find(&text, &other, 0..other.len() - WINDOW, |at, found| shifts.push(found + to - at));
            assert_eq!(shifts.first(), Some(&from), "{to}");
        }
    }
}
