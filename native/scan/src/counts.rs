//! How often each id occurs.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::{Deserialize, Serialize};

use base::{cpu, model::Tokens};
use tokenizer::MAX_IDS;

/// No vocabulary has ids of [`MAX_IDS`] or more, but a damaged file can hold billions of such stray ids. To bound
/// memory, only this many are counted separately, lowest first.
const MAX_STRAY_IDS: usize = 1 << 16;
/// Below this, sorting the tokens is faster than sweeping a table.
const MIN_TOKENS_FOR_TABLE: usize = 8192;
const BLOCK_TOKENS: usize = 1 << 15;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    /// The ids that occur, in ascending order, each with its count.
    pub ids: Vec<(u32, u64)>,
    /// The total, including stray ids that `ids` leaves out.
    pub tokens: u64,
}

impl Counts {
    pub fn of(&self, id: u32) -> u64 {
        self.ids.binary_search_by_key(&id, |&(id, _)| id).map_or(0, |index| self.ids[index].1)
    }

    /// The commonest ids, the lower id first among equals.
    pub fn top(&self, how_many: usize) -> Vec<(u32, u64)> {
        let mut ids = self.ids.clone();
        let rank = |&(id, count): &(u32, u64)| (std::cmp::Reverse(count), id);
        if how_many < ids.len() {
            ids.select_nth_unstable_by_key(how_many, rank);
            ids.truncate(how_many);
        }
        ids.sort_unstable_by_key(rank);
        ids
    }

    /// Each id that occurs in either, with its count here and in `other`.
    pub fn zip_by_id<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (u32, u64, u64)> + 'a {
        let (mut ours, mut theirs) = (self.ids.iter().peekable(), other.ids.iter().peekable());
        std::iter::from_fn(move || {
            let id = ours.peek().into_iter().chain(theirs.peek()).map(|entry| entry.0).min()?;
            let [a, b] =
                [&mut ours, &mut theirs].map(|ids| ids.next_if(|entry| entry.0 == id).map_or(0, |entry| entry.1));
            Some((id, a, b))
        })
    }

    /// What is left when `part` is taken away.
    pub fn without(&self, part: &Self) -> Self {
        let left =
            self.zip_by_id(part).filter(|(_, whole, part)| whole > part).map(|(id, whole, part)| (id, whole - part));
        Self { ids: left.collect(), tokens: self.tokens - part.tokens }
    }

    pub fn entropy_bits(&self) -> f64 {
        fn weighted_log(count: u64) -> f64 {
            count as f64 * (count.max(1) as f64).log2()
        }
        // Most counts are small, and a logarithm costs more than the rest of a segment's bookkeeping.
        static SMALL: LazyLock<Vec<f64>> = LazyLock::new(|| (0..1024).map(weighted_log).collect());
        let small = &SMALL[..];
        let sum: f64 =
            self.ids.iter().map(|&(_, n)| small.get(n as usize).copied().unwrap_or_else(|| weighted_log(n))).sum();
        (weighted_log(self.tokens) - sum).max(0.0) / self.tokens.max(1) as f64
    }
}

/// Lists the ids of a table that have a count, and empties the table.
fn drain<T: Copy + Default + PartialEq + Into<u64>>(table: &mut [T]) -> Vec<(u32, u64)> {
    let occurring = table.iter().filter(|&&count| count != T::default()).count();
    // Written without a branch, since whether an id occurs is not predictable. The spare entry takes the zeros.
    let (mut ids, mut kept) = (vec![(0, 0); occurring + 1], 0);
    for (count, id) in table.iter_mut().zip(0..) {
        let count = std::mem::take(count).into();
        ids[kept] = (id, count);
        kept += usize::from(count > 0);
    }
    ids.truncate(occurring);
    ids
}

