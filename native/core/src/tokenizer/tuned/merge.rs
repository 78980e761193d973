//! BPE on one pre-token: always the pair of lowest rank, the leftmost among equals.

use std::{cmp::Reverse, collections::BinaryHeap};

use rustc_hash::FxHashMap;

const NO_MERGE: u32 = u32::MAX;
const NO_SYMBOL: u32 = u32::MAX;
/// Up to here, scanning for the best pair beats keeping a heap.
const LONGEST_SCANNED: usize = 64;

pub struct Merges {
    pub byte_ids: [u32; 256],
    pub ranks: FxHashMap<(u32, u32), u32>,
    /// By rank, the id that the pair becomes.
    pub merged: Vec<u32>,
    /// With `ignore_merges`, a pre-token that is in the vocabulary is taken whole.
    pub whole: FxHashMap<Box<[u8]>, u32>,
}

impl Merges {
    #[inline]
    fn rank(&self, left: u32, right: u32) -> u32 {
        self.ranks.get(&(left, right)).copied().unwrap_or(NO_MERGE)
    }
}

/// Scratch space that outlives a pre-token, so that merging allocates nothing.
pub struct Merger<'a> {
    merges: &'a Merges,
    ids: Vec<u32>,
    /// The rank of the pair that starts at each symbol.
    ranks: Vec<u32>,
    /// The previous and the next living symbol.
    links: Vec<(u32, u32)>,
    queue: BinaryHeap<Reverse<(u32, u32)>>,
}

impl<'a> Merger<'a> {
    pub fn new(merges: &'a Merges) -> Self {
        Self { merges, ids: Vec::new(), ranks: Vec::new(), links: Vec::new(), queue: BinaryHeap::new() }
    }

    pub fn merge(&mut self, pre_token: &[u8]) -> &[u32] {
        let merges = self.merges;
        self.ids.clear();
        if let Some(&id) = merges.whole.get(pre_token) {
            self.ids.push(id);
            return &self.ids;
        }
        self.ids.extend(pre_token.iter().map(|&byte| merges.byte_ids[usize::from(byte)]));
        self.ranks.clear();
        self.ranks.extend(self.ids.windows(2).map(|pair| merges.rank(pair[0], pair[1])));
        self.ranks.push(NO_MERGE);
        if pre_token.len() <= LONGEST_SCANNED {
            self.merge_by_scanning();
        } else {
            self.merge_by_heap();
        }
        &self.ids
    }

    fn merge_by_scanning(&mut self) {
        let Self { merges, ids, ranks, .. } = self;
        loop {
            let (at, &rank) = ranks.iter().enumerate().min_by_key(|&(_, &rank)| rank).expect("never empty");
            if rank == NO_MERGE {
                return;
            }
            ids[at] = merges.merged[rank as usize];
            ids.remove(at + 1);
            ranks.remove(at + 1);
            ranks[at] = ids.get(at + 1).map_or(NO_MERGE, |&next| merges.rank(ids[at], next));
            if at > 0 {
                ranks[at - 1] = merges.rank(ids[at - 1], ids[at]);
            }
        }
    }

    fn merge_by_heap(&mut self) {
        let Self { merges, ids, ranks, links, queue } = self;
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
            ids[left] = merges.merged[rank as usize];
            (ids[right], ranks[right], ranks[left]) = (NO_SYMBOL, NO_MERGE, NO_MERGE);
            links[left].1 = next;
            if next < length {
                links[next as usize].0 = at;
            }
            for (first, second) in [(previous, at), (at, next)] {
                if first < length && second < length {
                    let rank = merges.rank(ids[first as usize], ids[second as usize]);
                    ranks[first as usize] = rank;
                    queue.extend((rank != NO_MERGE).then_some(Reverse((rank, first))));
                }
            }
        }
        ids.retain(|&id| id != NO_SYMBOL);
    }
}
