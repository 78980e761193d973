//! What each document is flagged for and which one it copies, and the finding of exact copies.
//!
//! Here documents are numbered over both sets: the other set's first, then validation, then train.

use std::sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed};

use xxhash_rust::xxh3::xxh3_128;

use base::{failure::Result, task::Task};

use crate::{Flag, flags::Flags, sorter::Sorter};

#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    Other,
    Val,
    Train,
}

/// The bit of a document's flags that no [`Flag`] uses.
const REPEAT: u8 = 1 << 7;

/// Only one thread writes. Others read while it does, to work ahead of it.
pub struct Verdicts {
    pub first_own: u32,
    pub first_train: u32,
    flags: Vec<AtomicU8>,
    originals: Vec<AtomicU32>,
    /// In percent, rounded down. 0 for a document that copies none.
    similarities: Vec<AtomicU8>,
}

fn zeros<T: Default>(count: u32) -> Vec<T> {
    (0..count).map(|_| T::default()).collect()
}

impl Verdicts {
    pub fn new(first_own: u32, first_train: u32, count: u32) -> Self {
        Self { first_own, first_train, flags: zeros(count), originals: zeros(count), similarities: zeros(count) }
    }

    pub fn count(&self) -> u32 {
        self.flags.len() as u32
    }

    pub fn group(&self, document: u32) -> Group {
        match document {
            _ if document < self.first_own => Group::Other,
            _ if document < self.first_train => Group::Val,
            _ => Group::Train,
        }
    }

    pub fn flags(&self, document: u32) -> Flags {
        Flags(self.flags[document as usize].load(Relaxed))
    }

    pub fn add_flags(&self, document: u32, flags: impl IntoIterator<Item = Flag>) {
        self.flags[document as usize].store(self.flags(document).0 | Flags::from_iter(flags).0, Relaxed);
    }

    /// A repeat that a mix asked for is no duplicate, but shares any other fault of its original.
    pub fn mark_repeat(&self, document: u32) {
        self.flags[document as usize].store(self.flags(document).0 | REPEAT, Relaxed);
    }

    pub fn is_repeat(&self, document: u32) -> bool {
        self.flags(document).0 & REPEAT != 0
    }

    /// With their similarity in percent.
    pub fn original(&self, document: u32) -> Option<(u32, u8)> {
        let percent = self.similarities[document as usize].load(Relaxed);
        (percent > 0).then(|| (self.originals[document as usize].load(Relaxed), percent))
    }

    pub fn set_original(&self, document: u32, original: u32, similarity: f64) {
        self.originals[document as usize].store(original, Relaxed);
        self.similarities[document as usize].store((similarity * 100.0 + 1e-9) as u8, Relaxed);
    }
}

/// 96 bits of hash, and the number. Two of a billion documents collide with a chance under one in ten billion.
pub fn record(document: u32, ids: &[u32]) -> u128 {
    xxh3_128(bytemuck::cast_slice(ids)) << 32 | u128::from(document)
}

pub fn flag_exact(records: Sorter<u128>, verdicts: &Verdicts, task: &Task) -> Result<()> {
    let (mut sorted, mut hash) = (records.into_sorted()?, None);
    // For this hash in each group: the first document, and whether there has been one that is no repeat.
    let (mut firsts, mut has_unrepeated) = ([None; 3], [false; 3]);
    while let Some(record) = sorted.next()? {
        task.check_cancelled()?;
        if hash.replace(record >> 32) != Some(record >> 32) {
            (firsts, has_unrepeated) = ([None; 3], [false; 3]);
        }
        let (document, group) = (record as u32, verdicts.group(record as u32));
        let leaked = firsts[Group::Val as usize].filter(|_| group == Group::Train);
        let copied = firsts[Group::Other as usize].or(firsts[group as usize]);
        let is_only_unrepeated =
            !verdicts.is_repeat(document) && !std::mem::replace(&mut has_unrepeated[group as usize], true);
        if is_only_unrepeated && firsts[group as usize].is_some() {
            // A shuffle has put its repeats before it, so it takes the place of one.
            verdicts.mark_repeat(document);
        }
        if let Some(original) = leaked.or(copied) {
            verdicts.set_original(document, original, 1.0);
            let duplicated = copied.filter(|&original| !verdicts.is_repeat(document) || original < verdicts.first_own);
            verdicts
                .add_flags(document, leaked.map(|_| Flag::Leak).into_iter().chain(duplicated.map(|_| Flag::Duplicate)));
        }
        firsts[group as usize].get_or_insert(document);
    }
    Ok(())
}
