//! Shuffling in bounded memory. Documents go to a spool on disk, and are then read back in a [`Permutation`]'s order.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use base::{
    failure::{Failure, Result},
    model::{Dtype, Split},
    task::Task,
};
use manifest::sources::Origin;
use storage::{FileReader, ReadMode};

use super::{DocumentChunk, DocumentStart, Permutation};
use crate::output::{AppendFile, Partials, SavedFile};

/// A batch ends with the range that brings it to this size.
const BATCH_BYTES: u64 = 1 << 20;
const ENTRY_BYTES: u64 = size_of::<IndexEntry>() as u64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct IndexEntry {
    start: u64,
    /// A document has no token offset yet, so that field is 1 if it has to go to validation.
    origin: Origin,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct SavedSpool {
    ids: SavedFile,
    index: SavedFile,
}

/// Each document is preceded by a placeholder of one id, so that even an empty one has a range to read.
pub struct Spool {
    ids: AppendFile,
    index: AppendFile,
}

impl Spool {
    pub fn new(partials: &Partials) -> Result<Self> {
        Ok(Self { ids: AppendFile::create(partials)?, index: AppendFile::create(partials)? })
    }

    pub fn reopen(partials: &Partials, saved: SavedSpool, task: &Task) -> Result<Self> {
        let reopen = |file| AppendFile::reopen(partials, file, 0, task);
        Ok(Self { ids: reopen(saved.ids)?, index: reopen(saved.index)? })
    }

    pub fn write(&mut self, chunk: DocumentChunk) -> Result<()> {
        if let Some(start) = chunk.start {
            let origin = start.origin.ok_or_else(|| Failure::internal("a document to shuffle has no origin"))?;
            let origin = Origin { token_offset: (start.split == Some(Split::Val)).into(), ..origin };
            self.index.append(bytemuck::bytes_of(&IndexEntry { start: self.ids.bytes, origin }))?;
            self.ids.append(&[0; 8][..chunk.dtype.width()])?;
        }
        self.ids.append(chunk.ids)
    }

    pub fn save(&mut self) -> Result<SavedSpool> {
        Ok(SavedSpool { ids: self.ids.save()?, index: self.index.save()? })
    }
}

/// Reads a finished spool in shuffled order.
pub struct SpoolReader {
    /// Not mapped, so that a document costs one request to the disk however many pages it has.
    ids: FileReader,
    index: FileReader,
    dtype: Dtype,
    order: Permutation,
}

/// Where a document, or a part of a huge one, lies in the spool.
pub struct SpoolRange {
    bytes: Range<u64>,
    origin: Option<Origin>,
    ends: bool,
}

impl SpoolReader {
    pub fn open(partials: &Partials, saved: SavedSpool, seed: u64, dtype: Dtype) -> Result<Self> {
        Ok(Self {
            ids: FileReader::open(&partials.path(saved.ids.partial), ReadMode::Scattered)?,
            index: FileReader::open(&partials.path(saved.index.partial), ReadMode::Mapped)?,
            dtype,
            order: Permutation::new(saved.index.bytes / ENTRY_BYTES, seed),
        })
    }

    /// Estimates the bytes from this position in the shuffled order to the end.
    pub fn bytes_from(&self, place: u64) -> u64 {
        (self.ids.size() as f64 * (1.0 - place as f64 / self.order.length as f64)) as u64
    }

    /// The ranges of the document at a place in the new order.
    fn ranges_at(&self, place: u64) -> Result<impl Iterator<Item = SpoolRange> + use<>> {
        let first = self.order.at(place) * ENTRY_BYTES;
        let entries = self.index.read_up_to(first..first + 2 * ENTRY_BYTES)?;
        let mut entries = entries.chunks_exact(ENTRY_BYTES as usize).map(bytemuck::pod_read_unaligned::<IndexEntry>);
        let IndexEntry { start, origin } = entries.next().ok_or_else(|| Failure::changed(&self.index.source.path))?;
        let end = entries.next().map_or(self.ids.size(), |next| next.start);
        Ok((start..end).step_by(BATCH_BYTES as usize).map(move |at| SpoolRange {
            bytes: at..end.min(at + BATCH_BYTES),
            origin: (at == start).then_some(origin),
            ends: at + BATCH_BYTES >= end,
        }))
    }

    /// The documents from position `from` of the shuffled order, in batches.
    pub fn batches(&self, from: u64) -> impl Iterator<Item = Result<Vec<SpoolRange>>> + Send {
        let mut ranges = (from..self.order.length).flat_map(move |place| {
            let found = self.ranges_at(place);
            let failure = found.as_ref().err().cloned().map(Err);
            found.into_iter().flatten().map(Ok).chain(failure)
        });
        let mut next_batch = move || {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            while bytes < BATCH_BYTES
                && let Some(range) = ranges.next().transpose()?
            {
                bytes += range.bytes.end - range.bytes.start;
                batch.push(range);
            }
            Ok((bytes > 0).then_some(batch))
        };
        std::iter::from_fn(move || next_batch().transpose())
    }

    pub fn load(&self, ranges: &[SpoolRange]) -> Result<Vec<u8>> {
        let length = |range: &SpoolRange| (range.bytes.end - range.bytes.start) as usize;
        let (mut bytes, mut filled) = (vec![0; ranges.iter().map(length).sum()], 0);
        for range in ranges {
            self.ids.read_into(range.bytes.start, &mut bytes[filled..][..length(range)])?;
            filled += length(range);
        }
        Ok(bytes)
    }

    /// `bytes` is what [`Self::load`] gave for these ranges.
    pub fn chunks<'a>(&self, ranges: &'a [SpoolRange], mut bytes: &'a [u8]) -> impl Iterator<Item = DocumentChunk<'a>> {
        let dtype = self.dtype;
        ranges.iter().map(move |range| {
            let own;
            (own, bytes) = bytes.split_at((range.bytes.end - range.bytes.start) as usize);
            let start = range.origin.map(|origin| DocumentStart {
                origin: Some(origin),
                split: (origin.token_offset == 1).then_some(Split::Val),
                ..DocumentStart::default()
            });
            let ids = &own[if start.is_some() { dtype.width() } else { 0 }..];
            DocumentChunk { ids, dtype, start, ends: range.ends, separated: true }
        })
    }
}
