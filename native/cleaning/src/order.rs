//! The orders of documents that take a reading of the data, each worked out once.

use std::sync::OnceLock;

use base::{failure::Result, task::Task};
use dataset::{Dataset, SourceFinder, documents::Decoder};

use crate::{
    documents::{Documents, NUMBER_BITS},
    listing::{START_TOKENS, spelled},
    sorter::Sorter,
};

const MEMORY_BYTES: usize = 64 << 20;
/// As many as fit beside a document's number in a record.
const COMPARED_BYTES: usize = 12;

/// For each document, how many distinct keys come before its own.
#[derive(Default)]
pub struct Ranks {
    by_start: OnceLock<Vec<u32>>,
    by_source: OnceLock<Vec<u32>>,
}

fn record(key: u128, document: u32) -> u128 {
    key << NUMBER_BITS | u128::from(document)
}

fn rank<'a>(
    known: &'a OnceLock<Vec<u32>>,
    count: u32,
    task: &Task,
    fill: impl FnOnce(&mut Sorter<u128>) -> Result<()>,
) -> Result<&'a [u32]> {
    if let Some(ranks) = known.get() {
        return Ok(ranks);
    }
    let mut records = Sorter::new(MEMORY_BYTES);
    fill(&mut records)?;
    let (mut sorted, mut ranks, mut rank, mut key) = (records.into_sorted()?, vec![0; count as usize], 0, 0);
    while let Some(record) = sorted.next()? {
        task.check_cancelled()?;
        rank += u32::from(std::mem::replace(&mut key, record >> NUMBER_BITS) != key);
        ranks[record as usize & ((1 << NUMBER_BITS) - 1)] = rank;
    }
    Ok(known.get_or_init(|| ranks))
}

impl Ranks {
    /// By the first 12 bytes of the text, after any whitespace.
    pub fn by_start(&self, dataset: &Dataset, documents: &Documents, task: &Task) -> Result<&[u32]> {
        let decoder = Decoder::of(dataset);
        let keyed = |&(document, ids): &(u32, &[u32])| {
            let start = spelled(decoder.as_ref(), &ids[..ids.len().min(START_TOKENS as usize)]);
            let bytes = start.trim_start().bytes().chain(std::iter::repeat(0)).take(COMPARED_BYTES);
            record(bytes.fold(0, |key, byte| key << 8 | u128::from(byte)), document)
        };
        rank(&self.by_start, documents.count(), task, |records| {
            let work = |batch: &[(u32, &[u32])]| batch.iter().map(keyed).collect::<Vec<_>>();
            documents.read_all(dataset, task, work, |batch| records.extend(batch))
        })
    }

    /// By input and line. Documents of unknown source come first.
    pub fn by_source(&self, dataset: &Dataset, documents: &Documents, task: &Task) -> Result<&[u32]> {
        let mut finder = SourceFinder::new(dataset);
        rank(&self.by_source, documents.count(), task, |records| {
            (0..documents.count()).try_for_each(|document| {
                task.check_cancelled()?;
                let found = finder.origin_at(documents.anchor(document, dataset));
                let key = found.map_or(0, |(_, origin)| (origin.input_index() as u128) << 64 | u128::from(origin.line));
                records.extend([record(key, document)])
            })
        })
    }
}
