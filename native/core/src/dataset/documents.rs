//! Where documents begin and end. The separators cut the stream into documents, so what comes before the first
//! leading separator, or after the last trailing one, is a document too.

use std::ops::Range;

use serde::Serialize;
use ts_rs::TS;

use super::Dataset;
use crate::{
    failure::{Failure, FailureCode, Result},
    scan::SEGMENT_TOKENS,
    task::Task,
    wording::{counted, exact},
};

#[derive(Debug, Serialize, TS)]
pub struct DocumentPlace {
    pub document: u64,
    pub at: u64,
    /// Its separator included.
    pub tokens: u64,
}

impl Dataset {
    /// Where the separator at `position` makes a new document begin, unless that is an end of the stream.
    pub fn boundary(&self, position: u64) -> Option<u64> {
        Some(position + u64::from(self.interpretation.separator_trails)).filter(|&at| at > 0 && at < self.tokens)
    }

    pub fn document(&self, number: u64, task: &Task) -> Result<DocumentPlace> {
        let separator = self.separator().ok_or_else(|| {
            let hint = "Name the --tokenizer, or the id with --separator.";
            Failure::new(
                FailureCode::UnknownSeparator,
                "No separator is known, so documents cannot be told apart.",
                hint,
            )
        })?;
        let (mut current, mut span) = (0, 0..self.tokens);
        for start in (0..self.tokens).step_by(SEGMENT_TOKENS as usize) {
            task.proceed()?;
            self.each_boundary(separator, start..start + SEGMENT_TOKENS, |at| {
                current += 1;
                if current == number {
                    span.start = at;
                } else if current - 1 == number {
                    span.end = at;
                }
            })?;
            if current > number {
                break;
            }
        }
        if current < number || self.tokens == 0 {
            let documents = counted(current + u64::from(self.tokens > 0), "document");
            let message = format!("There is no document {}: the data holds {documents}.", exact(number));
            return Err(Failure::new(FailureCode::OutOfRange, message, "Documents count from 0."));
        }
        Ok(DocumentPlace { document: number, at: span.start, tokens: span.end - span.start })
    }

    /// Visits the boundaries that the separators in `range` make.
    fn each_boundary(&self, separator: u32, range: Range<u64>, mut visit: impl FnMut(u64)) -> Result<()> {
        for (shard, inside) in self.parts(range) {
            let first = shard.start + inside.start;
            shard
                .reader()?
                .read(inside)
                .find(separator, |index| self.boundary(first + index as u64).into_iter().for_each(&mut visit));
        }
        Ok(())
    }
}
