//! Documents that are nearly the same as another, estimated from a sample.
//!
//! Each sampled document waits for the later ones that share the least and the greatest hash of its four-token runs.
//! Their exact Jaccard similarity is measured at the end. Every document is offered to the sample, so one text in a
//! million variants counts in full, and memory does not grow.

use std::ops::Range;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use base::{cpu, model::Tokens, parallel};
use dataset::{
    SourceFinder,
    documents::{BlockDocuments, DocumentPart, Joiner},
};

use super::{
    checksum::DUPLICATE_SHARD, entropy::LOW_ENTROPY, garbled_text::GARBLED_TEXT, padding::PADDING, prelude::*,
    tokenizer_fit::TOKENIZER_MISMATCH, width::WRONG_WIDTH,
};
use crate::{
    share::MIN_DOCUMENTS,
    shingles::{Shingler, jaccard},
};

pub const CHECK: Check = Check { codes: &[NEAR_DUPLICATES], thresholds: &[NEAR_DUPLICATES_LIMIT], start };

pub const NEAR_DUPLICATES: Code = Code(&CodeInfo {
    name: "near-duplicates",
    severity: Severity::Warning,
    title: "Near-duplicate documents",
    when: "Too many documents have a Jaccard similarity of 0.8 or more with another in their split, and are not exact copies. Past 2,048 documents, the share is that of a sample.",
    hint: || {
        text!("Look for a page template or a source that was crawled twice. Remove the copies with {}.", Command::Clean)
    },
    explained_by: &[
        WRONG_WIDTH,
        Code::INDEX_MISMATCH,
        LOW_ENTROPY,
        PADDING,
        TOKENIZER_MISMATCH,
        DUPLICATE_SHARD,
        GARBLED_TEXT,
    ],
    needs_tokens: true,
});

const NEAR_DUPLICATES_LIMIT: ThresholdInfo = ThresholdInfo {
    name: "near-duplicates",
    default: 0.2,
    range: 0.0..=1.0,
    meaning: "The greatest share of documents that may be near copies",
};

const SIMILARITY: f64 = 0.8;
const MAX_SAMPLED: usize = 2048;
/// How many documents a sampled one considers for each key, so that a key of boilerplate costs little.
const OFFERS_PER_KEY: u8 = 16;
const MAX_CANDIDATES: usize = 2;
const MAX_COMPARED_TOKENS: u64 = 1 << 16;

/// The least and the greatest value of three hashes. Two documents share one with a chance of their similarity, so a
/// pair at the threshold shares one of the three keys with a chance of 95%.
#[derive(Clone, Copy)]
pub struct Extremes {
    least: [u32; 3],
    greatest: [u32; 3],
}

impl Default for Extremes {
    fn default() -> Self {
        Self { least: [u32::MAX; 3], greatest: [0; 3] }
    }
}

impl Extremes {
    /// Each width has the loop that becomes vector code for it. Both give the same values.
    #[inline(always)]
    fn of(ids: Tokens) -> Self {
        let mut found = Self::default();
        match ids {
            Tokens::Wide(ids) => {
                ids.windows(4).for_each(|run| found.add_run(run[0] ^ run[1] << 16, run[2] ^ run[3] << 16));
            }
            Tokens::Narrow(ids) => {
                let joined = |&pair: &[u16; 2]| u32::from_le(bytemuck::cast(pair));
                for skipped in 0..2.min(ids.len()) {
                    let pairs = ids[skipped..].as_chunks().0;
                    for (front, back) in pairs.iter().zip(pairs.get(1..).unwrap_or_default()) {
                        found.add_run(joined(front), joined(back));
                    }
                }
            }
        }
        found
    }

    /// Takes a run of four ids, as two pairs.
    #[inline(always)]
    fn add_run(&mut self, front: u32, back: u32) {
        let sum = (front ^ 0x5BD1_E995).wrapping_mul(0x9E37_79B1).wrapping_add(back);
        let hash = (sum ^ sum >> 15).wrapping_mul(0xC2B2_AE3D);
        let hashes = [hash, hash.rotate_left(8), hash.rotate_left(16)];
        self.add(Self { least: hashes, greatest: hashes });
    }

