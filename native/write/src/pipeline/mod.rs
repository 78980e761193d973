//! The one way from documents to shards: an optional filter, an optional shuffle, and the sink. Tokenizing, converting,
//! mixing and merging differ only in where their documents come from.

mod permutation;
mod shard_writer;
mod shuffle;
mod sink;

pub use permutation::Permutation;
pub use shard_writer::ShardStyle;
pub use sink::{Separator, ShardSink, SinkSettings, Splits};

use serde::{Deserialize, Serialize};

use base::{
    failure::Result,
    model::{Dtype, Split},
    parallel,
    task::{Phase, Task},
};
use manifest::sources::Origin;

use self::{
    shuffle::{SavedSpool, Spool, SpoolReader},
    sink::SavedSink,
};
use crate::output::{Partials, Prefix};

/// A document without its separator, or a part of a long one.
pub struct DocumentChunk<'a> {
    pub ids: &'a [u8],
    pub dtype: Dtype,
    /// Given with a document's first chunk.
    pub start: Option<DocumentStart>,
    pub ends: bool,
    /// Whether the document gets a separator. Read from its first chunk if separators lead, and its last if they trail.
    pub separated: bool,
}

/// Where a document comes from.
#[derive(Debug, Clone, Copy, Default)]
pub struct DocumentStart {
    /// Its record in a corpus.
    pub origin: Option<Origin>,
    /// Its split, if that does not depend on its place.
    pub split: Option<Split>,
    /// Its position in a dataset.
    pub position: Option<u64>,
    /// An index may list documents with no token, which have the position of the next.
    pub is_empty: bool,
}

/// Chooses the documents to write.
#[derive(Clone, Copy)]
pub struct Filter<'a> {
    /// Differs between filters that keep different documents, so that a job resumes only with the same one.
    pub id: &'a str,
    /// What the user asked for. The journal stores it, so that the job can be resumed from its folder.
    pub request: Option<&'a serde_json::Value>,
    pub keeps: &'a (dyn Fn(&DocumentStart) -> bool + Sync),
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct SavedPipeline {
    pub sink: SavedSink,
    spool: Option<SavedSpool>,
}

pub struct Pipeline<'a> {
    filter: Option<Filter<'a>>,
    /// Whether the filter kept the latest document.
    is_kept: bool,
    spool: Option<Spool>,
    pub sink: ShardSink<'a>,
}

impl<'a> Pipeline<'a> {
    pub fn new(sink: ShardSink<'a>) -> Self {
        Self { filter: None, is_kept: true, spool: None, sink }
    }

    pub fn filtered(self, filter: Option<Filter<'a>>) -> Self {
        Self { filter, ..self }
    }

    /// Spools documents to disk until [`Self::shuffle`]. Each must have an origin, and each gets a separator.
    pub fn spooled(self) -> Result<Self> {
        Ok(Self { spool: Some(Spool::new(&self.sink.partials)?), ..self })
    }

    pub fn reopen(partials: &Partials, settings: SinkSettings<'a>, saved: SavedPipeline, task: &Task) -> Result<Self> {
        let sink = ShardSink::reopen(partials, settings, saved.sink, task)?;
        Ok(Self {
            spool: saved.spool.map(|spool| Spool::reopen(partials, spool, task)).transpose()?,
            ..Self::new(sink)
        })
    }

    /// Returns whether the chunk's document is kept.
    pub fn write(&mut self, chunk: DocumentChunk) -> Result<bool> {
        if let Some((filter, start)) = self.filter.zip(chunk.start) {
            self.is_kept = (filter.keeps)(&start);
        }
        match &mut self.spool {
            _ if !self.is_kept => {}
            Some(spool) => spool.write(chunk)?,
            None => self.sink.write(chunk)?,
        }
        Ok(self.is_kept)
    }

    /// Takes what [`ShardSink::write_laid_out`] does, in ids of type `dtype`.
    pub fn write_laid_out<'c>(
        &mut self,
        ids: &[u8],
        dtype: Dtype,
        mut chunks: impl Iterator<Item = (DocumentChunk<'c>, Prefix)>,
    ) -> Result<()> {
        if self.filter.is_none() && self.spool.is_none() && dtype.width() == self.sink.dtype().width() {
            return self.sink.write_laid_out(ids, chunks);
        }
        chunks.try_for_each(|(chunk, _)| self.write(chunk).map(drop))
    }

    /// Syncs what has been written. Call only between documents.
    pub fn save(&mut self) -> Result<SavedPipeline> {
        Ok(SavedPipeline { sink: self.sink.save()?, spool: self.spool.as_mut().map(Spool::save).transpose()? })
    }

    /// Writes the spooled documents, whose ids are of type `dtype`, to the sink in the seed's order, skipping those
    /// that the sink already has. `wrote` gets each batch's size, and whether the batch ended a document.
    pub fn shuffle(
        &mut self,
        seed: u64,
        dtype: Dtype,
        threads: usize,
        task: &Task,
        mut wrote: impl FnMut(&mut Self, usize, bool) -> Result<()>,
    ) -> Result<()> {
        let Some(saved) = self.spool.as_mut().map(Spool::save).transpose()? else { return Ok(()) };
        let spool = SpoolReader::open(&self.sink.partials, saved, seed, dtype)?;
        task.start_new_pass(Phase::Shuffling, spool.bytes_from(self.sink.documents));
        let new_worker = || |ranges: Vec<_>| Ok((spool.load(&ranges)?, ranges));
        parallel::in_order(task, threads, spool.batches(self.sink.documents), new_worker, |(bytes, ranges)| {
            let mut is_between_documents = true;
            for chunk in spool.chunks(&ranges, &bytes) {
                is_between_documents = chunk.ends;
                self.sink.write(chunk)?;
            }
            task.advance(bytes.len() as u64, 0, 0);
            wrote(self, bytes.len(), is_between_documents)
        })
    }
}
