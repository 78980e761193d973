//! BPE on one pre-token: always the pair of lowest rank, the leftmost among equals.

use std::{cmp::Reverse, collections::BinaryHeap};

pub const NO_MERGE: u32 = u32::MAX;
const NO_SYMBOL: u32 = u32::MAX;
/// Up to here, scanning for the best pair beats keeping a heap.
const LONGEST_SCANNED: usize = 64;

pub trait Rules {
    /// [`NO_MERGE`] for a pair that stays apart.
    fn rank(&self, left: u32, right: u32) -> u32;
    fn merged(&self, left: u32, right: u32, rank: u32) -> u32;
}

/// Scratch space that outlives a pre-token, so that merging allocates nothing.
pub struct Merger<'a, R> {
    pub rules: &'a R,
    ids: Vec<u32>,
    /// The rank of the pair that starts at each symbol.
    ranks: Vec<u32>,
    /// The previous and the next living symbol.
    links: Vec<(u32, u32)>,
    queue: BinaryHeap<Reverse<(u32, u32)>>,
}

impl<'a, R: Rules> Merger<'a, R> {
    pub fn new(rules: &'a R) -> Self {
        Self { rules, ids: Vec::new(), ranks: Vec::new(), links: Vec::new(), queue: BinaryHeap::new() }
    }

    #[inline]
    pub fn merge_symbols(&mut self, symbols: impl Iterator<Item = u32>) -> &[u32] {
        self.start(symbols);
        if self.ids.len() <= LONGEST_SCANNED {
            self.merge_by_scanning();
        } else {
            self.merge_by_heap();
            self.ids.retain(|&id| id != NO_SYMBOL);
        }
        &self.ids
    }

    /// Each id, with the number of symbols up to its end.
    pub fn merge_with_ends(&mut self, symbols: impl Iterator<Item = u32>) -> Vec<(u32, usize)> {
        self.start(symbols);
        self.merge_by_heap();
        let living = self.ids.iter().zip(&self.links).filter(|(id, _)| **id != NO_SYMBOL);
        living.map(|(&id, &(_, next))| (id, next as usize)).collect()
    }

    #[inline]
    fn start(&mut self, symbols: impl Iterator<Item = u32>) {
        self.ids.clear();
        self.ids.extend(symbols);
        self.ranks.clear();
        self.ranks.extend(self.ids.windows(2).map(|pair| self.rules.rank(pair[0], pair[1])));
        self.ranks.push(NO_MERGE);
    }

    fn merge_by_scanning(&mut self) {
        let Self { rules, ids, ranks, .. } = self;
        loop {
            let (at, &rank) = ranks.iter().enumerate().min_by_key(|&(_, &rank)| rank).expect("never empty");
            if rank == NO_MERGE {
                return;
            }
            ids[at] = rules.merged(ids[at], ids[at + 1], rank);
            ids.remove(at + 1);
            ranks.remove(at + 1);
            ranks[at] = ids.get(at + 1).map_or(NO_MERGE, |&next| rules.rank(ids[at], next));
            if at > 0 {
                ranks[at - 1] = rules.rank(ids[at - 1], ids[at]);
            }
        }
    }

    fn merge_by_heap(&mut self) {
        let Self { rules, ids, ranks, links, queue } = self;
        let length = ids.len() as u32;
        links.clear();
        links.extend((0..length).map(|at| (at.wrapping_sub(1), at + 1)));
        queue.extend(
            ranks.iter().zip(0..).filter(|(rank, _)| **rank != NO_MERGE).map(|(&rank, at)| Reverse((rank, at))),
        );
        while let Some(Reverse((rank, at))) = queue.pop() {
            let left = at as usize;
            // An entry goes stale when either of its symbols merges with something else.
            if ranks[left] != rank {
                continue;
            }
            let (previous, right) = (links[left].0, links[left].1 as usize);
            let next = links[right].1;
            ids[left] = rules.merged(ids[left], ids[right], rank);
            (ids[right], ranks[right], ranks[left]) = (NO_SYMBOL, NO_MERGE, NO_MERGE);
            links[left].1 = next;
            if next < length {
                links[next as usize].0 = at;
            }
            for (first, second) in [(previous, at), (at, next)] {
                if first < length && second < length {
                    let rank = rules.rank(ids[first as usize], ids[second as usize]);
                    ranks[first as usize] = rank;
                    queue.extend((rank != NO_MERGE).then_some(Reverse((rank, first))));
                }
            }
        }
    }
}
