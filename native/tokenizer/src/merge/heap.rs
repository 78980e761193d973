//! Merges a word of any length, keeping its pairs in a heap.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::pairs::{Merge, NO_MERGE, PairLookup};

#[derive(Default)]
pub struct HeapMerger {
    /// The merge for the pair that starts at each symbol.
    merges: Vec<Merge>,
    /// The previous and the next symbol that have not been merged away.
    links: Vec<(u32, u32)>,
    /// A pair's rank, then its position.
    queue: BinaryHeap<Reverse<u64>>,
}

fn entry(merge: Merge, at: u32) -> Option<Reverse<u64>> {
    (merge != NO_MERGE).then_some(Reverse(u64::from(merge.rank) << 32 | u64::from(at)))
}

impl HeapMerger {
    /// Merges in place. Returns each token's range of symbols; its id is in `ids` at the start of that range.
    pub fn merge(&mut self, ids: &mut [u32], pairs: PairLookup) -> impl Iterator<Item = (usize, usize)> + use<'_> {
        let Self { merges, links, queue } = self;
        let length = ids.len() as u32;
        merges.clear();
        merges.extend(ids.windows(2).map(|pair| pairs.get(pair[0], pair[1])).chain([NO_MERGE]));
        links.clear();
        links.extend((0..length).map(|at| (at.wrapping_sub(1), at + 1)));
        queue.extend(merges.iter().zip(0..).filter_map(|(&merge, at)| entry(merge, at)));
        while let Some(Reverse(best)) = queue.pop() {
            let (at, left) = (best as u32, best as u32 as usize);
            // An entry goes stale when either of its symbols merges with something else.
            if merges[left].rank != (best >> 32) as u32 {
                continue;
            }
            let (previous, right) = (links[left].0, links[left].1 as usize);
            let next = links[right].1;
            ids[left] = merges[left].id;
            (merges[left], merges[right]) = (NO_MERGE, NO_MERGE);
            links[left].1 = next;
            if next < length {
                links[next as usize].0 = at;
            }
            for (first, second) in [(previous, at), (at, next)] {
                if first < length && second < length {
                    merges[first as usize] = pairs.get(ids[first as usize], ids[second as usize]);
                    queue.extend(entry(merges[first as usize], first));
                }
            }
        }
        let range_at = |start: usize| Some((start, links.get(start)?.1 as usize));
        std::iter::successors(range_at(0), move |&(_, end)| range_at(end))
    }
}
