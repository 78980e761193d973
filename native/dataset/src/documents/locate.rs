//! Finds a document by number or by position, starting from the nearest mark of a scan so as to read little.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode, Result},
    task::Task,
    wording::{counted, exact},
};

use super::DocumentBounds;
use crate::{Dataset, Shard};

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

/// The start of a block, and how many documents began in the blocks before it.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Mark {
    pub at: u64,
    pub documents: u64,
}

/// Marks recorded by a scan from the start of the stream. The default has none.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct DocumentPositions {
    /// In ascending order. The last is where the scan has reached, and each shard before that has one at its start.
    pub marks: Vec<Mark>,
}

impl DocumentPositions {
    fn last_where(&self, is_before: impl Fn(&Mark) -> bool) -> Mark {
        self.marks[..self.marks.partition_point(is_before)].last().copied().unwrap_or_default()
    }

    fn covers(&self, position: u64) -> bool {
        self.marks.last().is_some_and(|last| position < last.at)
    }
}

fn no_document(number: u64, documents: u64) -> Failure {
    let message = format!("There is no document {}: the data holds {}.", exact(number), counted(documents, "document"));
    Failure::new(FailureCode::OutOfRange, message, "Documents count from 0.")
}

impl Dataset {
    pub fn document(&self, number: u64, known: &DocumentPositions, task: &Task) -> Result<DocumentPlace> {
        let mark = known.last_where(|mark| mark.documents <= number);
        if self.indexed {
            return self.indexed_document(number, mark, known, task);
        }
        let mut passed = mark.documents;
        self.known_separator()?;
        for from in (mark.at..self.tokens).step_by(STEP as usize) {
            let starts = self.starts_in(from..from + STEP, task)?;
            if let Some(&at) = starts.get((number - passed) as usize) {
                return Ok(DocumentPlace { document: Some(number), at, tokens: self.end_after(at, task)? - at });
            }
            passed += starts.len() as u64;
        }
        Err(no_document(number, passed))
    }

    /// The document that holds a position.
    pub fn document_at(&self, position: u64, known: &DocumentPositions, task: &Task) -> Result<DocumentPlace> {
        self.ensure_position(position)?;
        let shard = &self.shards[self.shard_at(position)];
        if let Some(bounds) = self.indexed.then(|| shard.bounds()).transpose()?.flatten() {
            let before = Some(known.last_where(|mark| mark.at <= shard.start)).filter(|mark| mark.at == shard.start);
            return indexed_place(
                shard,
                &bounds,
                bounds.holding(position - shard.start)?,
                before.map(|mark| mark.documents),
            );
        }
        let (mut at, mut until) = (None, position + 1);
        while at.is_none() && until > 0 {
            let from = until.saturating_sub(STEP);
            at = self.starts_in(from..until, task)?.into_iter().rfind(|&at| at <= position);
            until = from;
        }
        let at = at.unwrap_or(0);
        let document = if known.covers(position) {
            let mark = known.last_where(|mark| mark.at <= position);
            let passed = self.starts_in(mark.at..position + 1, task)?.partition_point(|&at| at <= position);
            Some(mark.documents + passed as u64 - 1)
        } else {
            (at == 0).then_some(0)
        };
        Ok(DocumentPlace { document, at, tokens: self.end_after(position, task)? - at })
    }

    /// Skips the indexes of the shards before `mark`, since some indexes are slow to open.
    fn indexed_document(
        &self,
        number: u64,
        mark: Mark,
        known: &DocumentPositions,
        task: &Task,
    ) -> Result<DocumentPlace> {
        let shards = &self.shards[self.shard_at(mark.at)..];
        let mut before = shards.first().map_or(mark, |shard| known.last_where(|mark| mark.at <= shard.start)).documents;
        for shard in shards {
            task.check_cancelled()?;
            if let Some(bounds) = shard.bounds()? {
                if number - before < bounds.documents {
                    return indexed_place(shard, &bounds, number - before, Some(before));
                }
                before += bounds.documents;
            }
        }
        Err(no_document(number, before))
    }

    /// The indexed document starts in a short range that have no separator on either side.
    pub(crate) fn unmarked_starts(&self, range: Range<u64>) -> Result<Option<Vec<u64>>> {
        if !self.indexed {
            return Ok(None);
        }
        let (mut reader, mut starts) = (self.documents()?, Vec::new());
        for (shard, inside) in self.parts(range.clone()) {
            let documents = reader.split(shard.start + inside.start..shard.start + inside.end, &[])?;
            starts.extend(
                documents.parts().filter(|part| part.begins && !part.span.is_empty()).map(|part| part.span.start),
            );
        }
        if let Some(separator) = self.separator() {
            let from = range.start.saturating_sub(1);
            let ids = self.ids(from..range.end)?;
            starts
                .retain(|&at| !ids[(at.saturating_sub(1) - from) as usize..=(at - from) as usize].contains(&separator));
        }
        Ok(Some(starts))
    }

    /// The end of the document that holds a position.
    fn end_after(&self, position: u64, task: &Task) -> Result<u64> {
        let find = |id, range: Range<u64>| {
            let steps = range
                .clone()
                .step_by(STEP as usize)
                .map(|from| self.positions_of(id, from..range.end.min(from + STEP), task));
            steps.map(|found| Ok(found?.first().copied())).find_map(Result::transpose).transpose()
        };
        Ok(self.documents()?.next_start(position + 1..self.tokens, find)?.unwrap_or(self.tokens))
    }

    /// The document starts that the separators in a range produce.
    fn starts_in(&self, range: Range<u64>, task: &Task) -> Result<Vec<u64>> {
        let (mut reader, mut starts) = (self.documents()?, Vec::new());
        for (shard, inside) in self.parts(range) {
            let block = shard.start + inside.start..shard.start + inside.end;
            let separators = self.positions_of(self.known_separator()?, block.clone(), task)?;
            starts.extend(
                reader.split(block, &separators)?.parts().filter(|part| part.begins).map(|part| part.span.start),
            );
        }
        Ok(starts)
    }

    fn positions_of(&self, id: u32, range: Range<u64>, task: &Task) -> Result<Vec<u64>> {
        task.check_cancelled()?;
        let mut positions = Vec::new();
        for (shard, inside) in self.parts(range) {
            let first = shard.start + inside.start;
            shard.tensor()?.ids(inside, [0, 0])?.tokens().find(id, |index| positions.push(first + index as u64));
        }
        Ok(positions)
    }
}

/// `before` is the number of documents in earlier shards, if that is known.
fn indexed_place(shard: &Shard, bounds: &DocumentBounds, inside: u64, before: Option<u64>) -> Result<DocumentPlace> {
    let span = bounds.span(inside)?;
    Ok(DocumentPlace {
        document: before.map(|before| before + inside),
        at: shard.start + span.start,
        tokens: span.end - span.start,
    })
}
