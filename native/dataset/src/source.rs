//! The record that a document was made from.

use serde::Serialize;
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode, Result},
    text::{Command, text},
};
use manifest::{
    InputRecord,
    sources::{self, Origin, Sources},
};

use crate::Dataset;

#[derive(Debug, Serialize, TS)]
pub struct DocumentSource {
    /// Its path when the job ran.
    pub file: String,
    /// `line` or `row`.
    pub unit: String,
    /// From 1.
    pub line: u64,
}

/// Keeps the latest shard's records open, so it is quick for positions in order.
pub struct SourceFinder<'a> {
    dataset: &'a Dataset,
    /// With the shard's index. The error is a phrase that gives the cause.
    open: Option<(usize, std::result::Result<Sources<'a>, String>)>,
}

impl<'a> SourceFinder<'a> {
    pub fn new(dataset: &'a Dataset) -> Self {
        Self { dataset, open: None }
    }

    fn open(&self, index: usize) -> std::result::Result<Sources<'a>, String> {
        let shard = &self.dataset.shards[index];
        let folder = self.dataset.folders.iter().find(|folder| shard.path.parent() == Some(&folder.path));
        match (folder.and_then(|it| Some((it, it.manifest()?))), &shard.listed) {
            (Some((folder, manifest)), Some(listed)) => Sources::open(&folder.path, manifest, listed),
            _ => Err("no manifest lists it".into()),
        }
    }

    /// Of the document that holds a position. The error is a phrase that gives the cause.
    pub fn origin_at(&mut self, at: u64) -> std::result::Result<(&'a InputRecord, Origin), String> {
        let index = self.dataset.shard_at(at);
        let open = self.open.take().filter(|open| open.0 == index).unwrap_or_else(|| (index, self.open(index)));
        let sources = self.open.insert(open).1.as_mut().map_err(|cause| cause.clone())?;
        sources.origin_at(at - self.dataset.shards[index].start).ok_or_else(sources::damaged)
    }

    pub fn source_at(&mut self, at: u64) -> Result<DocumentSource> {
        self.dataset.ensure_position(at)?;
        let (input, origin) = self.origin_at(at).map_err(|cause| {
            let hint = text!("Only {} records sources, in a file that it leaves beside its shards.", Command::Tokenize);
            let path = &self.dataset.shards[self.dataset.shard_at(at)].path;
            Failure::at(FailureCode::NotFound, path, format!("its source is not known: {cause}."), hint)
        })?;
        Ok(DocumentSource { file: input.file.clone(), unit: input.format.unit().into(), line: origin.line })
    }
}
