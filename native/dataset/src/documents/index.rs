//! A shard's documents according to its index. Even with a damaged index, every range stays within the data.

use std::ops::Range;

use base::failure::Result;
use formats::{DocumentEnds, Rows, blocks};

use super::DocumentPart;
use crate::Shard;

/// Holds the index open. Offsets count from the start of the shard.
pub struct DocumentBounds {
    index: Box<dyn DocumentEnds>,
    tokens: u64,
    /// How many of the index's documents have data. The last one ends where the data ends.
    pub documents: u64,
}

impl Shard {
    /// `None` when its format does not say where documents are.
    pub fn bounds(&self) -> Result<Option<DocumentBounds>> {
        let (Rows::Documents(index), tokens @ 1..) = (&self.contents.rows, self.tokens()) else { return Ok(None) };
        let index = index.open(&|| self.tensor())?;
        let mut bounds = DocumentBounds { documents: index.documents(), index, tokens };
        if bounds.documents == 0 || bounds.stored_end(bounds.documents - 1)? != tokens {
            // The data is truncated, or continues past the index. Either way, treat its tail as one last document.
            bounds.documents = bounds.ended_by(tokens - 1)? + 1;
        }
        Ok(Some(bounds))
    }
}

impl DocumentBounds {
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

    /// The numbers of the documents that begin in a range. Empty documents at the end of the shard belong to the range
    /// that ends there, so adjacent ranges never share a document.
    fn begun_in(&self, range: Range<u64>) -> Result<Range<u64>> {
        let first_from = |offset: u64| match offset {
            0 => Ok(0),
            _ if offset >= self.tokens => Ok(self.documents),
            _ => self.holding(offset - 1).map(|document| document + 1),
        };
        Ok(first_from(range.start)?..first_from(range.end)?)
    }

    /// The part of each document that lies in a range.
    pub fn parts_in(&self, range: Range<u64>) -> Result<Vec<DocumentPart>> {
        let (begun, mut parts) = (self.begun_in(range.clone())?, Vec::<DocumentPart>::new());
        let mut start =
            begun.start.checked_sub(1).map_or(Ok(0), |before| self.span(before).map(|span| span.end))?.max(range.start);
        if start > range.start {
            parts.push(DocumentPart { begins: false, ..DocumentPart::of(range.start..start, &range) });
        }
        for block in blocks(begun) {
            for end in self.ends(block)? {
                let place = start.min(range.end);
                match parts.last_mut() {
                    _ if end > start && start < range.end => {
                        parts.push(DocumentPart::of(std::mem::replace(&mut start, end)..end, &range))
                    }
                    Some(last) if last.span == (place..place) => last.count += 1,
                    _ => parts.push(DocumentPart::of(place..place, &range)),
                }
            }
        }
        Ok(parts)
    }
}
