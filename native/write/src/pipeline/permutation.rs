//! A seeded order of any number of items, computed and never stored.

/// A Feistel network on the next power of four, applied again until it lands in range. The order that a seed gives
/// is a part of the output, so this can never change.
pub struct Permutation {
    pub length: u64,
    half_bits: u32,
    keys: [u64; 8],
}

/// SplitMix64's finalizer.
fn mix(value: u64) -> u64 {
    let value = (value ^ value >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let value = (value ^ value >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    value ^ value >> 31
}

impl Permutation {
    pub fn new(length: u64, seed: u64) -> Self {
        // Halves of under three bits would reach too few of the orders of a tiny corpus.
        let half_bits = length.next_power_of_two().trailing_zeros().div_ceil(2).max(3);
        let key = |round: usize| mix(mix(seed).wrapping_add((round as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15)));
        Self { length, half_bits, keys: std::array::from_fn(key) }
    }

    pub fn at(&self, mut place: u64) -> u64 {
        let mask = (1 << self.half_bits) - 1;
        loop {
            let halves = (place >> self.half_bits, place & mask);
            let (left, right) =
                self.keys.iter().fold(halves, |(left, right), key| (right, left ^ mix(right ^ key) & mask));
            place = left << self.half_bits | right;
            if place < self.length {
                return place;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_document_is_there_once() {
        for length in (1..70).chain([255, 256, 257, 5000]) {
            let permutation = Permutation::new(length, length);
            let mut order: Vec<_> = (0..length).map(|place| permutation.at(place)).collect();
            order.sort_unstable();
            assert!(order.into_iter().eq(0..length));
        }
    }

    #[test]
    fn any_document_is_as_likely_as_any_other_to_come_first() {
        let mut firsts = [0_u32; 10];
        (0..20_000).for_each(|seed| firsts[Permutation::new(10, seed).at(0) as usize] += 1);
        assert!(firsts.iter().all(|count| (1800..2200).contains(count)), "{firsts:?}");
    }
}