    #[inline(always)]
    fn add(&mut self, other: Self) {
        for hash in 0..3 {
            self.least[hash] = self.least[hash].min(other.least[hash]);
            self.greatest[hash] = self.greatest[hash].max(other.greatest[hash]);
        }
    }

    fn keys(self) -> [u64; 3] {
        std::array::from_fn(|hash| u64::from(self.least[hash]) << 32 | u64::from(self.greatest[hash]))
    }

    fn differences(self, other: Self) -> usize {
        let pairs = self.least.into_iter().zip(other.least).chain(self.greatest.into_iter().zip(other.greatest));
        pairs.filter(|(own, other)| own != other).count()
    }
}

fn extremes(ids: Tokens) -> Extremes {
    cpu::with_wide_vectors(
        #[inline(always)]
        || Extremes::of(ids),
    )
}

struct Sampled {
    body: Range<u64>,
    extremes: Extremes,
    /// The most promising later documents, each with the number of extremes in which it differs.
    candidates: Vec<(usize, Range<u64>)>,
}

#[derive(Default)]
pub struct Sample {
    joiner: Joiner<Extremes>,
    documents: Vec<Sampled>,
    /// A document is sampled if the hash of its position ends in this many zeros.
    zero_bits: u32,
    /// By key: indexes into `documents`, each with the offers that it has left.
    waiting: FxHashMap<u64, Vec<(usize, u8)>>,
    is_in_train: bool,
}

impl Sample {
    fn add(&mut self, body: Range<u64>, extremes: Extremes, is_in_train: bool) {
        if std::mem::replace(&mut self.is_in_train, is_in_train) != is_in_train {
            self.waiting.clear();
        }
        for key in extremes.keys() {
            let Some(waiting) = self.waiting.get_mut(&key) else { continue };
            waiting.retain_mut(|(index, offers)| {
                let Sampled { extremes: own, candidates, .. } = &mut self.documents[*index];
                let candidate = (own.differences(extremes), body.clone());
                if !candidates.contains(&candidate) {
                    candidates.insert(candidates.partition_point(|known| known.0 <= candidate.0), candidate);
                    candidates.truncate(MAX_CANDIDATES);
                }
                *offers -= 1;
                *offers > 0
            });
        }
        if is_sampled(&body, self.zero_bits) {
            for key in extremes.keys() {
                self.waiting.entry(key).or_default().push((self.documents.len(), OFFERS_PER_KEY));
            }
            self.documents.push(Sampled { body, extremes, candidates: vec![] });
        }
        if self.documents.len() > MAX_SAMPLED {
            self.halve();
        }
    }

    fn halve(&mut self) {
        self.zero_bits += 1;
        let (mut kept, mut new_indexes) = (0, vec![]);
        self.documents.retain(|document| {
            let stays = is_sampled(&document.body, self.zero_bits);
            new_indexes.push(stays.then_some(kept));
            kept += usize::from(stays);
            stays
        });
        self.waiting.retain(|_, waiting| {
            waiting.retain_mut(|(index, _)| new_indexes[*index].map(|new| *index = new).is_some());
            !waiting.is_empty()
        });
    }
}

fn is_sampled(body: &Range<u64>, zero_bits: u32) -> bool {
    xxh3_64(&body.start.to_le_bytes()).trailing_zeros() >= zero_bits
}

struct NearCopies<'a> {
    context: &'a Context<'a>,
    first_train_position: u64,
}

fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let (dataset, codes) = (context.dataset, [NEAR_DUPLICATES]);
    if context.whole_data_for(&codes, report).and_then(|()| context.documents_for(&codes, report)).is_none() {
        return Ok(None);
    }
    let first_train_position = dataset.shards.iter().find(|shard| !shard.is_val()).map_or(u64::MAX, |it| it.start);
    NearCopies { context, first_train_position }.started()
}

impl NearCopies<'_> {
    /// A later document that is similar. A document with an exact copy counts for `duplicate-documents` alone.
    fn near_copy(&self, shingler: &Shingler, Sampled { body, candidates, .. }: &Sampled) -> Result<Option<Example>> {
        let read =
            |body: &Range<u64>| self.context.dataset.ids(body.start..body.end.min(body.start + MAX_COMPARED_TOKENS));
        for (_, later) in candidates {
            let (own, other) = (read(body)?, read(later)?);
            if own == other {
                break;
            }
            if jaccard(&shingler.set(&own), &shingler.set(&other)) >= SIMILARITY {
                return Ok(Some(Example { at: later.start, tokens: later.end - later.start, other: Some(body.start) }));
            }
        }
        Ok(None)
    }
}