/// Counts four quarters of the block at once, so that in a run of one id each increment need not wait for the previous
/// one. Prefetches `next_block`, since the hardware would not predict the jump to four new addresses.
fn count_narrow(ids: &[u16], next_block: &[u16], table: &mut [u32; 1 << 16]) {
    const STEP: usize = 8;
    let length = ids.len() / (4 * STEP) * STEP;
    let [a, b, c, d] = [0, 1, 2, 3].map(|quarter| ids[quarter * length..][..length].as_chunks::<STEP>().0);
    for (step, (((a, b), c), d)) in a.iter().zip(b).zip(c).zip(d).enumerate() {
        next_block.get(4 * STEP * step).into_iter().for_each(cpu::prefetch);
        for index in 0..STEP {
            [a[index], b[index], c[index], d[index]].into_iter().for_each(|id| table[usize::from(id)] += 1);
        }
    }
    ids[4 * length..].iter().for_each(|&id| table[usize::from(id)] += 1);
}

fn count_by_sorting(mut ids: Vec<u32>) -> Vec<(u32, u64)> {
    ids.sort_unstable();
    ids.chunk_by(u32::eq).take(MAX_STRAY_IDS).map(|run| (run[0], run.len() as u64)).collect()
}

/// Counts one segment after another, with the same table.
#[derive(Default)]
pub struct Counter {
    table: Vec<u32>,
}

impl Counter {
    /// `visit` gets each block and its offset just after it is counted, while it is still in the CPU cache.
    pub fn count(&mut self, tokens: Tokens, mut visit: impl FnMut(usize, Tokens)) -> Counts {
        if tokens.len() < MIN_TOKENS_FOR_TABLE {
            visit(0, tokens);
            return Counts { ids: count_by_sorting(tokens.iter().collect()), tokens: tokens.len() as u64 };
        }
        self.table.resize(self.table.len().max(1 << 16), 0);
        let (mut stray, starts) = (Vec::new(), (0..).step_by(BLOCK_TOKENS));
        match tokens {
            Tokens::Narrow(ids) => {
                for (block, start) in ids.chunks(BLOCK_TOKENS).zip(starts) {
                    let next_block = ids.get(start + BLOCK_TOKENS..).unwrap_or_default();
                    count_narrow(block, next_block, self.table.first_chunk_mut().expect("resized above"));
                    visit(start, Tokens::Narrow(block));
                }
            }
            Tokens::Wide(ids) => {
                for (block, start) in ids.chunks(BLOCK_TOKENS).zip(starts) {
                    let highest = block.iter().copied().max().unwrap_or(0).min(MAX_IDS - 1);
                    self.table.resize(self.table.len().max(highest as usize + 1), 0);
                    for &id in block {
                        match self.table.get_mut(id as usize) {
                            Some(count) => *count += 1,
                            None => stray.push(id),
                        }
                    }
                    visit(start, Tokens::Wide(block));
                }
            }
        }
        let mut ids = drain(&mut self.table);
        ids.extend(count_by_sorting(stray));
        Counts { ids, tokens: tokens.len() as u64 }
    }
}

/// A sum of counts.
#[derive(Clone, Default)]
pub struct CountTotals {
    table: Vec<u64>,
    stray: BTreeMap<u32, u64>,
    tokens: u64,
}

impl CountTotals {
    pub fn add(&mut self, counts: &Counts) {
        let (usual, stray) = counts.ids.split_at(counts.ids.partition_point(|&(id, _)| id < MAX_IDS));
        let needed = usual.last().map_or(0, |&(id, _)| id as usize + 1);
        self.table.resize(self.table.len().max(needed), 0);
        usual.iter().for_each(|&(id, count)| self.table[id as usize] += count);
        for &(id, count) in stray {
            *self.stray.entry(id).or_default() += count;
            if self.stray.len() > MAX_STRAY_IDS {
                self.stray.pop_last();
            }
        }
        self.tokens += counts.tokens;
    }

    pub fn into_counts(mut self) -> Counts {
        let mut ids = drain(&mut self.table);
        ids.extend(self.stray);
        Counts { ids, tokens: self.tokens }
    }
}
