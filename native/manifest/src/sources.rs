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
/// Version 2, which merging and cleaning write, lists documents in the order of the manifest's shards.
pub const HEADER_IN_SET_ORDER: &[u8; 16] = b"SHARDSCOPE-SRC\0\x02";

#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Origin {
    pub input: u32,
    pub token_offset: u32,
    pub line: u64,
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
        if !(is_interleaved || head == HEADER_IN_SET_ORDER[..]) || records != manifest.documents.saturating_add(1) {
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

    /// The input and origin of the document that holds a token of the shard. It searches by offset. Counting
    /// separators would be wrong, since a document can hold one if special tokens were parsed.
    pub fn origin_at(&mut self, offset: u64) -> Option<(&'a InputRecord, Origin)> {
        let (mut low, mut high) = (0, self.shard.documents);
        // The next document is the likely one.
        let mut guesses = (self.latest + 1..).take(2);
        while high - low > 1 {
            let middle = guesses.next().filter(|guess| (low + 1..high).contains(guess)).unwrap_or(low.midpoint(high));
            *if u64::from(self.origin(middle)?.token_offset) <= offset { &mut low } else { &mut high } = middle;
        }
        self.latest = low;
        let origin = self.origin(low)?;
        Some((self.manifest.inputs.get(origin.input as usize)?, origin))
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
