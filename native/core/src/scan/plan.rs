//! Cuts a dataset into segments. They depend on the dataset alone, so no result depends on the number of threads.

use std::{ops::Range, sync::Arc};

use crate::{
    dataset::{Dataset, Reader, Shard, Tokens},
    failure::Result,
};

/// Charts along the stream have at most this many points.
pub const STRETCHES: u64 = 512;
/// At the upper end, clearing and merging a histogram is a few percent of filling it.
const SEGMENT_TOKENS: std::ops::RangeInclusive<u64> = 512..=1 << 22;
/// How far past its edges a segment can be read, for what straddles them.
pub const MARGIN: u64 = 1 << 16;
const SAMPLES_A_SHARD: u64 = 8;
const SAMPLE_TOKENS: u64 = 1 << 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Coverage<'a> {
    Whole,
    /// Evenly spaced parts of each shard, its head and its tail among them.
    Sample,
    /// Shards by index, rising.
    Shards(&'a [usize]),
}

/// A range of one shard. The shard stays mapped while any of its segments lives.
pub struct Segment<'a> {
    pub shard_index: usize,
    pub shard: &'a Shard,
    reader: Arc<Reader>,
    /// Inside the shard.
    pub range: Range<u64>,
}

impl Segment<'_> {
    pub fn tokens(&self) -> Tokens<'_> {
        self.reader.read(self.range.clone())
    }

    /// A range of the shard, cut to what lies within [`MARGIN`] of the segment's end. It starts no further than
    /// that before the segment.
    pub fn near(&self, range: Range<u64>) -> Tokens<'_> {
        assert!(range.start + MARGIN >= self.range.start);
        self.reader.read(range.start..range.end.min(self.range.end + MARGIN))
    }

    /// The bytes of the file before its tokens.
    pub fn header(&self) -> &[u8] {
        self.reader.header()
    }

    pub fn token_count(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// Its first token's position in the stream.
    pub fn at(&self) -> u64 {
        self.shard.start + self.range.start
    }

    pub fn ends_shard(&self) -> bool {
        self.range.end == self.shard.tokens()
    }
}

/// Which of the [`STRETCHES`] holds a position.
pub fn stretch_of(dataset: &Dataset, position: u64) -> usize {
    (u128::from(position) * u128::from(STRETCHES) / u128::from(dataset.tokens)) as usize
}

fn ranges(dataset: &Dataset, tokens: u64, coverage: Coverage) -> impl Iterator<Item = Range<u64>> + use<> {
    let sampled = coverage == Coverage::Sample && tokens > SAMPLES_A_SHARD * SAMPLE_TOKENS;
    let longest = dataset.tokens.div_ceil(STRETCHES).clamp(*SEGMENT_TOKENS.start(), *SEGMENT_TOKENS.end());
    let count = if sampled { SAMPLES_A_SHARD } else { tokens.div_ceil(longest) };
    let part = move |whole: u64, number: u64, of: u64| (u128::from(whole) * u128::from(number) / u128::from(of)) as u64;
    (0..count).map(move |number| {
        if sampled {
            let start = part(tokens - SAMPLE_TOKENS, number, count - 1);
            start..start + SAMPLE_TOKENS
        } else {
            part(tokens, number, count)..part(tokens, number + 1, count)
        }
    })
}

fn covered<'a>(dataset: &'a Dataset, coverage: Coverage<'a>) -> impl Iterator<Item = (usize, &'a Shard)> {
    dataset.shards.iter().enumerate().filter(move |(index, shard)| {
        shard.tokens() > 0 && !matches!(coverage, Coverage::Shards(chosen) if chosen.binary_search(index).is_err())
    })
}

pub fn planned_bytes(dataset: &Dataset, coverage: Coverage) -> u64 {
    let bytes =
        |shard: &Shard| shard.bytes_of(ranges(dataset, shard.tokens(), coverage).map(|it| it.end - it.start).sum());
    covered(dataset, coverage).map(|(_, shard)| bytes(shard)).sum()
}

pub fn segments<'a>(dataset: &'a Dataset, coverage: Coverage<'a>) -> impl Iterator<Item = Result<Segment<'a>>> + Send {
    covered(dataset, coverage).flat_map(move |(shard_index, shard)| {
        let reader = shard.reader().map(Arc::new);
        let segment = move |range| Ok(Segment { shard_index, shard, reader: reader.clone()?, range });
        ranges(dataset, shard.tokens(), coverage).map(segment)
    })
}
