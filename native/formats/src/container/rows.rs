//! A container's rows as documents.

use std::{ops::Range, sync::Arc};

use base::failure::Result;

use super::Container;
use crate::{DocumentEnds, DocumentIndex, OpenData, tensor::LazyTensor};

#[derive(Debug)]
pub struct RowIndex(pub Arc<Container>);

impl DocumentIndex for RowIndex {
    fn open(&self, data: OpenData) -> Result<Box<dyn DocumentEnds>> {
        Ok(Box::new(RowReader { container: self.0.clone(), tensor: data()? }))
    }
}

pub struct RowReader {
    pub container: Arc<Container>,
    pub tensor: LazyTensor,
}

impl RowReader {
    /// How many rows start before a piece. Inside a large Parquet row group, this decodes the earlier pieces once.
    fn first_row(&self, piece: usize) -> Result<u64> {
        let pieces = &self.container.pieces;
        if piece == pieces.len() {
            return Ok(self.container.rows);
        }
        let known = (0..=piece).rev().find_map(|at| Some((at, *pieces[at].first_row.get()?)));
        let (from, mut row) = known.expect("no row starts before the first piece");
        for at in from..piece {
            row += self.tensor.row_starts(at)?.len() as u64;
            pieces[at + 1].first_row.get_or_init(|| row);
        }
        Ok(row)
    }

    /// The number of the first row that starts in a piece, and the offset in the piece of each row that starts there.
    pub fn rows_of(&self, piece: usize) -> Result<(u64, Arc<[u32]>)> {
        let (first, starts) = (self.first_row(piece)?, self.tensor.row_starts(piece)?);
        let end = first + starts.len() as u64;
        match self.container.stated_first_row(piece + 1).filter(|&stated| stated != end) {
            Some(stated) => {
                let since = (0..=piece).rev().find_map(|at| self.container.stated_first_row(at)).unwrap_or(0);
                let counts = [end - since, stated - since];
                Err(self.container.miscounted(piece, counts, &self.tensor.reader.source.path))
            }
            None => Ok((first, starts)),
        }
    }

    fn piece_of(&self, row: u64) -> Result<usize> {
        let container = &self.container;
        let is_before = |&piece: &usize| container.stated_first_row(piece).is_some_and(|first| first <= row);
        let mut piece = (0..container.pieces.len()).rfind(is_before).unwrap_or(0);
        while self.first_row(piece + 1)? <= row {
            piece += 1;
        }
        Ok(piece)
    }
}

impl DocumentEnds for RowReader {
    fn documents(&self) -> u64 {
        self.container.rows
    }

    /// A row ends where the next starts.
    fn ends(&self, documents: Range<u64>) -> Result<Vec<u64>> {
        let (rows, mut ends) = (self.container.rows, Vec::new());
        let mut next = documents.start.saturating_add(1)..documents.end.saturating_add(1).min(rows);
        while !next.is_empty() {
            let piece = self.piece_of(next.start)?;
            let ((first, starts), base) = (self.rows_of(piece)?, self.container.pieces[piece].tokens.start);
            let own = next.start - first..(next.end - first).min(starts.len() as u64);
            ends.extend(starts[own.start as usize..own.end as usize].iter().map(|&start| base + u64::from(start)));
            next.start = first + own.end;
        }
        ends.extend((rows > 0 && documents.contains(&(rows - 1))).then(|| self.container.tokens()));
        Ok(ends)
    }

    fn candidates(&self, offset: u64) -> Range<u64> {
        let (container, piece) = (&self.container, self.container.holding(offset));
        // If the piece does not decode, return all rows. The search then hits the same failure and reports it.
        let found = (piece < container.pieces.len()).then(|| self.rows_of(piece).ok()).flatten();
        found.map_or(0..container.rows, |(first, starts)| {
            let inside = offset - container.pieces[piece].tokens.start;
            let started = first + starts.partition_point(|&start| u64::from(start) <= inside) as u64;
            started.saturating_sub(1)..started.saturating_sub(1)
        })
    }
}
