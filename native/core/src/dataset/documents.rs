//! Where documents begin and end. The separators cut the stream into documents, so what comes before the first
//! leading separator, or after the last trailing one, is a document too.

use std::ops::Range;

use serde::Serialize;
use ts_rs::TS;

use super::Dataset;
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

impl Dataset {
    /// Where the separator at `position` makes a new document begin, unless that is an end of the stream.
    pub fn boundary(&self, position: u64) -> Option<u64> {
        Some(position + u64::from(self.interpretation.separator_trails)).filter(|&at| at > 0 && at < self.tokens)
    }

    pub fn known_separator(&self) -> Result<u32> {
        self.separator().ok_or_else(|| {
            let message = "No separator is known, so documents cannot be told apart.";
            Failure::new(FailureCode::UnknownSeparator, message, "Name the --tokenizer, or the id with --separator.")
        })
    }

    /// Starts from the nearest mark of a scan, or without one from the start of the stream.
    pub fn document(&self, number: u64, task: &Task) -> Result<DocumentPlace> {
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
            let documents = counted(passed + u64::from(self.tokens > 0), "document");
            let message = format!("There is no document {}: the data holds {documents}.", exact(number));
            return Err(Failure::new(FailureCode::OutOfRange, message, "Documents count from 0."));
        };
        Ok(DocumentPlace { document: Some(number), at, tokens: self.next_boundary(at, task)? - at })
    }

    /// The document that holds a position.
    pub fn document_at(&self, position: u64, task: &Task) -> Result<DocumentPlace> {
        self.expect_position(position)?;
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
