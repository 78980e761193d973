//! Which documents two sets share. Copies are paired one to one, so each side's counts add up to its documents.

use std::collections::BinaryHeap;

use serde::Serialize;
use ts_rs::TS;
use xxhash_rust::xxh3::xxh3_128;

use base::{MAX_REPLY_ITEMS, failure::Result, task::Task};
use dataset::{Dataset, documents::Decoder};

use crate::{
    Documents,
    listing::{START_TOKENS, spelled},
    sorter::Sorter,
};

const MEMORY_BYTES: usize = 128 << 20;
const SIDE_B: u32 = 1 << 31;

#[derive(Debug, Serialize, TS)]
pub struct ComparedDocument {
    pub document: u32,
    pub position: u64,
    pub tokens: u64,
    /// Its first words, or with no tokenizer its first ids.
    pub start: String,
    /// The same document on the other side. If it is only on one, it is an extra copy of that.
    pub other: Option<u32>,
}

/// The first of each kind. Shared ones are numbered as in A.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct DocumentLists {
    pub only_a: Vec<ComparedDocument>,
    pub only_b: Vec<ComparedDocument>,
    pub both: Vec<ComparedDocument>,
    pub moved: Vec<ComparedDocument>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct DocumentComparison {
    pub only_a: u64,
    pub only_b: u64,
    pub both: u64,
    /// Those of `both` that are in validation on one side, and in train on the other.
    pub moved: u64,
    /// Whether their text was compared, because the tokenizers differ, and not their ids.
    pub by_text: bool,
    pub lists: DocumentLists,
}

/// Counts documents, and keeps those with the lowest numbers.
#[derive(Default)]
struct Tally {
    count: u64,
    first: BinaryHeap<(u32, Option<u32>)>,
}

impl Tally {
    fn add(&mut self, document: u32, other: Option<u32>, top: usize) {
        self.count += 1;
        if self.first.len() < top {
            self.first.push((document, other));
        } else if let Some(mut last) = self.first.peek_mut().filter(|last| document < last.0) {
            *last = (document, other);
        }
    }

    fn listed(self, dataset: &Dataset, documents: &Documents) -> Result<Vec<ComparedDocument>> {
        let (decoder, mut reader) = (Decoder::of(dataset), documents.reader(dataset));
        let describe = |(document, other)| {
            let start = spelled(decoder.as_ref(), &reader.read_start(document, START_TOKENS)?);
            let (position, tokens) = (documents.span(document).start, documents.tokens(document));
            Ok(ComparedDocument { document, position, tokens, start, other })
        };
        self.first.into_sorted_vec().into_iter().map(describe).collect()
    }
}

/// A side is the documents that begin in some shards of a dataset, whose indexes are ascending.
pub fn compare_documents(sides: [(&Dataset, &[usize]); 2], top: usize, task: &Task) -> Result<DocumentComparison> {
    let ([(a, _), (b, _)], top) = (sides, top.min(MAX_REPLY_ITEMS as usize));
    let by_text = a.tokenizer().zip(b.tokenizer()).is_some_and(|(a, b)| !a.vocabulary.has_same_tokens(&b.vocabulary));
    let (found, mut records) = ([Documents::find(a, task)?, Documents::find(b, task)?], Sorter::new(MEMORY_BYTES));
    for (((dataset, shards), documents), side) in sides.into_iter().zip(&found).zip([0, SIDE_B]) {
        let decoder = Decoder::of(dataset).filter(|_| by_text);
        let record = |&(document, ids): &(u32, &[u32])| {
            shards.binary_search(&dataset.shard_at(documents.anchor(document, dataset))).ok()?;
            let hash =
                decoder.as_ref().map_or_else(|| xxh3_128(bytemuck::cast_slice(ids)), |it| xxh3_128(&it.bytes(ids)));
            Some(hash << 32 | u128::from(side | document))
        };
        let work = |batch: &[(u32, &[u32])]| batch.iter().filter_map(record).collect::<Vec<_>>();
        documents.read_all(dataset, task, work, |batch| records.extend(batch))?;
    }

    let [mut only_a, mut only_b, mut both, mut moved]: [Tally; 4] = Default::default();
    let (mut sorted, mut copies) = (records.into_sorted()?, [Vec::new(), Vec::new()]);
    let mut next = sorted.next()?;
    while let Some(first) = next {
        task.check_cancelled()?;
        copies.iter_mut().for_each(Vec::clear);
        while let Some(record) = next.filter(|record| record >> 32 == first >> 32) {
            copies[usize::from(record as u32 & SIDE_B != 0)].push(record as u32 & !SIDE_B);
            next = sorted.next()?;
        }
        let [(val_a, train_a), (val_b, train_b)] =
            [0, 1].map(|side| copies[side].split_at(copies[side].partition_point(|&it| it < found[side].first_train)));
        let (mut left_a, mut left_b) = (Vec::<u32>::new(), Vec::<u32>::new());
        for (in_a, in_b) in [(val_a, val_b), (train_a, train_b)] {
            in_a.iter().zip(in_b).for_each(|(&own, &other)| both.add(own, Some(other), top));
            left_a.extend(in_a.iter().skip(in_b.len()));
            left_b.extend(in_b.iter().skip(in_a.len()));
        }
        for (&own, &other) in left_a.iter().zip(&left_b) {
            both.add(own, Some(other), top);
            moved.add(own, Some(other), top);
        }
        left_a.iter().skip(left_b.len()).for_each(|&own| only_a.add(own, copies[1].first().copied(), top));
        left_b.iter().skip(left_a.len()).for_each(|&own| only_b.add(own, copies[0].first().copied(), top));
    }
    Ok(DocumentComparison {
        only_a: only_a.count,
        only_b: only_b.count,
        both: both.count,
        moved: moved.count,
        by_text,
        lists: DocumentLists {
            only_a: only_a.listed(a, &found[0])?,
            only_b: only_b.listed(b, &found[1])?,
            both: both.listed(a, &found[0])?,
            moved: moved.listed(a, &found[0])?,
        },
    })
}
