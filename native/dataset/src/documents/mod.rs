//! The one definition of a document, for every view, check and job.
//!
//! Where every shard has an index, the index says where documents are. Otherwise the separators cut the whole stream,
//! across shards, so what comes before the first leading separator, or after the last trailing one, is a document too.
//!
//! A [`DocumentReader`] divides a block of tokens without looking at any other block, so threads can take blocks in
//! any order. Most documents lie whole in a block. A [`Joiner`] puts the others together from their parts, in stream
//! order, so a document can have any length and is never held in memory.

mod index;
mod locate;
mod parts;
mod text;

use std::ops::Range;

use base::{
    failure::{Failure, FailureCode, Result},
    text::{Opt, text},
};

use crate::{Dataset, Shard};

pub use index::DocumentBounds;
pub use locate::{DocumentPlace, DocumentPositions, Mark};
pub use parts::{BlockDocuments, Document, DocumentPart, Joiner};
pub use text::{Decoder, Marks, compile_pattern};

/// How the boundaries between documents are found.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Boundaries {
    Index,
    Separator {
        id: u32,
        /// Whether it ends its document, as opposed to starting it.
        trails: bool,
    },
    /// Packed samples of one length, in place of documents.
    Samples,
}

/// Each thread needs its own. It keeps the most recently used index open.
pub struct DocumentReader<'a> {
    dataset: &'a Dataset,
    boundaries: Boundaries,
    /// The part of the stream that is read. A document begins at its start and one ends at its end.
    extent: Range<u64>,
    index: Option<(usize, DocumentBounds)>,
}

impl Dataset {
    /// `None` when nothing tells the documents apart.
    pub fn boundaries(&self) -> Option<Boundaries> {
        let by_separator = |id| Boundaries::Separator { id, trails: self.interpretation.separator_trails };
        if self.indexed { Some(Boundaries::Index) } else { self.separator().map(by_separator) }
    }

    pub fn documents(&self) -> Result<DocumentReader<'_>> {
        let boundaries = self.boundaries().ok_or_else(no_separator)?;
        Ok(DocumentReader::new(self, boundaries, 0..self.tokens))
    }

    pub fn is_packed(&self) -> bool {
        self.shards.iter().any(|shard| shard.sample_length().is_some())
    }

    pub fn known_separator(&self) -> Result<u32> {
        self.separator().ok_or_else(no_separator)
    }
}

fn no_separator() -> Failure {
    let message = "No separator is known, so documents cannot be told apart.";
    let hint = text!("Name the tokenizer with {}, or the separator's id with {}.", Opt::Tokenizer, Opt::Separator);
    Failure::new(FailureCode::UnknownSeparator, message, hint)
}

impl<'a> DocumentReader<'a> {
    pub fn new(dataset: &'a Dataset, boundaries: Boundaries, extent: Range<u64>) -> Self {
        Self { dataset, boundaries, extent, index: None }
    }

    /// Divides a block into documents. The block is a non-empty range of the stream inside one shard, and `separators`
    /// are the positions of the dataset's separator in it.
    pub fn split<'s>(&mut self, block: Range<u64>, separators: &'s [u64]) -> Result<BlockDocuments<'s>> {
        let index = self.dataset.shard_at(block.start);
        let shard = &self.dataset.shards[index];
        let inside = block.start - shard.start..block.end - shard.start;
        let parts = match self.boundaries {
            Boundaries::Separator { trails, .. } => {
                return Ok(BlockDocuments::between_separators(block, separators, trails, self.extent.clone()));
            }
            Boundaries::Index => self.index_of(index)?.parts_in(inside)?,
            Boundaries::Samples => samples_in(shard, inside),
        };
        Ok(BlockDocuments::listed(parts, shard.start, separators))
    }

    /// The first document start in a range, which must not begin at 0. `find` returns the first position of an id in a
    /// range.
    pub fn next_start(
        &mut self,
        range: Range<u64>,
        find: impl FnOnce(u32, Range<u64>) -> Result<Option<u64>>,
    ) -> Result<Option<u64>> {
        if range.is_empty() {
            return Ok(None);
        }
        let index = self.dataset.shard_at(range.start - 1);
        let shard = &self.dataset.shards[index];
        let offset = range.start - shard.start;
        let start = match self.boundaries {
            Boundaries::Separator { id, trails } => {
                let shift = u64::from(trails);
                find(id, range.start - shift..range.end)?.map(|at| at + shift)
            }
            _ if offset == shard.tokens() => Some(range.start),
            Boundaries::Index => {
                let bounds = self.index_of(index)?;
                Some(shard.start + bounds.span(bounds.holding(offset - 1)?)?.end)
            }
            Boundaries::Samples => {
                Some(shard.end().min(shard.start + offset.next_multiple_of(shard.sample_length().unwrap_or(1))))
            }
        };
        Ok(start.filter(|&start| start < range.end))
    }

    fn index_of(&mut self, shard: usize) -> Result<&DocumentBounds> {
        let open = match self.index.take().filter(|&(open, _)| open == shard) {
            Some(open) => open,
            None => {
                (shard, self.dataset.shards[shard].bounds()?.ok_or_else(|| Failure::internal("a shard has no index"))?)
            }
        };
        Ok(&self.index.insert(open).1)
    }
}

/// The last sample of a shard may be shorter.
fn samples_in(shard: &Shard, range: Range<u64>) -> Vec<DocumentPart> {
    let length = shard.sample_length().unwrap_or(shard.tokens());
    let starts = (range.start / length * length..range.end).step_by(length as usize);
    starts.map(|start| DocumentPart::of(start..shard.tokens().min(start + length), &range)).collect()
}
