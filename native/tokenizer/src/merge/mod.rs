//! BPE on words of symbols: always the pair of lowest rank, the leftmost among equals.

mod heap;
mod lanes;
mod pairs;

use std::ops::Range;

use base::cpu;

use self::{heap::HeapMerger, lanes::Lanes, pairs::PairLookup};

pub use pairs::{MAX_RANKS, Merge, Pairs};

const SHORT: usize = 16;
const LONG: usize = 64;

/// Merges a batch of words. Its scratch space outlives them, so that merging allocates nothing.
pub struct Merger<'a> {
    pairs: PairLookup<'a>,
    ids: Vec<u32>,
    /// Each word's range in `ids`.
    words: Vec<Range<usize>>,
    short: Lanes<SHORT>,
    long: Lanes<LONG>,
    heap: HeapMerger,
}

impl<'a> Merger<'a> {
    pub fn new(pairs: &'a Pairs) -> Self {
        let (ids, words, short, long, heap) = Default::default();
        Self { pairs: pairs.lookup(), ids, words, short, long, heap }
    }

    pub fn clear(&mut self) {
        self.ids.clear();
        self.words.clear();
    }

    /// Adds the word whose symbols `append_symbols` appends, and returns its number.
    #[inline]
    pub fn add(&mut self, append_symbols: impl FnOnce(&mut Vec<u32>)) -> usize {
        let (start, number) = (self.ids.len(), self.words.len());
        append_symbols(&mut self.ids);
        match self.ids.len() - start {
            0..2 => {}
            2..SHORT => self.short.waiting.push(number),
            SHORT..LONG => self.long.waiting.push(number),
            _ => {
                let mut end = start;
                for (first, _) in self.heap.merge(&mut self.ids[start..], self.pairs) {
                    self.ids[end] = self.ids[start + first];
                    end += 1;
                }
                self.ids.truncate(end);
            }
        }
        self.words.push(start..self.ids.len());
        number
    }

    pub fn merge(&mut self) {
        cpu::with_wide_vectors(
            #[inline(always)]
            || self.merge_in_lanes(),
        );
    }

    #[inline(always)]
    fn merge_in_lanes(&mut self) {
        self.short.merge(&mut self.ids, &mut self.words, self.pairs);
        self.long.merge(&mut self.ids, &mut self.words, self.pairs);
    }

    /// A word's ids. Call it after [`Self::merge`].
    pub fn ids_of(&self, word: usize) -> &[u32] {
        &self.ids[self.words[word].clone()]
    }

    /// Merges one word on its own. Returns each id with the symbol offset at which it ends.
    pub fn merge_with_ends(&mut self, mut symbols: Vec<u32>) -> Vec<(u32, usize)> {
        self.heap.merge(&mut symbols, self.pairs).map(|(start, end)| (symbols[start], end)).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    fn reference_merge(mut ids: Vec<u32>, rules: &[(u32, u32, Merge)]) -> Vec<u32> {
        let rule = |ids: &[u32], at: usize| {
            let (.., merge) = rules.iter().rfind(|&&(left, right, _)| [left, right] == ids[at..at + 2])?;
            Some((merge.rank, at, merge.id))
        };
        while let Some((_, at, id)) = (0..ids.len().saturating_sub(1)).filter_map(|at| rule(&ids, at)).min() {
            ids.splice(at..at + 2, [id]);
        }
        ids
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_way_of_merging_agrees(
            rules in vec((0..7_u32, 0..7_u32, 0..20_u32, 0..7_u32), 0..40),
            words in vec(vec(0..4_u32, 0..70), 0..50),
            is_portable: bool,
        ) {
            let rules: Vec<_> = rules.into_iter().map(|(left, right, rank, id)| (left, right, Merge { rank, id })).collect();
            let pairs = Pairs::of(&rules);
            let mut merger = Merger::new(&pairs);
            words.iter().for_each(|word| _ = merger.add(|symbols| symbols.extend(word)));
            if is_portable { merger.merge_in_lanes() } else { merger.merge() }
            for (number, word) in words.into_iter().enumerate() {
                prop_assert_eq!(merger.ids_of(number), reference_merge(word, &rules));
            }
        }
    }
}
