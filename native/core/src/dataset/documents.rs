//! Where documents begin and end. Where every shard has an index, that says. Otherwise the separators cut the stream
//! into documents, so what comes before the first leading separator, or after the last trailing one, is one too.

use std::ops::Range;

use serde::Serialize;
use ts_rs::TS;

use super::{Bounds, Dataset};
use crate::{
    failure::{Failure, FailureCode, Result},
    scan::Mark,
    task::Task,
    wording::{counted, exact},
};

/// Separators are looked for this many tokens at a time.
const STEP: u64 = 1 << 18;

#[derive(Debug, Serialize, TS)]
pub struct DocumentPlace {
    /// Null while no scan has come this far.
    pub document: Option<u64>,
    pub at: u64,
    /// Its separator included.
    pub tokens: u64,
}

fn no_document(number: u64, documents: u64) -> Failure {
    let message = format!("There is no document {}: the data holds {}.", exact(number), counted(documents, "document"));
    Failure::new(FailureCode::OutOfRange, message, "Documents count from 0.")
}

impl Dataset {
    /// Where the separator at `position` makes a new document begin, unless that is an end of the stream.
    pub fn boundary(&self, position: u64) -> Option<u64> {
        Some(position + u64::from(self.interpretation.separator_trails)).filter(|&at| at > 0 && at < self.tokens)
    }

    pub fn has_documents(&self) -> bool {
        self.indexed || self.separator().is_some()
    }

    pub fn known_separator(&self) -> Result<u32> {
        self.separator().ok_or_else(|| {
            let message = "No separator is known, so documents cannot be told apart.";
            Failure::new(FailureCode::UnknownSeparator, message, "Name the --tokenizer, or the id with --separator.")
        })
    }

    /// Starts from the nearest mark of a scan, or without one from the start of the stream.
    pub fn document(&self, number: u64, task: &Task) -> Result<DocumentPlace> {
        if self.indexed {
            return self.listed_document(number, task);
        }
        let mark = self.last_mark(|mark| mark.boundaries < number).unwrap_or_default();
        let (mut passed, mut start) = (mark.boundaries, (number == 0).then_some(0));
        let mut steps = (mark.at..self.tokens).step_by(STEP as usize);
        while start.is_none()
            && let Some(from) = steps.next()
        {
            let boundaries = self.boundaries(from..from + STEP, task)?;
            start = boundaries.get((number - passed - 1) as usize).copied();
            passed += boundaries.len() as u64;
        }
        let Some(at) = start.filter(|_| self.tokens > 0) else {
            return Err(no_document(number, passed + u64::from(self.tokens > 0)));
        };
        Ok(DocumentPlace { document: Some(number), at, tokens: self.next_boundary(at, task)? - at })
    }

    /// The document that holds a position.
    pub fn document_at(&self, position: u64, task: &Task) -> Result<DocumentPlace> {
        self.expect_position(position)?;
        let index = self.shard_at(position);
        if let Some(bounds) = self.bounds_of(index)? {
            let inside = bounds.holding(position - self.shards[index].start)?;
            let before: Option<u64> = (0..index).map(|earlier| self.counted_documents(earlier)).sum();
            return self.listed_place(index, &bounds, inside, before);
        }
        let (mut at, mut until) = (None, position + 1);
        while at.is_none() && until > 0 {
            let from = until.saturating_sub(STEP);
            at = self.boundaries(from..until, task)?.into_iter().rfind(|&at| at <= position);
            until = from;
        }
        let at = at.unwrap_or(0);
        let scanned = self.latest_scan().is_some_and(|scan| position < scan.counts.tokens);
        let document = match self.last_mark(|mark| mark.at <= position).filter(|_| scanned) {
            Some(mark) => {
                let passed = self.boundaries(mark.at..position + 1, task)?.partition_point(|&at| at <= position);
                Some(mark.boundaries + passed as u64)
            }
            None => (at == 0).then_some(0),
        };
        Ok(DocumentPlace { document, at, tokens: self.next_boundary(position, task)? - at })
    }

    /// A shard's index, when documents go by the indexes.
    pub fn bounds_of(&self, shard: usize) -> Result<Option<Bounds>> {
        if self.indexed { self.shards[shard].bounds() } else { Ok(None) }
    }

    /// What a scan found in a shard's index. Some indexes take long to open.
    fn counted_documents(&self, shard: usize) -> Option<u64> {
        if self.shards[shard].tokens() == 0 { Some(0) } else { self.latest_scan()?.shards[shard].as_ref()?.documents }
    }

    fn listed_document(&self, number: u64, task: &Task) -> Result<DocumentPlace> {
        let mut before = 0;
        for index in 0..self.shards.len() {
            task.proceed()?;
            if let Some(count) = self.counted_documents(index).filter(|&count| number - before >= count) {
                before += count;
            } else if let Some(bounds) = self.bounds_of(index)? {
                if number - before < bounds.documents {
                    return self.listed_place(index, &bounds, number - before, Some(before));
                }
                before += bounds.documents;
            }
        }
        Err(no_document(number, before))
    }

    fn listed_place(&self, shard: usize, bounds: &Bounds, inside: u64, before: Option<u64>) -> Result<DocumentPlace> {
        let span = bounds.span(inside)?;
        let (document, at) = (before.map(|before| before + inside), self.shards[shard].start + span.start);
        Ok(DocumentPlace { document, at, tokens: span.end - span.start })
    }

    /// Where the index begins documents in a short range, with no separator on either side to show it.
    pub(super) fn unmarked_starts(&self, range: Range<u64>) -> Result<Option<Vec<u64>>> {
        if !self.indexed {
            return Ok(None);
        }
        let mut starts = Vec::new();
        for (shard, inside) in self.parts(range.clone()) {
            let begun = shard.bounds()?.map(|bounds| bounds.begun(inside)).transpose()?.unwrap_or_default();
            starts.extend(begun.spans.iter().map(|span| shard.start + span.start));
        }
        if let Some(separator) = self.separator() {
            let from = range.start.saturating_sub(1);
            let ids = self.ids(from..range.end)?;
            starts
                .retain(|&at| !ids[(at.saturating_sub(1) - from) as usize..=(at - from) as usize].contains(&separator));
        }
        Ok(Some(starts))
    }

    fn last_mark(&self, is_before: impl Fn(&Mark) -> bool) -> Option<Mark> {
        let scan = self.latest_scan()?;
        scan.marks[..scan.marks.partition_point(is_before)].last().copied()
    }

    /// The first boundary after a position, or the end of the stream.
    fn next_boundary(&self, position: u64, task: &Task) -> Result<u64> {
        for from in (position..self.tokens).step_by(STEP as usize) {
            if let Some(at) = self.boundaries(from..from + STEP, task)?.into_iter().find(|&at| at > position) {
                return Ok(at);
            }
        }
        Ok(self.tokens)
    }

    /// The boundaries that the separators in `range` make.
    fn boundaries(&self, range: Range<u64>, task: &Task) -> Result<Vec<u64>> {
        task.proceed()?;
        let (separator, mut boundaries) = (self.known_separator()?, Vec::new());
        for (shard, inside) in self.parts(range) {
            let first = shard.start + inside.start;
            shard
                .tensor()?
                .ids(inside, [0, 0])?
                .tokens()
                .find(separator, |index| boundaries.extend(self.boundary(first + index as u64)));
        }
        Ok(boundaries)
    }
}
