//! What a format itself says about how its tokens are divided, and the checks of it that take more than a header.

use std::{fmt::Debug, ops::Range, sync::Arc};

use super::Damage;
use crate::{failure::Result, task::Task, tensor::LazyTensor};

#[derive(Debug, Clone, Default)]
pub enum Rows {
    /// Nothing. Only separators can mark documents.
    #[default]
    Undivided,
    Documents(Arc<dyn DocumentIndex>),
    /// Samples of one length, given if it is known, that were cut with no regard to documents. Separators mark those.
    Packed(Option<u64>),
    /// The format has an index, and this file's is absent or too damaged to follow.
    Lost,
}

/// Opens a shard's elements, for an index that lies in the same file.
pub type OpenData<'a> = &'a dyn Fn() -> Result<LazyTensor>;

/// It holds no file and no table, since a set may have thousands of shards and billions of documents.
pub trait DocumentIndex: Debug + Send + Sync {
    fn open(&self, data: OpenData) -> Result<Box<dyn DocumentEnds>>;
}

/// An open index. It need not be sound: whoever reads it keeps to the data, and an [`Audit`] reports the damage.
pub trait DocumentEnds {
    /// Empty ones too.
    fn documents(&self) -> u64;

    /// Where each of these documents ends, exclusively, in tokens from the start of the shard.
    fn ends(&self, documents: Range<u64>) -> Result<Vec<u64>>;

    /// Narrows the search for the document that holds a token, where reading an entry is costly. Every document
    /// before the range ends at or before `offset`, and none after it does.
    fn candidates(&self, _offset: u64) -> Range<u64> {
        0..self.documents()
    }
}

/// A format's own checks that read all of an index or of a sidecar. Validation runs them, and opening does not.
pub trait Audit: Debug + Send + Sync {
    fn run(&self, task: &Task) -> Result<Vec<Damage>>;
}

/// A range in parts that are small enough to hold.
pub fn blocks(range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    const ENTRIES: u64 = 1 << 16;
    range.clone().step_by(ENTRIES as usize).map(move |start| start..range.end.min(start.saturating_add(ENTRIES)))
}

/// The length that all rows have, when they look like packed samples: a few short documents may be equal by chance.
pub fn packed_length(first_lengths: &[u64], rows: u64, tokens: u64) -> Option<u64> {
    let &length = first_lengths.first().filter(|&&length| rows >= 16 && length >= 64)?;
    (rows.checked_mul(length) == Some(tokens) && first_lengths.iter().all(|&other| other == length)).then_some(length)
}
