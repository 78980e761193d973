//! Adds up the summaries of segments, in stream order.

use rustc_hash::FxHashMap;

use super::{Counts, Mark, Scan, Segment, ShardStats, Sketch, Stretch, counts::Tally, plan::stretch_of};
use crate::dataset::{Begun, Dataset};

pub struct Summary {
    pub shard_index: usize,
    pub counts: Counts,
    /// Where its separators make documents begin.
    boundaries: Vec<u64>,
    /// In their place, the documents of an index.
    begun: Begun,
    stretch: Stretch,
    ends_shard: bool,
}

impl Summary {
    pub fn of(dataset: &Dataset, segment: &Segment, counts: Counts, separators: &[u64], begun: Option<Begun>) -> Self {
        let separators = if begun.is_some() { &[] } else { separators };
        let (at, tokens) = (segment.at(), counts.tokens);
        Self {
            shard_index: segment.shard_index,
            boundaries: separators.iter().filter_map(|offset| dataset.boundary(segment.shard.start + offset)).collect(),
            stretch: Stretch { at, tokens, entropy_bits: counts.entropy_bits(), sketch: Sketch::of(&counts) },
            ends_shard: segment.ends_shard(),
            begun: begun.unwrap_or_default(),
            counts,
        }
    }

    pub fn documents(&self) -> u64 {
        self.boundaries.len() as u64 + self.begun.count()
    }
}

pub struct Merger<'a> {
    dataset: &'a Dataset,
    /// Document lengths mean something only when no segment is left out.
    unbroken: bool,
    scan: Scan,
    whole: Tally,
    val: Tally,
    /// The segments so far of a shard that has several.
    shard: Option<Tally>,
    lengths: FxHashMap<u64, u64>,
    boundaries: u64,
    document_start: u64,
    /// The documents so far of the index that is being read.
    listed: u64,
}

impl<'a> Merger<'a> {
    pub fn new(dataset: &'a Dataset, unbroken: bool) -> Self {
        let scan = Scan { shards: vec![None; dataset.shards.len()], ..Scan::default() };
        let (whole, val, lengths) = Default::default();
        Self { dataset, unbroken, scan, whole, val, shard: None, lengths, boundaries: 0, document_start: 0, listed: 0 }
    }

    /// Returns a shard's counts when this was its last segment.
    pub fn add(
        &mut self,
        Summary { shard_index, counts, boundaries, begun, stretch, ends_shard }: Summary,
    ) -> Option<Counts> {
        self.scan.marks.push(Mark { at: stretch.at, boundaries: self.boundaries });
        self.boundaries += boundaries.len() as u64 + begun.count();
        self.add_listed(&begun);
        boundaries.into_iter().for_each(|at| self.end_document(at));
        self.add_stretch(stretch);
        self.whole.add(&counts);
        if self.dataset.shards[shard_index].is_val() {
            self.val.add(&counts);
        }
        if !ends_shard || self.shard.is_some() {
            self.shard.get_or_insert_default().add(&counts);
        }
        if !ends_shard {
            return None;
        }
        let counts = self.shard.take().map_or(counts, Tally::into_counts);
        let listed = self.dataset.indexed.then_some(std::mem::take(&mut self.listed));
        let documents = listed.or(self.dataset.separator().map(|separator| counts.of(separator)));
        self.scan.shards[shard_index] = Some(ShardStats { documents, entropy_bits: counts.entropy_bits() });
        Some(counts)
    }

    fn add_listed(&mut self, begun: &Begun) {
        self.listed += begun.count();
        let lengths = begun.spans.iter().map(|span| (span.end - span.start, 1)).chain([(0, begun.empty)]);
        for (length, count) in lengths.filter(|&(_, count)| self.unbroken && count > 0) {
            *self.lengths.entry(length).or_default() += count;
        }
    }

    fn end_document(&mut self, at: u64) {
        if self.unbroken {
            *self.lengths.entry(at - std::mem::replace(&mut self.document_start, at)).or_default() += 1;
        }
    }

    fn add_stretch(&mut self, next: Stretch) {
        // By the middle, since a segment may start a token short of its stretch.
        let place = |stretch: &Stretch| stretch_of(self.dataset, stretch.at + stretch.tokens / 2);
        match self.scan.stretches.last_mut().filter(|last| place(last) == place(&next)) {
            Some(last) => {
                last.tokens += next.tokens;
                last.entropy_bits += (next.entropy_bits - last.entropy_bits) * next.tokens as f64 / last.tokens as f64;
                last.sketch.add(&next.sketch);
            }
            None => self.scan.stretches.push(next),
        }
    }

    pub fn so_far(&self) -> Scan {
        let (counts, val_counts) = (self.whole.clone().into_counts(), self.val.clone().into_counts());
        let lengths = self.lengths.iter().map(|(&length, &count)| (length, count)).collect();
        Scan {
            lengths,
            documents: self.boundaries + u64::from(counts.tokens > 0 && !self.dataset.indexed),
            counts,
            val_counts,
            ..self.scan.clone()
        }
    }

    pub fn finish(mut self) -> Scan {
        if self.dataset.tokens > 0 && self.dataset.separator().is_some() && !self.dataset.indexed {
            self.end_document(self.dataset.tokens);
        }
        Scan { complete: self.unbroken, ..self.so_far() }
    }
}
