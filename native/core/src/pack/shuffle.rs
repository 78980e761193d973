//! Shuffling in bounded memory. Encoded documents go to a spool on disk, and are then read back in the order of a
//! permutation that is computed and never stored.

use std::{
    io::{Read, Seek, SeekFrom},
    ops::Range,
    path::PathBuf,
};

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::{
    folder::OutputFolder,
    log::{Log, Saved},
    sources::Origin,
    writer::Part,
};
use crate::{
    access,
    failure::{Failure, Result},
    memory::{Mapping, SourceFile},
};

/// A batch that is read back ends here, or with the document that passes it.
const BATCH_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct IndexEntry {
    start: u64,
    origin: Origin,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct SavedSpool {
    ids: Saved,
    index: Saved,
}

pub struct Spool {
    ids: Log,
    index: Log,
}

impl Spool {
    pub fn new(folder: &mut OutputFolder) -> Result<Self> {
        Ok(Self { ids: Log::create(folder)?, index: Log::create(folder)? })
    }

    pub fn reopen(folder: &OutputFolder, saved: SavedSpool) -> Result<Self> {
        Ok(Self { ids: Log::reopen(folder, saved.ids)?, index: Log::reopen(folder, saved.index)? })
    }

    pub fn add(&mut self, part: Part) -> Result<()> {
        if let Some(origin) = part.origin {
            self.index.append(bytemuck::bytes_of(&IndexEntry { start: self.ids.bytes, origin }))?;
        }
        self.ids.append(part.bytes)
    }

    pub fn save(&mut self) -> Result<SavedSpool> {
        Ok(SavedSpool { ids: self.ids.save()?, index: self.index.save()? })
    }
}

/// A spool that is whole.
pub struct Shuffled {
    path: PathBuf,
    pub bytes: u64,
    index: Mapping,
    order: Permutation,
}

/// Where some documents, or a part of a huge one, lie in the spool.
pub struct Extent {
    bytes: Range<u64>,
    origin: Option<Origin>,
    ends: bool,
}

impl Shuffled {
    pub fn open(folder: &OutputFolder, saved: SavedSpool, seed: u64) -> Result<Self> {
        let index = SourceFile::with_head(&folder.partial_path(saved.index.partial), 0)?.0.map()?;
        let order = Permutation::new(saved.index.bytes / size_of::<IndexEntry>() as u64, seed);
        Ok(Self { path: folder.partial_path(saved.ids.partial), bytes: saved.ids.bytes, index, order })
    }

    /// The documents from the given place in the new order.
    pub fn batches(&self, from: u64) -> impl Iterator<Item = Result<Vec<Extent>>> + Send {
        let index: &[IndexEntry] = bytemuck::cast_slice(&self.index);
        let mut extents = (from..self.order.length).flat_map(move |place| {
            let number = self.order.at(place) as usize;
            let (IndexEntry { start, origin }, end) =
                (index[number], index.get(number + 1).map_or(self.bytes, |next| next.start));
            (start..end).step_by(BATCH_BYTES as usize).map(move |at| Extent {
                bytes: at..end.min(at + BATCH_BYTES),
                origin: (at == start).then_some(origin),
                ends: at + BATCH_BYTES >= end,
            })
        });
        std::iter::from_fn(move || {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            while bytes < BATCH_BYTES
                && let Some(extent) = extents.next()
            {
                bytes += extent.bytes.end - extent.bytes.start;
                batch.push(extent);
            }
            (bytes > 0).then_some(Ok(batch))
        })
    }

    /// Read and not mapped, so that a document costs one request to the disk however many pages it has.
    pub fn load(&self, extents: &[Extent]) -> Result<Vec<u8>> {
        let load = || {
            let (mut file, mut bytes) = (access::open(&self.path)?, Vec::new());
            crate::memory::hints::no_read_ahead(&file);
            for extent in extents {
                let filled = bytes.len();
                bytes.resize(filled + (extent.bytes.end - extent.bytes.start) as usize, 0);
                file.seek(SeekFrom::Start(extent.bytes.start))?;
                file.read_exact(&mut bytes[filled..])?;
            }
            Ok(bytes)
        };
        load().map_err(|error| Failure::reading(&self.path, &error))
    }
}

pub fn parts<'a>(extents: &'a [Extent], mut bytes: &'a [u8]) -> impl Iterator<Item = Part<'a>> {
    extents.iter().map(move |extent| {
        let own;
        (own, bytes) = bytes.split_at((extent.bytes.end - extent.bytes.start) as usize);
        Part { bytes: own, origin: extent.origin, ends: extent.ends }
    })
}

/// A Feistel network on the next power of four, applied again until it lands in range. The order that a seed gives
/// is a part of the output, so this can never change.
pub struct Permutation {
    length: u64,
    half_bits: u32,
    keys: [u64; 8],
}

/// SplitMix64's finalizer.
fn mix(value: u64) -> u64 {
    let value = (value ^ value >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let value = (value ^ value >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    value ^ value >> 31
}

impl Permutation {
    pub fn new(length: u64, seed: u64) -> Self {
        // Halves of under three bits would reach too few of the orders of a tiny corpus.
        let half_bits = length.next_power_of_two().trailing_zeros().div_ceil(2).max(3);
        let key = |round: usize| mix(mix(seed).wrapping_add((round as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15)));
        Self { length, half_bits, keys: std::array::from_fn(key) }
    }

    pub fn at(&self, mut place: u64) -> u64 {
        let mask = (1 << self.half_bits) - 1;
        loop {
            let halves = (place >> self.half_bits, place & mask);
            let (left, right) =
                self.keys.iter().fold(halves, |(left, right), key| (right, left ^ mix(right ^ key) & mask));
            place = left << self.half_bits | right;
            if place < self.length {
                return place;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_document_is_there_once() {
        for length in (1..70).chain([255, 256, 257, 5000]) {
            let permutation = Permutation::new(length, length);
            let mut order: Vec<_> = (0..length).map(|place| permutation.at(place)).collect();
            order.sort_unstable();
            assert!(order.into_iter().eq(0..length));
        }
    }

    #[test]
    fn any_document_is_as_likely_as_any_other_to_come_first() {
        let mut firsts = [0_u32; 10];
        (0..20_000).for_each(|seed| firsts[Permutation::new(10, seed).at(0) as usize] += 1);
        assert!(firsts.iter().all(|count| (1800..2200).contains(count)), "{firsts:?}");
    }
}
