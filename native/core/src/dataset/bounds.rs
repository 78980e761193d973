//! A shard's documents, as its format's index has them. Whatever a damaged index holds, they keep to the data.

use std::ops::Range;

use super::Shard;
use crate::{
    failure::Result,
    formats::{DocumentEnds, Rows, blocks},
};

/// Holds the index open. Offsets count from the start of the shard.
pub struct Bounds {
    index: Box<dyn DocumentEnds>,
    tokens: u64,
    /// Those of the index that are there to read. The last one ends where the data does.
    pub documents: u64,
}

/// The documents that begin in a range of a shard.
#[derive(Default)]
pub struct Begun {
    /// Those with tokens, in order. The last may end past the range.
    pub spans: Vec<Range<u64>>,
    /// Only counted, since an index can hold any number of them in one place.
    pub empty: u64,
    pub first_empty: u64,
}

impl Begun {
    pub fn count(&self) -> u64 {
        self.spans.len() as u64 + self.empty
    }
}

impl Shard {
    /// `None` when its format does not say where documents are.
    pub fn bounds(&self) -> Result<Option<Bounds>> {
        let (Rows::Documents(index), tokens @ 1..) = (&self.contents.rows, self.tokens()) else { return Ok(None) };
        let index = index.open(&|| self.tensor())?;
        let mut bounds = Bounds { documents: index.documents(), index, tokens };
        if bounds.documents == 0 || bounds.stored_end(bounds.documents - 1)? != tokens {
            // The data was cut, or goes on past the index. Either way its tail is one last document.
            bounds.documents = bounds.ended_by(tokens - 1)? + 1;
        }
        Ok(Some(bounds))
    }
}

impl Bounds {
    fn stored_end(&self, document: u64) -> Result<u64> {
        Ok(self.index.ends(document..document + 1)?.first().copied().unwrap_or(self.tokens))
    }

    /// How many documents of the index end at or before an offset.
    fn ended_by(&self, offset: u64) -> Result<u64> {
        let Range { mut start, mut end } = self.index.candidates(offset);
        while start < end {
            let middle = start + (end - start) / 2;
            if self.stored_end(middle)? <= offset { start = middle + 1 } else { end = middle }
        }
        Ok(start)
    }

    /// The number of the document that holds a token.
    pub fn holding(&self, offset: u64) -> Result<u64> {
        Ok(self.ended_by(offset)?.min(self.documents - 1))
    }

    /// Where each of these documents ends. To go through all of them, take them in [`blocks`].
    pub fn ends(&self, documents: Range<u64>) -> Result<Vec<u64>> {
        let stored = documents.start..documents.end.min(self.documents - 1);
        let mut ends = if stored.is_empty() { vec![] } else { self.index.ends(stored)? };
        ends.iter_mut().for_each(|end| *end = self.tokens.min(*end));
        ends.extend(documents.contains(&(self.documents - 1)).then_some(self.tokens));
        Ok(ends)
    }

    pub fn span(&self, document: u64) -> Result<Range<u64>> {
        let ends = self.ends(document.saturating_sub(1)..document + 1)?;
        let (start, end) = (ends.first().filter(|_| document > 0).map_or(0, |&end| end), ends.last());
        Ok(start..end.map_or(start, |&end| end.max(start)))
    }

    /// Adjoining ranges share no document. Empty ones at the very end go with the range that ends there.
    pub fn begun_in(&self, range: Range<u64>) -> Result<Range<u64>> {
        let first_from = |offset: u64| match offset {
            0 => Ok(0),
            _ if offset >= self.tokens => Ok(self.documents),
            _ => self.holding(offset - 1).map(|document| document + 1),
        };
        Ok(first_from(range.start)?..first_from(range.end)?)
    }

    pub fn begun(&self, range: Range<u64>) -> Result<Begun> {
        let (documents, mut begun) = (self.begun_in(range.clone())?, Begun::default());
        if documents.is_empty() {
            return Ok(begun);
        }
        let mut start = self.span(documents.start)?.start.max(range.start);
        for block in blocks(documents) {
            for end in self.ends(block)? {
                if end > start && start < range.end {
                    begun.spans.push(std::mem::replace(&mut start, end)..end);
                } else {
                    begun.first_empty = if begun.empty == 0 { start.min(range.end) } else { begun.first_empty };
                    begun.empty += 1;
                }
            }
        }
        Ok(begun)
    }
}
