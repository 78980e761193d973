//! `shardscope.sources`: where each document came from. This is a stored format. After a 16-byte header, each
//! document has 16 bytes: the index of its input in the manifest (u32), its token offset in its shard (u32), and its
//! line or row from 1 (u64), all little-endian.

use std::path::Path;

use bytemuck::{Pod, Zeroable};

use base::model::Split;
use storage::{FileReader, ReadMode, SourceFile};

use crate::{InputRecord, Manifest, WrittenShard};

pub const FILE: &str = "shardscope.sources";
/// The last byte is the format's version. Version 1 lists documents in the order that one job wrote them, with
/// validation and training documents interleaved.
pub const HEADER: &[u8; 16] = b"SHARDSCOPE-SRC\0\x01";
/// Version 2 lists documents in the order of the manifest's shards.
pub const HEADER_IN_SET_ORDER: &[u8; 16] = b"SHARDSCOPE-SRC\0\x02";
/// Version 3 is version 2 in which the top bit of an input's index marks a repeat that a mix asked for.
const HEADER_WITH_REPEATS: &[u8; 16] = b"SHARDSCOPE-SRC\0\x03";
const REPEAT: u32 = 1 << 31;

pub fn header_in_set_order(has_repeats: bool) -> &'static [u8; 16] {
    if has_repeats { HEADER_WITH_REPEATS } else { HEADER_IN_SET_ORDER }
}

#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Origin {
    pub input: u32,
    pub token_offset: u32,
    pub line: u64,
}

impl Origin {
    pub fn input_index(self) -> usize {
        (self.input & !REPEAT) as usize
    }

    pub fn is_repeat(self) -> bool {
        self.input & REPEAT != 0
    }

    pub fn marked(self, is_repeat: bool) -> Self {
        Self { input: if is_repeat { self.input | REPEAT } else { self.input & !REPEAT }, ..self }
    }
}

/// The index in a version 1 file of document `number` of a split.
fn interleaved_index(manifest: &Manifest, split: Split, number: u64) -> u64 {
    let val_every = manifest.options.as_ref().map_or(0, |options| options.val_every);
    match split {
        Split::Val => number.saturating_mul(val_every),
        Split::Train if val_every < 2 || manifest.documents == 1 => number,
        Split::Train => number + number / (val_every - 1) + 1,
    }
}

/// The origins of one shard's documents.
pub struct Sources<'a> {
    reader: FileReader,
    manifest: &'a Manifest,
    shard: &'a WrittenShard,
    is_interleaved: bool,
    /// How many documents come before the shard: in its split if they are interleaved, and otherwise in the dataset.
    first: u64,
    /// The document that was found last.
    latest: u64,
}

pub fn damaged() -> String {
    format!("{FILE} is damaged, or does not go with this manifest")
}

impl<'a> Sources<'a> {
    /// The error is a phrase that gives the cause.
    pub fn open(folder: &Path, manifest: &'a Manifest, shard: &'a WrittenShard) -> std::result::Result<Self, String> {
        let (file, head) =
            SourceFile::with_head(&folder.join(FILE), HEADER.len()).map_err(|_| format!("there is no {FILE}"))?;
        let (is_interleaved, records) = (head == HEADER[..], file.bytes / size_of::<Origin>() as u64);
        let is_known = [HEADER, HEADER_IN_SET_ORDER, HEADER_WITH_REPEATS].iter().any(|known| head == known[..]);
        if !is_known || records != manifest.documents.saturating_add(1) {
            return Err(damaged());
        }
        let earlier = manifest.shards.iter().take_while(|other| other.file != shard.file);
        let first =
            earlier.filter(|other| !is_interleaved || other.split == shard.split).map(|other| other.documents).sum();
        Ok(Self {
            reader: file.reader(ReadMode::Mapped).map_err(|failure| failure.to_string())?,
            manifest,
            shard,
            is_interleaved,
            first,
            latest: 0,
        })
    }

    /// One for each shard of the manifest. They share one open file.
    pub fn of_each_shard(folder: &Path, manifest: &'a Manifest) -> std::result::Result<Vec<Self>, String> {
        let opened = Self::open(folder, manifest, manifest.shards.first().ok_or_else(damaged)?)?;
        let mut counts = [0_u64; 2];
        let of = |shard: &'a WrittenShard| {
            let count = &mut counts[if opened.is_interleaved { shard.split as usize } else { 0 }];
            let first = std::mem::replace(count, count.saturating_add(shard.documents));
            Self { reader: opened.reader.clone(), shard, first, ..opened }
        };
        Ok(manifest.shards.iter().map(of).collect())
    }

    /// Like [`Self::search`], and quick for offsets in order.
    pub fn origin_at(&mut self, offset: u64) -> Option<(&'a InputRecord, Origin)> {
        let (number, origin) = self.search(offset, self.latest + 1)?;
        self.latest = number;
        Some((&self.manifest.inputs[origin.input_index()], origin))
    }

    /// The number and origin of the document that holds a token of the shard, which is likely to be `guess`. It
    /// searches by offset. Counting separators would be wrong, since a document can hold one if special tokens were
    /// parsed.
    pub fn search(&self, offset: u64, guess: u64) -> Option<(u64, Origin)> {
        let (mut low, mut high) = (0, self.shard.documents);
        let mut guesses = (guess..).take(2);
        while high - low > 1 {
            let middle = guesses.next().filter(|guess| (low + 1..high).contains(guess)).unwrap_or(low.midpoint(high));
            *if u64::from(self.origin(middle)?.token_offset) <= offset { &mut low } else { &mut high } = middle;
        }
        Some((low, self.origin(low).filter(|origin| origin.input_index() < self.manifest.inputs.len())?))
    }

    /// The origin of the shard's document `number`.
    pub fn origin(&self, number: u64) -> Option<Origin> {
        let number = (number < self.shard.documents).then_some(self.first + number)?;
        let index =
            if self.is_interleaved { interleaved_index(self.manifest, self.shard.split, number) } else { number };
        let (size, header) = (size_of::<Origin>() as u64, HEADER.len() as u64);
        let bytes = self.reader.read(index.checked_mul(size)?.checked_add(header)?, size).ok()?;
        Some(bytemuck::pod_read_unaligned(&bytes))
    }
}
