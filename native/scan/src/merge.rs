//! Adds up the summaries of segments, in stream order.

use rustc_hash::FxHashMap;

use dataset::{
    Dataset,
    documents::{BlockDocuments, Document, DocumentPart, DocumentPositions, Joiner, Mark},
};

use crate::{Counts, Scan, Section, Segment, ShardStats, Sketch, counts::CountTotals, plan::section_of};

pub struct SegmentSummary {
    pub shard_index: usize,
    pub counts: Counts,
    /// How many documents begin in the segment.
    pub documents: u64,
    /// The length histogram of the documents that lie wholly in the segment.
    lengths: FxHashMap<u64, u64>,
    fragments: Vec<DocumentPart>,
    section: Section,
    untrained: Option<u64>,
    ends_shard: bool,
}

impl SegmentSummary {
    pub fn of(segment: &Segment, counts: Counts, documents: Option<&BlockDocuments>, untrained: Option<u64>) -> Self {
        let (at, tokens, mut lengths) = (segment.at(), counts.tokens, FxHashMap::default());
        for Document { span, count, .. } in documents.into_iter().flat_map(BlockDocuments::whole) {
            *lengths.entry(span.end - span.start).or_default() += count;
        }
        Self {
            shard_index: segment.shard_index,
            documents: documents.map_or(0, BlockDocuments::begun),
            lengths,
            fragments: documents.into_iter().flat_map(BlockDocuments::fragments).collect(),
            section: Section { at, tokens, entropy_bits: counts.entropy_bits(), sketch: Sketch::of(&counts) },
            ends_shard: segment.ends_shard(),
            untrained,
            counts,
        }
    }
}

pub struct ScanMerger<'a> {
    dataset: &'a Dataset,
    /// Document lengths and positions are valid only if no segment is skipped.
    is_full_scan: bool,
    scan: Scan,
    whole: CountTotals,
    val: CountTotals,
    /// Running totals for the current shard, if it has several segments.
    shard: Option<CountTotals>,
    lengths: FxHashMap<u64, u64>,
    joiner: Joiner,
    /// How many documents began before the shard that is being read.
    before_shard: u64,
}

impl<'a> ScanMerger<'a> {
    pub fn new(dataset: &'a Dataset, is_full_scan: bool) -> Self {
        let positions = DocumentPositions { marks: vec![Mark::default()] };
        let scan = Scan { shards: vec![None; dataset.shards.len()], positions, ..Scan::default() };
        let (whole, val, lengths, joiner) = Default::default();
        Self { dataset, is_full_scan, scan, whole, val, shard: None, lengths, joiner, before_shard: 0 }
    }

    /// Returns a shard's counts when this was its last segment.
    pub fn add(&mut self, summary: SegmentSummary) -> Option<Counts> {
        let SegmentSummary { shard_index, counts, documents, lengths, fragments, section, untrained, ends_shard } =
            summary;
        untrained.into_iter().for_each(|tokens| *self.scan.untrained.get_or_insert(0) += tokens);
        self.scan.documents += documents;
        if self.is_full_scan {
            self.scan.positions.marks.push(Mark { at: section.at + section.tokens, documents: self.scan.documents });
            let joined =
                fragments.iter().filter_map(|part| self.joiner.add(part)).map(|it| (it.span.end - it.span.start, 1));
            joined.chain(lengths).for_each(|(length, count)| *self.lengths.entry(length).or_default() += count);
        }
        self.add_section(section);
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
        let counts = self.shard.take().map_or(counts, CountTotals::into_counts);
        let begun = self.scan.documents - std::mem::replace(&mut self.before_shard, self.scan.documents);
        let documents =
            self.dataset.indexed.then_some(begun).or(self.dataset.separator().map(|separator| counts.of(separator)));
        self.scan.shards[shard_index] = Some(ShardStats { documents, entropy_bits: counts.entropy_bits() });
        Some(counts)
    }

    fn add_section(&mut self, next: Section) {
        // Use the midpoint, since rounding can start a segment one token before its section.
        let place = |section: &Section| section_of(self.dataset, section.at + section.tokens / 2);
        match self.scan.sections.last_mut().filter(|last| place(last) == place(&next)) {
            Some(last) => {
                last.tokens += next.tokens;
                last.entropy_bits += (next.entropy_bits - last.entropy_bits) * next.tokens as f64 / last.tokens as f64;
                last.sketch.add(&next.sketch);
            }
            None => self.scan.sections.push(next),
        }
    }

    pub fn snapshot(&self) -> Scan {
        let (counts, val_counts) = (self.whole.clone().into_counts(), self.val.clone().into_counts());
        let lengths = self.lengths.iter().map(|(&length, &count)| (length, count)).collect();
        Scan { lengths, counts, val_counts, ..self.scan.clone() }
    }

    pub fn finish(self) -> Scan {
        Scan { complete: self.is_full_scan, ..self.snapshot() }
    }
}
