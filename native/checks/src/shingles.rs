//! A document as its set of five-token shingles: their Jaccard similarity, and MinHash bands that similar sets share.

use xxhash_rust::xxh3::xxh3_64;

use tokenizer::Tokenizer;

pub const BANDS: usize = 16;
const SHINGLE_TOKENS: usize = 5;
const MAX_ROWS: usize = 8;
const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

pub struct Shingler {
    /// By id. Shingles of indentation would make unrelated code alike.
    is_whitespace: Vec<bool>,
    rows: usize,
    /// Every distance between two bins, in a fixed random order.
    shifts: Vec<usize>,
}

fn mix(value: u64) -> u64 {
    let product = u128::from(value ^ 0xA076_1D64_78BD_642F) * 0xE703_7ED1_A0B4_28DB;
    (product >> 64) as u64 ^ product as u64
}

impl Shingler {
    pub fn new(tokenizer: Option<&Tokenizer>, similarity: f64) -> Self {
        let is_whitespace = tokenizer.map_or(vec![], |Tokenizer { vocabulary, .. }| {
            let bytes = (0..vocabulary.size()).map(|id| vocabulary.bytes_of(id));
            bytes.map(|bytes| bytes.is_some_and(|bytes| bytes.trim_ascii().is_empty())).collect()
        });
        // A pair at the threshold then shares a band with a chance of a quarter or more, and one of the 16 with 99%.
        let rows = (1..=MAX_ROWS).rfind(|&rows| similarity.powi(rows as i32) >= 0.25).unwrap_or(1);
        let mut shifts: Vec<_> = (1..BANDS * rows).collect();
        shifts.sort_by_key(|&shift| mix(shift as u64));
        Self { is_whitespace, rows, shifts }
    }

    pub fn is_whitespace(&self, id: u32) -> bool {
        self.is_whitespace.get(id as usize) == Some(&true)
    }

    /// A document of under five tokens is one shingle.
    fn for_each(&self, ids: &[u32], mut visit: impl FnMut(u64)) {
        let mut kept = vec![0; ids.len()];
        let mut count = 0;
        for &id in ids {
            kept[count] = id;
            count += usize::from(!self.is_whitespace(id));
        }
        let term = |id: u32| u64::from(id) + 1;
        let (first, later) = kept[..count].split_at(count.min(SHINGLE_TOKENS));
        let mut hash = first.iter().fold(0_u64, |hash, &id| hash.wrapping_mul(MULTIPLIER).wrapping_add(term(id)));
        if count > 0 {
            visit(mix(hash));
        }
        let oldest_factor = MULTIPLIER.wrapping_pow(SHINGLE_TOKENS as u32);
        for (&new, &old) in later.iter().zip(&kept) {
            hash = hash
                .wrapping_mul(MULTIPLIER)
                .wrapping_add(term(new).wrapping_sub(term(old).wrapping_mul(oldest_factor)));
            visit(mix(hash));
        }
    }

    /// Sorted, and each once.
    pub fn set(&self, ids: &[u32]) -> Vec<u64> {
        let mut shingles = Vec::with_capacity(ids.len());
        self.for_each(ids, |shingle| shingles.push(shingle));
        shingles.sort_unstable();
        shingles.dedup();
        shingles
    }

    /// One-permutation MinHash: a shingle is hashed once, into one bin. `None` if there is no shingle.
    pub fn bands(&self, ids: &[u32]) -> Option<[u64; BANDS]> {
        let (count, mut bins) = (BANDS * self.rows, [u32::MAX; BANDS * MAX_ROWS]);
        self.for_each(ids, |shingle| {
            let bin = &mut bins[(((shingle >> 32) * count as u64) >> 32) as usize % (BANDS * MAX_ROWS)];
            *bin = (*bin).min(shingle as u32);
        });
        let own = [&bins[..count], &bins[..count]].concat();
        // An empty bin borrows from one at a scattered distance. Borrowing from neighbours would let one changed
        // shingle of a short document spoil every band.
        let mut shifts = self.shifts.iter();
        while bins[..count].iter().fold(false, |found, &bin| found | (bin == u32::MAX)) {
            for (bin, &other) in bins[..count].iter_mut().zip(&own[*shifts.next()?..]) {
                *bin = if *bin == u32::MAX { other } else { *bin };
            }
        }
        Some(std::array::from_fn(|band| {
            let rows: [u32; MAX_ROWS] = std::array::from_fn(|row| bins[row * BANDS + band]);
            xxh3_64(bytemuck::cast_slice(&rows))
        }))
    }
}

pub fn jaccard(first: &[u64], second: &[u64]) -> f64 {
    let (mut a, mut b, mut shared) = (0, 0, 0);
    while a < first.len() && b < second.len() {
        let (x, y) = (first[a], second[b]);
        (a, b, shared) = (a + usize::from(x <= y), b + usize::from(y <= x), shared + usize::from(x == y));
    }
    shared as f64 / (first.len() + second.len() - shared).max(1) as f64
}
