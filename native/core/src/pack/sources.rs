//! `shardscope.sources`: where each document came from. This is a stored format. After a 16-byte header, each
//! document has 16 bytes, in the order that the job dealt them out: the index of its input in the manifest (u32),
//! its token offset in its shard (u32), and its line or row from 1 (u64), all little-endian.

use bytemuck::{Pod, Zeroable};
use serde::Serialize;
use ts_rs::TS;

use super::manifest::Manifest;
use crate::{
    dataset::{Dataset, Split},
    failure::{Failure, FailureCode, Result},
    memory::SourceFile,
};

pub const FILE: &str = "shardscope.sources";
/// The last byte is the format's version.
pub const HEADER: &[u8; 16] = b"SHARDSCOPE-SRC\0\x01";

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

/// The source of the document that holds a position.
pub fn source_at(dataset: &Dataset, at: u64) -> Result<DocumentSource> {
    dataset.expect_position(at)?;
    let shard = &dataset.shards[dataset.shard_at(at)];
    let unknown = |cause: &str| {
        let hint = "Only `shardscope tokenize` records sources, in the sidecars that it leaves beside its shards.";
        Failure::at(FailureCode::NotFound, &shard.path, format!("its source is not known: {cause}."), hint)
    };
    let folder = dataset.folders.iter().find(|folder| shard.path.parent() == Some(&folder.path));
    let (Some(folder), Some(listed)) = (folder, &shard.listed) else { return Err(unknown("no manifest lists it")) };
    let (Some(manifest), Ok((file, head))) =
        (folder.manifest(), SourceFile::with_head(&folder.path.join(FILE), HEADER.len()))
    else {
        return Err(unknown(&format!("there is no {FILE}")));
    };
    let damaged = || unknown(&format!("{FILE} is damaged, or does not go with this manifest"));
    if head != HEADER || file.bytes / size_of::<Origin>() as u64 != manifest.documents.saturating_add(1) {
        return Err(damaged());
    }

    let earlier = manifest
        .shards
        .iter()
        .take_while(|other| other.file != listed.file)
        .filter(|other| other.split == listed.split);
    let first: u64 = earlier.map(|other| other.documents).sum();
    let mapping = file.map()?;
    let origins: &[Origin] = bytemuck::try_cast_slice(&mapping[HEADER.len()..]).map_err(|_| damaged())?;
    let origin =
        |number: u64| origins.get(dealt_as(manifest, listed.split, first + number) as usize).ok_or_else(damaged);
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
