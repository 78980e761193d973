//! A row's ids, and the files, documents and source records that they come from.

use std::{collections::HashMap, ops::Range};

use serde::Serialize;
use ts_rs::TS;

use base::{failure::Result, model::Tokens, task::Task};
use dataset::{
    Dataset, DocumentSource, SourceFinder,
    documents::{Decoder, DocumentBounds, DocumentPositions},
};
use formats::tensor::LazyTensor;
use loaders::{Row, Slot};

/// Of a reader's files or indexes. A blend may have thousands, and a process has few descriptors.
const MAX_OPEN: usize = 8;

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RowPiece {
    pub file: String,
    pub token_offset: u64,
    pub position: u64,
    pub tokens: u64,
}

/// The part of a document that a row reads.
#[derive(Debug, Serialize, TS)]
pub struct RowDocument {
    /// Null if nothing tells documents apart, or no scan has come this far.
    pub document: Option<u64>,
    /// Of the first token that the row reads.
    pub position: u64,
    pub tokens: u64,
    pub source: Option<DocumentSource>,
    /// Null with no tokenizer, or if it was not asked for.
    pub text: Option<String>,
}

#[derive(Debug, Serialize, TS)]
pub struct BatchRow {
    #[serde(flatten)]
    pub slot: Slot,
    /// Its inputs. The targets are the tokens that follow them.
    pub ids: Vec<i64>,
    pub pieces: Vec<RowPiece>,
    pub documents: Vec<RowDocument>,
}

fn kept<T>(open: &mut HashMap<usize, T>, shard: usize, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    if !open.contains_key(&shard) {
        if open.len() == MAX_OPEN {
            open.clear();
        }
        open.insert(shard, make()?);
    }
    Ok(&open[&shard])
}

pub struct RowReader<'a> {
    dataset: &'a Dataset,
    tensors: HashMap<usize, LazyTensor>,
}

impl<'a> RowReader<'a> {
    pub fn new(dataset: &'a Dataset) -> Self {
        Self { dataset, tensors: HashMap::new() }
    }

    /// The span lies in one shard.
    pub fn append(&mut self, span: Range<u64>, ids: &mut Vec<u32>) -> Result<()> {
        let index = self.dataset.shard_at(span.start);
        let shard = &self.dataset.shards[index];
        let tensor = kept(&mut self.tensors, index, || shard.tensor())?;
        tensor.ids(span.start - shard.start..span.end - shard.start, [0, 0]).map(|it| it.tokens().append_to(ids))
    }

    pub fn ids(&mut self, row: &Row) -> Result<Vec<u32>> {
        let mut ids = Vec::with_capacity(row.tokens() as usize);
        row.pieces.iter().try_for_each(|piece| self.append(piece.clone(), &mut ids)).map(|()| ids)
    }
}

/// Divides pieces into documents, and numbers them.
struct Divider<'a> {
    dataset: &'a Dataset,
    known: &'a DocumentPositions,
    bounds: HashMap<usize, Option<DocumentBounds>>,
    /// By shard, the documents of the earlier ones, as far as they have been counted.
    before: Vec<u64>,
}

impl Divider<'_> {
    fn bounds(&mut self, shard: usize) -> Result<Option<&DocumentBounds>> {
        Ok(kept(&mut self.bounds, shard, || self.dataset.shards[shard].bounds())?.as_ref())
    }

    fn documents_before(&mut self, shard: usize) -> Result<u64> {
        let start = self.dataset.shards[shard].start;
        if let Ok(mark) = self.known.marks.binary_search_by_key(&start, |mark| mark.at) {
            return Ok(self.known.marks[mark].documents);
        }
        for earlier in self.before.len() - 1..shard {
            let own = self.bounds(earlier)?.map_or(0, |bounds| bounds.documents);
            self.before.push(self.before[earlier] + own);
        }
        Ok(self.before[shard])
    }

    fn divide(&mut self, piece: &Range<u64>, ids: &[u32], task: &Task) -> Result<Vec<(Option<u64>, Range<u64>)>> {
        let dataset = self.dataset;
        if dataset.indexed {
            let shard = dataset.shard_at(piece.start);
            let (start, before) = (dataset.shards[shard].start, self.documents_before(shard)?);
            let (mut parts, mut at) = (Vec::new(), piece.start);
            while let Some(bounds) = self.bounds(shard)?.filter(|_| at < piece.end) {
                let inside = bounds.holding(at - start)?;
                let end = (start + bounds.span(inside)?.end).clamp(at + 1, piece.end);
                parts.push((Some(before + inside), std::mem::replace(&mut at, end)..end));
            }
            return Ok(parts);
        }
        let Some(separator) = dataset.separator() else { return Ok(vec![(None, piece.clone())]) };
        let mut separators = Vec::new();
        Tokens::Wide(ids).find(separator, |index| separators.push(piece.start + index as u64));
        let first = dataset.document_at(piece.start, self.known, task)?.document;
        let divided = dataset.documents()?.split(piece.clone(), &separators)?;
        let spans = divided.parts().map(|part| part.span).filter(|span| !span.is_empty());
        Ok(spans.zip(0..).map(|(span, later)| (first.map(|first| first + later), span)).collect())
    }
}

pub fn describe_rows(
    dataset: &Dataset,
    rows: &[&Row],
    known: &DocumentPositions,
    with_text: bool,
    task: &Task,
) -> Result<Vec<BatchRow>> {
    let (mut reader, mut sources) = (RowReader::new(dataset), SourceFinder::new(dataset));
    let mut divider = Divider { dataset, known, bounds: HashMap::new(), before: vec![0] };
    let decoder = Decoder::of(dataset).filter(|_| with_text);
    let describe = |row: &&Row| {
        task.check_cancelled()?;
        let (ids, mut pieces, mut documents) = (reader.ids(row)?, Vec::new(), Vec::new());
        let mut rest = &ids[..];
        for piece in &row.pieces {
            let (place, tokens) = (dataset.place(piece.start), piece.end - piece.start);
            pieces.push(RowPiece { file: place.file, token_offset: place.token_offset, position: piece.start, tokens });
            let own;
            (own, rest) = rest.split_at(tokens as usize);
            for (document, span) in divider.divide(piece, own, task)? {
                let part = &own[(span.start - piece.start) as usize..(span.end - piece.start) as usize];
                let (source, text) = (sources.source_at(span.start).ok(), decoder.as_ref().map(|it| it.text(part)));
                documents.push(RowDocument {
                    document,
                    position: span.start,
                    tokens: span.end - span.start,
                    source,
                    text,
                });
            }
        }
        Ok(BatchRow { slot: row.slot, ids: ids.iter().map(|&id| dataset.value_of(id)).collect(), pieces, documents })
    };
    rows.iter().map(describe).collect()
}
