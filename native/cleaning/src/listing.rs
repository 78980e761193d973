//! The documents that pass some filters, a page at a time.

use std::collections::{BTreeMap, BinaryHeap, HashSet};

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use base::{
    MAX_REPLY_ITEMS,
    failure::{Failure, FailureCode, Result},
    task::Task,
    wording::{counted, exact},
};
use checks::benchmarks::BenchmarkReport;
use dataset::{Dataset, DocumentSource, SourceFinder, documents::Decoder};

use crate::{Flag, Matches, Table, flags::Flags};

/// How far into a sorted list a page may lie.
const MAX_SORTED: usize = 1 << 20;
pub(crate) const START_TOKENS: u64 = 32;
const MAX_SHOWN_TOKENS: usize = 1 << 15;

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct DocumentFilter {
    /// Keeps the documents that have any of these, or all documents if there is none.
    pub flags: Vec<Flag>,
    /// A regular expression.
    pub pattern: Option<String>,
    /// A source of a mix, or an input file.
    pub source: Option<String>,
    /// Both ends count, here and in `range`. A length includes the separator.
    pub min_tokens: Option<u64>,
    pub max_tokens: Option<u64>,
    pub range: Option<(u64, u64)>,
    /// Keeps these documents, or all if there is none.
    #[serde(default)]
    pub numbers: Vec<u32>,
    /// The share to keep, chosen by `seed`.
    pub sample: Option<f64>,
    pub seed: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum DocumentSort {
    Document,
    Tokens,
    Start,
    Source,
    /// By how many it has.
    Flags,
    Similarity,
    Matches,
}

#[derive(Debug, Deserialize, TS)]
pub struct ListOptions {
    pub sort: DocumentSort,
    pub descending: bool,
    pub offset: usize,
    /// At most 65,536.
    pub limit: usize,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct DocumentRow {
    pub document: u32,
    pub position: u64,
    pub file: String,
    pub token_offset: u64,
    /// Its separator included.
    pub tokens: u64,
    pub flags: Vec<Flag>,
    /// The number of the document that it copies.
    pub matches: Option<u32>,
    /// Whether that number counts in the other set.
    pub matches_other_set: bool,
    /// Their Jaccard similarity, rounded down to hundredths.
    pub similarity: Option<f64>,
    pub source: Option<DocumentSource>,
}

#[derive(Debug, Serialize, TS)]
pub struct ListedDocument {
    #[serde(flatten)]
    pub row: DocumentRow,
    /// Its first words, or with no tokenizer its first ids.
    pub start: String,
}

#[derive(Debug, Serialize, TS)]
pub struct DocumentList {
    /// Those that pass the filters, on all pages.
    pub count: u64,
    pub tokens: u64,
    /// In the whole dataset.
    pub total: u32,
    /// How many documents of the whole dataset have each flag. A flag that was not checked is absent.
    pub flagged: BTreeMap<Flag, u64>,
    pub benchmarks: Vec<BenchmarkReport>,
    pub documents: Vec<ListedDocument>,
}

/// The documents of a table that pass a filter. `matches` are those of its pattern and of its source.
pub struct Selection<'a> {
    pub dataset: &'a Dataset,
    pub table: &'a Table,
    pub filter: &'a DocumentFilter,
    pub matches: [Option<&'a Matches>; 2],
}

pub(crate) fn row(dataset: &Dataset, table: &Table, document: u32, sources: &mut SourceFinder) -> DocumentRow {
    let (position, original) = (table.documents.span(document).start, table.original(document));
    // An empty document at the very end has no token of its own.
    let place = dataset.place(position.min(dataset.tokens - 1));
    DocumentRow {
        document,
        position,
        file: place.file,
        token_offset: place.token_offset + position - place.position,
        tokens: table.documents.tokens(document),
        flags: table.flags(document).iter().collect(),
        matches: original.as_ref().map(|it| it.document),
        matches_other_set: original.as_ref().is_some_and(|it| it.in_other),
        similarity: original.map(|it| it.similarity),
        source: sources.source_at(position).ok(),
    }
}

/// As text, or with no tokenizer as ids.
pub fn spelled(decoder: Option<&Decoder>, ids: &[u32]) -> String {
    decoder.map_or_else(|| ids.iter().map(|id| format!("{id} ")).collect(), |decoder| decoder.text(ids))
}

impl Selection<'_> {
    /// In order, from a number on.
    pub(crate) fn numbers(&self, from: u32) -> impl Iterator<Item = u32> {
        let DocumentFilter { flags, min_tokens, max_tokens, range, numbers, sample, seed, .. } = self.filter;
        let numbers = HashSet::<_>::from_iter(numbers);
        let (wanted, (first, last)) = (Flags::from_iter(flags.iter().copied()), range.unwrap_or((0, u64::MAX)));
        let lengths = min_tokens.unwrap_or(0)..=max_tokens.unwrap_or(u64::MAX);
        let [start, end] =
            [first.max(from.into()), last.saturating_add(1)].map(|it| it.min(self.table.count().into()) as u32);
        let draw =
            |document: u32| (xxh3_64_with_seed(&document.to_le_bytes(), *seed) >> 11) as f64 / (1_u64 << 53) as f64;
        (start..end).filter(move |&document| {
            (flags.is_empty() || self.table.flags(document).among(wanted) != Flags::default())
                && (numbers.is_empty() || numbers.contains(&document))
                && lengths.contains(&self.table.documents.tokens(document))
                && self.matches.iter().flatten().all(|matches| matches.has(document))
                && sample.is_none_or(|share| draw(document) < share)
        })
    }

    fn sort_key(&self, sort: DocumentSort, ranks: &[u32], document: u32) -> u32 {
        match sort {
            DocumentSort::Start | DocumentSort::Source => ranks[document as usize],
            DocumentSort::Document => document,
            DocumentSort::Tokens => self.table.documents.tokens(document) as u32,
            DocumentSort::Flags => self.table.flags(document).0.count_ones(),
            DocumentSort::Similarity => self.table.original(document).map_or(0, |it| (it.similarity * 1000.0) as u32),
            DocumentSort::Matches => self.table.original(document).map_or(u32::MAX, |it| it.document),
        }
    }

    /// Ties stay in the order of the set.
    fn page(&self, &ListOptions { sort, descending, offset, limit }: &ListOptions, task: &Task) -> Result<Vec<u32>> {
        let limit = limit.min(MAX_REPLY_ITEMS as usize);
        if sort == DocumentSort::Document && !descending {
            return Ok(self.numbers(0).skip(offset).take(limit).collect());
        }
        if offset.saturating_add(limit) > MAX_SORTED {
            let message = format!("Only the first {} of a sorted list can be shown.", exact(MAX_SORTED as u64));
            return Err(Failure::new(FailureCode::OverLimit, message, "Narrow the filters, or reverse the order."));
        }
        let Table { ranks, documents, .. } = self.table;
        let ranks = match sort {
            DocumentSort::Start => ranks.by_start(self.dataset, documents, task)?,
            DocumentSort::Source => ranks.by_source(self.dataset, documents, task)?,
            _ => &[],
        };
        let mut leading = BinaryHeap::new();
        for document in self.numbers(0) {
            let entry = (self.sort_key(sort, ranks, document) ^ if descending { u32::MAX } else { 0 }, document);
            if leading.len() < offset + limit {
                leading.push(entry);
            } else if let Some(mut last) = leading.peek_mut().filter(|last| entry < **last) {
                *last = entry;
            }
        }
        Ok(leading.into_sorted_vec().into_iter().skip(offset).map(|(_, document)| document).collect())
    }

    pub fn list(&self, options: &ListOptions, task: &Task) -> Result<DocumentList> {
        let &Self { dataset, table, .. } = self;
        let (decoder, mut sources) = (Decoder::of(dataset), SourceFinder::new(dataset));
        let mut reader = table.documents.reader(dataset);
        let describe = |document| {
            let start = reader.read_start(document, START_TOKENS)?;
            Ok(ListedDocument {
                row: row(dataset, table, document, &mut sources),
                start: spelled(decoder.as_ref(), &start),
            })
        };
        let documents = self.page(options, task)?.into_iter().map(describe).collect::<Result<_>>()?;
        let (count, tokens) = self.numbers(0).fold((0, 0), |sum, it| (sum.0 + 1, sum.1 + table.documents.tokens(it)));
        Ok(DocumentList {
            count,
            tokens,
            total: table.count(),
            flagged: table.flagged.clone(),
            benchmarks: table.benchmarks.clone(),
            documents,
        })
    }
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct DocumentText {
    pub row: DocumentRow,
    /// With no tokenizer, its ids.
    pub text: String,
    /// That of the document which it copies.
    pub original: Option<String>,
    /// Whether either has more than the 32,768 tokens that are given.
    pub is_cut: bool,
}

pub fn document_text(dataset: &Dataset, table: &Table, document: u32) -> Result<DocumentText> {
    if document >= table.count() {
        let message = format!(
            "There is no document {}: the data holds {}.",
            exact(document.into()),
            counted(table.count().into(), "document")
        );
        return Err(Failure::new(FailureCode::OutOfRange, message, "Documents count from 0."));
    }
    let limit = MAX_SHOWN_TOKENS as u64;
    let own = table.documents.reader(dataset).read_start(document, limit)?;
    let original = table.original(document).map(|it| match table.other.as_ref().filter(|_| it.in_other) {
        Some((other, documents)) => {
            (documents.reader(other).read_start(it.document, limit), documents.tokens(it.document))
        }
        None => (table.documents.reader(dataset).read_start(it.document, limit), table.documents.tokens(it.document)),
    });
    let is_cut = table.documents.tokens(document).max(original.as_ref().map_or(0, |it| it.1)) > limit;
    let decoder = Decoder::of(dataset);
    Ok(DocumentText {
        row: row(dataset, table, document, &mut SourceFinder::new(dataset)),
        text: spelled(decoder.as_ref(), &own),
        original: original.map(|(ids, _)| ids.map(|ids| spelled(decoder.as_ref(), &ids))).transpose()?,
        is_cut,
    })
}