impl Probe for NearCopies<'_> {
    /// Its fragments, then its whole documents.
    type SegmentResult = (Vec<(DocumentPart, Extremes)>, Vec<(Range<u64>, Extremes)>);
    type State = Sample;
    const READS_IN_PARTS: bool = true;

    fn scan_segment(&self, &ScannedSegment { segment, documents, .. }: &ScannedSegment) -> Self::SegmentResult {
        let fragments = documents.into_iter().flat_map(BlockDocuments::fragments);
        let mut sources = SourceFinder::new(self.context.dataset);
        let bodies = documents.into_iter().flat_map(BlockDocuments::whole).map(|it| it.body);
        let bodies = bodies.filter(|body| !body.is_empty() && !sources.is_repeat(body.start));
        (
            fragments.map(|part| (part.clone(), extremes(segment.slice(part.body())))).collect(),
            bodies.map(|body| (body.clone(), extremes(segment.slice(body)))).collect(),
        )
    }

    fn merge(&self, sample: &mut Sample, (fragments, whole): Self::SegmentResult) {
        let join = |(part, extremes): (_, Extremes)| sample.joiner.add_with(&part, |all| all.add(extremes));
        let joined: Vec<_> = fragments.into_iter().filter_map(join).map(|(it, extremes)| (it.body, extremes)).collect();
        let mut sources = SourceFinder::new(self.context.dataset);
        let counts = |(body, _): &(Range<u64>, _)| !body.is_empty() && !sources.is_repeat(body.start);
        for (body, extremes) in joined.into_iter().filter(counts).chain(whole) {
            let is_in_train = body.start >= self.first_train_position;
            sample.add(body, extremes, is_in_train);
        }
    }

    fn shard(&self, _: &mut Sample, _: &ScannedShard, _: &mut Report) {}

    fn finish(&self, sample: &mut Sample, _: &Scan, report: &mut Report) -> Result<()> {
        let Context { dataset, task, .. } = *self.context;
        let is_explained = |it: &Sampled| report.explains(NEAR_DUPLICATES, dataset.shard_at(it.body.start));
        let explained = sample.documents.extract_if(.., |it| is_explained(it)).count() > 0;
        let mut share = Share { total: sample.documents.len() as u64, ..Share::default() };
        let shingler = Shingler::new(dataset.tokenizer(), SIMILARITY);
        let (measure, cases) =
            (|it| self.near_copy(&shingler, it), sample.documents.iter().filter(|it| !it.candidates.is_empty()));
        parallel::in_order(
            task,
            dataset.threads,
            cases.map(Ok),
            || &measure,
            |found| {
                found.into_iter().for_each(|example| share.record(1, example));
                Ok(())
            },
        )?;
        let check = ShareCheck {
            context: self.context,
            code: NEAR_DUPLICATES,
            limit: self.context.limit(&NEAR_DUPLICATES_LIMIT),
            min_total: MIN_DOCUMENTS,
            noun: "documents",
            predicate: "are nearly the same as another",
        };
        if sample.zero_bits > 0 {
            let (found, read) = (percent(share.fraction()), counted(share.total, "document"));
            report.limit(NEAR_DUPLICATES, format!("It found {found} in a sample of {read}."));
        }
        match check.finding(share, if sample.zero_bits > 0 { "sample" } else { "set" }).filter(|_| check.is_over(share))
        {
            Some(finding) => report.add_for_set(finding),
            // A few near copies are in every corpus, and are not worth a note.
            None => {
                check.check_set(&Shares { set: Share { count: 0, ..share }, explained, ..Shares::default() }, report)
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_widths_give_the_same_keys() {
        let narrow = Vec::from_iter((0..90_u64).map(|n| xxh3_64(&n.to_le_bytes()) as u16));
        let wide = Vec::from_iter(narrow.iter().map(|&id| u32::from(id)));
        for length in 0..narrow.len() {
            let both = [Tokens::Narrow(&narrow[..length]), Tokens::Wide(&wide[..length])];
            assert_eq!(extremes(both[0]).keys(), extremes(both[1]).keys(), "{length}");
        }
    }
}
