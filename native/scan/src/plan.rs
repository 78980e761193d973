//! Cuts a dataset into segments. They depend on the dataset alone, so no result depends on the number of threads.

use std::{ops::Range, sync::Arc};

use bytes::Bytes;

use base::{failure::Result, model::Tokens};
use dataset::{
    Dataset, Shard,
    masks::{MaskReader, Masked},
};
use formats::tensor::{IdBuffer, LazyTensor};

/// The stream is divided into this many equal sections, one for each point of a chart.
pub const SECTIONS: u64 = 512;
/// At the maximum size, clearing and merging a histogram costs a few percent of filling it.
const SEGMENT_TOKENS: std::ops::RangeInclusive<u64> = 512..=1 << 22;
/// How far a check can read past a segment's edges, to see patterns that cross them.
pub const MARGIN: u64 = 1 << 16;
const SAMPLES_PER_SHARD: u64 = 8;
const SAMPLE_TOKENS: u64 = 1 << 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Coverage<'a> {
    Whole,
    /// Evenly spaced parts of each shard, its head and its tail among them.
    Sample,
    /// The shards with these indexes, in ascending order.
    Shards(&'a [usize]),
}

/// A segment that has not been read. Reading may mean decompressing, so it is left to the worker.
pub struct PlannedSegment<'a> {
    shard_index: usize,
    shard: &'a Shard,
    tensor: Arc<LazyTensor>,
    range: Range<u64>,
}

impl<'a> PlannedSegment<'a> {
    pub fn load(self) -> Result<Segment<'a>> {
        let Self { shard_index, shard, tensor, range } = self;
        let header = if range.start == 0 { shard.header(&tensor)? } else { Bytes::new() };
        let margins = [range.start, shard.tokens() - range.end].map(|room| room.min(MARGIN));
        let ids = Arc::new(tensor.ids(range.clone(), margins)?);
        let is_compared = shard.listed.is_some() && !tensor.stores_plain_ids();
        let stored = is_compared.then(|| tensor.stored(range.clone())).transpose()?;
        Ok(Segment { shard_index, shard, ids, first: range.start - margins[0], header, stored, range })
    }
}

/// A range of one shard, with its margins.
pub struct Segment<'a> {
    pub shard_index: usize,
    pub shard: &'a Shard,
    ids: Arc<IdBuffer>,
    /// Where `ids` start in the shard.
    first: u64,
    header: Bytes,
    stored: Option<Bytes>,
    /// Inside the shard.
    pub range: Range<u64>,
}

impl Segment<'_> {
    #[inline]
    pub fn tokens(&self) -> Tokens<'_> {
        self.slice_with_margins(self.range.clone())
    }

    /// The tokens in a range of the shard, clipped at [`MARGIN`] past the segment's end. The range must not start more
    /// than [`MARGIN`] before the segment.
    #[inline]
    pub fn slice_with_margins(&self, range: Range<u64>) -> Tokens<'_> {
        assert!(range.start >= self.first);
        let held = self.ids.tokens();
        let [start, end] = [range.start, range.end].map(|at| (at - self.first).min(held.len() as u64) as usize);
        held.slice(start..end)
    }

    /// Its range in the stream.
    pub fn span(&self) -> Range<u64> {
        self.at()..self.shard.start + self.range.end
    }

    /// The tokens in a range of the stream, which must lie inside the segment.
    #[inline]
    pub fn slice(&self, span: Range<u64>) -> Tokens<'_> {
        self.slice_with_margins(span.start - self.shard.start..span.end - self.shard.start)
    }

    /// A range of the stream inside it, as a segment of its own. It has no bytes for a checksum.
    pub fn part(&self, span: Range<u64>) -> Self {
        let range = span.start - self.shard.start..span.end - self.shard.start;
        Self { ids: self.ids.clone(), header: Bytes::new(), stored: None, range, ..*self }
    }

    /// The bytes that a checksum covers before the tokens. Empty except in a shard's first segment.
    pub fn header(&self) -> &[u8] {
        &self.header
    }

    /// The tokens as a manifest's checksum covers them.
    pub fn stored(&self) -> &[u8] {
        self.stored.as_deref().unwrap_or_else(|| self.tokens().as_bytes())
    }

    /// What the masks say of its tokens, and of a few on each side.
    pub(crate) fn masked(&self, masks: &MaskReader) -> Result<Masked> {
        const REACH: u64 = 8;
        let from = self.range.start.saturating_sub(REACH);
        masks.read(self.shard.start, from, self.slice_with_margins(from..self.range.end + REACH))
    }

    pub fn token_count(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// Its first token's position in the stream.
    #[inline]
    pub fn at(&self) -> u64 {
        self.shard.start + self.range.start
    }

    pub fn ends_shard(&self) -> bool {
        self.range.end == self.shard.tokens()
    }
}

/// Which of the [`SECTIONS`] holds a position.
pub fn section_of(dataset: &Dataset, position: u64) -> usize {
    (u128::from(position) * u128::from(SECTIONS) / u128::from(dataset.tokens)) as usize
}

fn ranges(dataset: &Dataset, tokens: u64, coverage: Coverage) -> impl Iterator<Item = Range<u64>> + use<> {
    let sampled = coverage == Coverage::Sample && tokens > SAMPLES_PER_SHARD * SAMPLE_TOKENS;
    let longest = dataset.tokens.div_ceil(SECTIONS).clamp(*SEGMENT_TOKENS.start(), *SEGMENT_TOKENS.end());
    let count = if sampled { SAMPLES_PER_SHARD } else { tokens.div_ceil(longest) };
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

pub fn segments<'a>(
    dataset: &'a Dataset,
    coverage: Coverage<'a>,
) -> impl Iterator<Item = Result<PlannedSegment<'a>>> + Send {
    covered(dataset, coverage).flat_map(move |(shard_index, shard)| {
        let tensor = shard.tensor().map(Arc::new);
        let segment = move |range| Ok(PlannedSegment { shard_index, shard, tensor: tensor.clone()?, range });
        ranges(dataset, shard.tokens(), coverage).map(segment)
    })
}
