//! How a format divides its tokens into documents, and the format's checks that read more than a header.

use std::{fmt::Debug, ops::Range, sync::Arc};

use base::{failure::Result, task::Task};

use crate::{Damage, tensor::LazyTensor};

#[derive(Debug, Clone, Default)]
pub enum Rows {
    /// The format has no index. Only separators can mark documents.
    #[default]
    Undivided,
    Documents(Arc<dyn DocumentIndex>),
    /// Samples of equal length (given, if known) that ignore document boundaries. Separators mark the documents.
    Packed(Option<u64>),
    /// The format has an index, but this file's is missing or too damaged to use.
    Lost,
}

/// Opens a shard's elements, for an index that lies in the same file.
pub type OpenData<'a> = &'a dyn Fn() -> Result<LazyTensor>;

/// An index that is not open yet. It holds no descriptor and no table, since a dataset may have thousands of shards and
/// billions of documents.
pub trait DocumentIndex: Debug + Send + Sync {
    fn open(&self, data: OpenData) -> Result<Box<dyn DocumentEnds>>;
}

/// An open index. It may be damaged: callers must clamp its offsets to the data, and an [`Audit`] reports the damage.
pub trait DocumentEnds {
    /// The number of documents, including empty ones.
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

/// Splits a range into blocks that are small enough to hold in memory.
pub fn blocks(range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    const ENTRIES: u64 = 1 << 16;
    range.clone().step_by(ENTRIES as usize).map(move |start| start..range.end.min(start.saturating_add(ENTRIES)))
}

/// The common length of all rows, if they look like packed samples. It needs enough long rows, since a few short
/// documents may have equal lengths by chance.
pub fn packed_length(first_lengths: &[u64], rows: u64, tokens: u64) -> Option<u64> {
    let &length = first_lengths.first().filter(|&&length| rows >= 16 && length >= 64)?;
    (rows.checked_mul(length) == Some(tokens) && first_lengths.iter().all(|&other| other == length)).then_some(length)
}
