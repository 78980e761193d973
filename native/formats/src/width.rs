//! Infers the width of a headerless file's ids from their values.

use rustc_hash::FxHashMap;

use base::{
    failure::Result,
    model::Dtype,
    wording::{exact, percent},
};
use storage::FileReader;

use crate::Evidence;

const SAMPLES: u64 = 4;
const SAMPLE_BYTES: u64 = 8192;
const MIN_HALVES: usize = 32;
/// No vocabulary in use has 2^19 ids, so the upper half of a 32-bit id is below this.
const UPPER_HALF_LIMIT: u16 = 8;

#[derive(Debug, PartialEq)]
pub enum Inferred {
    /// Ids of this type, and the evidence for it.
    Ids(Dtype, Evidence),
    /// Too short or too uniform. It may still be a shard like those beside it.
    Unclear,
    /// Nearly all zeros, which fit every width.
    Zeros,
    /// Floats or noise.
    NotIds,
}

/// Evenly spaced parts, each starting on a multiple of 8 bytes.
pub fn sample(file: &FileReader) -> Result<Vec<u8>> {
    let step = (file.source.bytes / SAMPLES / 8 * 8).max(SAMPLE_BYTES);
    let parts = (0..SAMPLES).map(|part| file.read_up_to(part * step..part * step + SAMPLE_BYTES));
    Ok(parts.collect::<Result<Vec<_>>>()?.concat())
}

pub fn infer(sample: &[u8]) -> Inferred {
    if sample.len() as u64 >= SAMPLE_BYTES && sample.iter().filter(|&&byte| byte != 0).count() * 1000 < sample.len() {
        return Inferred::Zeros;
    }
    // Skip zeros, which fit every width: a preallocated file that was never filled ends in them.
    let words = sample.chunks(8).filter(|word| word.iter().any(|&byte| byte != 0));
    let halves: Vec<_> = words.flat_map(|word| word.as_chunks().0).map(|&half| u16::from_le_bytes(half)).collect();
    if halves.len() < MIN_HALVES {
        return Inferred::Unclear;
    }
    for dtype in [Dtype::Int64, Dtype::Uint32] {
        let ids = halves.chunks_exact(dtype.width() / 2);
        let share = |test: fn(&&[u16]) -> bool| ids.clone().filter(test).count() as f64 / ids.len() as f64;
        // Labels, and padding, may be -100 or -1.
        let negative = share(|id| id[0] >= -100_i16 as u16 && id[1..].iter().all(|&half| half == u16::MAX));
        let small = share(|id| id[1] < UPPER_HALF_LIMIT && id[2..].iter().all(|&half| half == 0));
        let (small, dtype) = match negative > 0.0 && small >= 0.1 {
            true => (small + negative, if dtype == Dtype::Uint32 { Dtype::Int32 } else { dtype }),
            false => (small, dtype),
        };
        // With a handful of ids, as for DNA, every 16-bit value is as small as an upper half.
        if small >= 0.99 && (share(|id| id[0] >= UPPER_HALF_LIMIT) > 0.5 || share(|id| id[1] == 0) >= 0.99) {
            let (bits, small, count) = (dtype.bits(), percent(small), exact(ids.len() as u64));
            let evidence = Evidence::guess(format!(
                "read as {bits}-bit, {small} of {count} sampled values are small enough for ids."
            ));
            return Inferred::Ids(dtype, evidence);
        }
    }
    let mut counts = FxHashMap::default();
    halves.iter().for_each(|half| *counts.entry(half).or_insert(0_usize) += 1);
    let max_count = counts.values().copied().max().unwrap_or(0);
    // Tokenized text has one clearly most frequent id. Random ids do not, but they stay below a vocabulary's size.
    let has_frequent_id = max_count >= 3 && max_count * 100 >= halves.len();
    let has_ceiling = halves.len() >= 256 && halves.iter().all(|&half| half < 62_000);
    if counts.len() == 1 || (!has_frequent_id && halves.len() < 256) {
        return Inferred::Unclear;
    }
    if are_floats(&halves) || !(has_frequent_id || has_ceiling) {
        return Inferred::NotIds;
    }
    let (pairs, highest) = (halves.chunks_exact(2), halves.iter().copied().max().unwrap_or(0));
    let too_high = pairs.clone().filter(|pair| pair[1] >= UPPER_HALF_LIMIT).count() as f64 / pairs.len() as f64;
    let otherwise = match too_high {
        0.5.. => format!("{} would be past any vocabulary", percent(too_high)),
        _ => "their upper halves would vary as much as their lower".into(),
    };
    let [count, highest] = [halves.len() as u64, highest.into()].map(exact);
    let evidence =
        Evidence::guess(format!("read as 16-bit, {count} sampled values go up to {highest}. As 32-bit, {otherwise}."));
    Inferred::Ids(Dtype::Uint16, evidence)
}

/// Weights are small and about half are negative, so their sign and exponent bits fall in two bands.
fn are_floats(halves: &[u16]) -> bool {
    let upper = || halves.iter().skip(1).step_by(2);
    let in_bands = upper().filter(|&&half| (0x1000..0x4800).contains(&(half & 0x7FFF))).count();
    let negative = upper().filter(|&&half| half >= 0x8000).count();
    in_bands * 10 >= upper().len() * 9 && negative * 4 >= upper().len()
}
