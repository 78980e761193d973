//! `shardscope.sources`: where each document came from. This is a stored format. After a 16-byte header, each
//! document has 16 bytes: the index of its input in the manifest (u32), its token offset in its shard (u32), and its
//! line or row from 1 (u64), all little-endian.

use std::path::Path;

use bytemuck::{Pod, Zeroable};
use serde::Serialize;
use ts_rs::TS;

use super::manifest::{Manifest, WrittenShard};
use crate::{
    dataset::{Dataset, Split},
    failure::{Failure, FailureCode, Result},
    memory::{Mapping, SourceFile},
};

pub const FILE: &str = "shardscope.sources";
/// The last byte is the format's version. In version 1 the documents are in the order that one job dealt them out.
pub const HEADER: &[u8; 16] = b"SHARDSCOPE-SRC\0\x01";
/// In version 2, which a merge writes, they are in the order of the manifest's shards.
pub const HEADER_IN_SET_ORDER: &[u8; 16] = b"SHARDSCOPE-SRC\0\x02";

#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Origin {
    pub input: u32,
    pub token_offset: u32,
    pub line: u64,
}

#[derive(Debug, Serialize, TS)]
pub struct DocumentSource {
    /// Its path when the job ran.
    pub file: String,
    /// `line` or `row`.
    pub unit: String,
    /// From 1.
    pub line: u64,
}

/// The place, in the order of dealing, of a split's document.
fn dealt_as(manifest: &Manifest, split: Split, number: u64) -> u64 {
    let val_every = manifest.options.as_ref().map_or(0, |options| options.val_every);
    match split {
        Split::Val => number.saturating_mul(val_every),
        Split::Train if val_every < 2 || manifest.documents == 1 => number,
        Split::Train => number + number / (val_every - 1) + 1,
    }
}

/// The origins of one shard's documents.
pub struct Sources<'a> {
    mapping: Mapping,
    manifest: &'a Manifest,
    shard: &'a WrittenShard,
    is_dealt: bool,
    /// The documents before the shard: of its split if they are dealt, and otherwise of the set.
    first: u64,
}

fn damaged() -> String {
    format!("{FILE} is damaged, or does not go with this manifest")
}

impl<'a> Sources<'a> {
    /// An error is the cause, in words.
    pub fn open(folder: &Path, manifest: &'a Manifest, shard: &'a WrittenShard) -> std::result::Result<Self, String> {
        let (file, head) =
            SourceFile::with_head(&folder.join(FILE), HEADER.len()).map_err(|_| format!("there is no {FILE}"))?;
        let (is_dealt, records) = (head == HEADER, file.bytes / size_of::<Origin>() as u64);
        if !(is_dealt || head == HEADER_IN_SET_ORDER) || records != manifest.documents.saturating_add(1) {
            return Err(damaged());
        }
        let earlier = manifest.shards.iter().take_while(|other| other.file != shard.file);
        let first = earlier.filter(|other| !is_dealt || other.split == shard.split).map(|other| other.documents).sum();
        Ok(Self { mapping: file.map().map_err(|failure| failure.message)?, manifest, shard, is_dealt, first })
    }

    /// Of the shard's document of this number.
    pub fn origin(&self, number: u64) -> Option<Origin> {
        let number = (number < self.shard.documents).then_some(self.first + number)?;
        let place = if self.is_dealt { dealt_as(self.manifest, self.shard.split, number) } else { number };
        bytemuck::try_cast_slice::<_, Origin>(&self.mapping[HEADER.len()..]).ok()?.get(place as usize).copied()
    }
}

/// The source of the document that holds a position.
pub fn source_at(dataset: &Dataset, at: u64) -> Result<DocumentSource> {
    dataset.expect_position(at)?;
    let shard = &dataset.shards[dataset.shard_at(at)];
    let unknown = |cause: &str| {
        let hint = "Only `shardscope tokenize` records sources, in the sidecars that it leaves beside its shards.";
        Failure::at(FailureCode::NotFound, &shard.path, format!("its source is not known: {cause}."), hint)
    };
    let folder = dataset.folders.iter().find(|folder| shard.path.parent() == Some(&folder.path));
    let (Some((folder, manifest)), Some(listed)) = (folder.and_then(|it| Some((it, it.manifest()?))), &shard.listed)
    else {
        return Err(unknown("no manifest lists it"));
    };
    let sources = Sources::open(&folder.path, manifest, listed).map_err(|cause| unknown(&cause))?;
    let damaged = || unknown(&damaged());
    let origin = |number: u64| sources.origin(number).ok_or_else(damaged);
    // By offset and not by counting separators, since a document may hold one under `--special-text parse`.
    let (mut low, mut high) = (0, listed.documents);
    while high - low > 1 {
        let middle = low.midpoint(high);
        *if u64::from(origin(middle)?.token_offset) <= at - shard.start { &mut low } else { &mut high } = middle;
    }
    let origin = origin(low)?;
    let input = manifest.inputs.get(origin.input as usize).ok_or_else(damaged)?;
    Ok(DocumentSource { file: input.file.clone(), unit: input.format.unit().into(), line: origin.line })
}
