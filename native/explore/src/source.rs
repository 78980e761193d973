//! The record that a document was made from.

use serde::Serialize;
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode, Result},
    text::{Command, text},
};
use dataset::Dataset;
use manifest::sources::{self, Sources};

#[derive(Debug, Serialize, TS)]
pub struct DocumentSource {
    /// Its path when the job ran.
    pub file: String,
    /// `line` or `row`.
    pub unit: String,
    /// From 1.
    pub line: u64,
}

/// The source of the document that holds a position.
pub fn source_at(dataset: &Dataset, at: u64) -> Result<DocumentSource> {
    dataset.ensure_position(at)?;
    let shard = &dataset.shards[dataset.shard_at(at)];
    let unknown = |cause: &str| {
        let hint = text!("Only {} records sources, in a file that it leaves beside its shards.", Command::Tokenize);
        Failure::at(FailureCode::NotFound, &shard.path, format!("its source is not known: {cause}."), hint)
    };
    let folder = dataset.folders.iter().find(|folder| shard.path.parent() == Some(&folder.path));
    let (Some((folder, manifest)), Some(listed)) = (folder.and_then(|it| Some((it, it.manifest()?))), &shard.listed)
    else {
        return Err(unknown("no manifest lists it"));
    };
    let sources = Sources::open(&folder.path, manifest, listed).map_err(|cause| unknown(&cause))?;
    let damaged = || unknown(&sources::damaged());
    let origin = |number: u64| sources.origin(number).ok_or_else(damaged);
    // Search by offset. Counting separators would be wrong, since a document can hold one if special tokens were
    // parsed.
    let (mut low, mut high) = (0, listed.documents);
    while high - low > 1 {
        let middle = low.midpoint(high);
        *if u64::from(origin(middle)?.token_offset) <= at - shard.start { &mut low } else { &mut high } = middle;
    }
    let origin = origin(low)?;
    let input = manifest.inputs.get(origin.input as usize).ok_or_else(damaged)?;
    Ok(DocumentSource { file: input.file.clone(), unit: input.format.unit().into(), line: origin.line })
}
