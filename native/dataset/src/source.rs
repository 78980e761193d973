//! The record that a document was made from.

use serde::Serialize;
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode, Result},
    text::{Command, text},
};
use manifest::{
    InputRecord, Manifest,
    sources::{self, Origin, Sources},
};

use crate::Dataset;

#[derive(Debug, Serialize, TS)]
pub struct DocumentSource {
    /// Its path when the job ran.
    pub file: String,
    /// `line` or `row`, or `document` in a set of shards.
    pub unit: String,
    /// From 1, but a document from 0.
    pub line: u64,
}

impl Dataset {
    /// Whether some of its documents are repeats that a mix asked for.
    pub fn has_repeats(&self) -> bool {
        self.folders.iter().any(|folder| folder.manifest().is_some_and(Manifest::has_repeats))
    }
}

/// Keeps the latest shard's records open, so it is quick for positions in order.
pub struct SourceFinder<'a> {
    dataset: &'a Dataset,
    has_repeats: bool,
    /// With the shard's index. The error is a phrase that gives the cause.
    open: Option<(usize, std::result::Result<Sources<'a>, String>)>,
}

impl<'a> SourceFinder<'a> {
    pub fn new(dataset: &'a Dataset) -> Self {
        Self { dataset, has_repeats: dataset.has_repeats(), open: None }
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

    /// Whether the document that holds a position is a repeat that a mix asked for.
    pub fn is_repeat(&mut self, at: u64) -> bool {
        self.has_repeats && at < self.dataset.tokens && self.origin_at(at).is_ok_and(|(_, origin)| origin.is_repeat())
    }

    /// The failure for an error of [`Self::origin_at`].
    pub fn unknown(&self, at: u64, cause: &str) -> Failure {
        let hint = text!(
            "Sources are in a file that {} leaves beside its shards. Cutting the shards anew loses it.",
            Command::Tokenize
        );
        let path = &self.dataset.shards[self.dataset.shard_at(at)].path;
        Failure::at(FailureCode::NotFound, path, format!("its source is not known: {cause}."), hint)
    }

    pub fn source_at(&mut self, at: u64) -> Result<DocumentSource> {
        self.dataset.ensure_position(at)?;
        let (input, origin) = self.origin_at(at).map_err(|cause| self.unknown(at, &cause))?;
        Ok(DocumentSource { file: input.file.clone(), unit: input.unit().into(), line: origin.line })
    }
}
