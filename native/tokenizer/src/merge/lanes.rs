//! Merges short words side by side, one per lane. Each merge depends on a table lookup after the previous one, so the
//! words take one step each in turn, which hides the memory latency.

use std::{hint::select_unpredictable, ops::Range};

use super::pairs::PairLookup;

/// More would not fit the first-level cache.
const MAX_LANES: usize = 32;
const POSITION_BITS: u32 = 6;
const NO_PAIR: u32 = u32::MAX << POSITION_BITS;
/// A sentinel in a lane's last position, which acts as the neighbour of both ends of the word.
const SENTINEL: u32 = u32::MAX - 1;

/// A word of fewer than `N` symbols. A symbol that is merged away leaves a hole, so that nothing moves.
struct Lane<const N: usize> {
    /// For the pair that starts at each position: its rank, then the position in the low bits. The smallest merges
    /// next.
    order: [u32; N],
    merged: [u32; N],
    ids: [u32; N],
    live: u64,
    /// The positions of the latest merged symbol and its neighbours: previous, itself, next.
    changed: [usize; 3],
    word: usize,
}

impl<const N: usize> Lane<N> {
    #[inline(always)]
    fn new(word: usize, symbols: &[u32], pairs: PairLookup) -> Self {
        let live = ((1 << symbols.len()) - 1) | 1 << (N - 1);
        let mut lane = Self { order: [NO_PAIR; N], merged: [0; N], ids: [SENTINEL; N], live, changed: [0; 3], word };
        lane.ids[..symbols.len()].copy_from_slice(symbols);
        (1..symbols.len()).for_each(|right| lane.rank(right - 1, right, pairs));
        lane
    }

    /// `% N` never changes a position. It lets the compiler drop the bounds checks.
    #[inline(always)]
    fn rank(&mut self, left: usize, right: usize, pairs: PairLookup) {
        let merge = pairs.get(self.ids[left % N], self.ids[right % N]);
        (self.order[left % N], self.merged[left % N]) = (merge.rank << POSITION_BITS | left as u32, merge.id);
    }

    #[inline(always)]
    fn after(&self, at: usize) -> usize {
        (self.live & !1 << at).trailing_zeros() as usize % N
    }

    /// Merges the best pair, if there is one, and starts fetching the two pairs that this makes.
    #[inline(always)]
    fn merge_best(&mut self, pairs: PairLookup) -> bool {
        let best = self.order.iter().fold(u32::MAX, |best, &order| best.min(order));
        if best >= NO_PAIR {
            return false;
        }
        let at = best as usize % N;
        let removed = self.after(at);
        (self.ids[at], self.order[removed]) = (self.merged[at], NO_PAIR);
        self.live &= !(1 << removed);
        let earlier = self.live & ((1 << at) - 1);
        let (before, after) =
            (select_unpredictable(at == 0, N - 1, (earlier | 1).ilog2() as usize % N), self.after(at));
        self.changed = [before, at, after];
        pairs.prefetch(self.ids[before], self.ids[at]);
        pairs.prefetch(self.ids[at], self.ids[after]);
        true
    }

    #[inline(always)]
    fn write_over(&self, ids: &mut [u32], word: &mut Range<usize>) {
        let mut live = self.live & !(1 << (N - 1));
        word.end = word.start + live.count_ones() as usize;
        for id in &mut ids[word.clone()] {
            *id = self.ids[live.trailing_zeros() as usize % N];
            live &= live - 1;
        }
    }
}

#[derive(Default)]
pub struct Lanes<const N: usize> {
    lanes: Vec<Lane<N>>,
    pub waiting: Vec<usize>,
}

impl<const N: usize> Lanes<N> {
    /// Merges the words that are waiting, each in its place in `ids`.
    #[inline(always)]
    pub fn merge(&mut self, ids: &mut [u32], words: &mut [Range<usize>], pairs: PairLookup) {
        let Self { lanes, waiting } = self;
        while !(lanes.is_empty() && waiting.is_empty()) {
            while let Some(word) = waiting.pop_if(|_| lanes.len() < MAX_LANES) {
                lanes.push(Lane::new(word, &ids[words[word].clone()], pairs));
            }
            for index in (0..lanes.len()).rev() {
                let lane = &mut lanes[index];
                if !lane.merge_best(pairs) {
                    lane.write_over(ids, &mut words[lane.word]);
                    lanes.swap_remove(index);
                }
            }
            for lane in lanes.iter_mut().rev() {
                let [before, at, after] = lane.changed;
                lane.rank(before, at, pairs);
                lane.rank(at, after, pairs);
            }
        }
    }
}
