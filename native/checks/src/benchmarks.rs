//! Finds the items of benchmarks in documents, whatever their case, accents, spacing and punctuation.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use aho_corasick::AhoCorasick;
use serde::Serialize;
use ts_rs::TS;
use unicode_normalization_alignments::char::decompose_canonical;

use base::{
    failure::{Failure, FailureCode, Result},
    model::TextSplit,
    task::Task,
    text::{Opt, text},
};
use corpus::{Batching, Content, Corpus, CorpusPosition, ReadOptions};

/// A shorter item, such as "Is it true?", is in many documents by chance.
const MIN_ITEM_BYTES: usize = 24;
const MAX_BYTES: usize = 16 << 20;
const MAX_LISTED_HITS: usize = 10_000;

#[derive(Debug, Clone, Serialize, TS)]
pub struct ItemHit {
    /// Its line or row, from 1.
    pub line: u64,
    /// The first that holds it.
    pub document: u32,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct BenchmarkReport {
    pub file: String,
    pub items: u64,
    /// The items that were not looked for.
    pub too_short: u64,
    pub items_hit: u64,
    /// The first 10,000.
    pub hits: Vec<ItemHit>,
}

pub struct Benchmarks {
    pub(crate) reports: Vec<BenchmarkReport>,
    /// For each pattern, its report and its line.
    pub(crate) places: Vec<(usize, u64)>,
    finder: AhoCorasick,
}

fn letters(text: &[u8]) -> impl Iterator<Item = char> {
    text.utf8_chunks().flat_map(|chunk| chunk.valid().chars()).filter(|it| it.is_alphanumeric())
}

/// Only the letters and digits, in lower case. Each is decomposed by itself, so a text can be cut anywhere.
pub(crate) fn normalize(text: &[u8]) -> Vec<u8> {
    let mut kept = String::with_capacity(text.len());
    for letter in letters(text) {
        if letter.is_ascii() {
            kept.push(letter.to_ascii_lowercase());
            continue;
        }
        decompose_canonical(letter, |part| {
            let lower = part.to_lowercase().filter(|it| it.is_alphanumeric());
            kept.extend(lower.map(|it| if it == 'ς' { 'σ' } else { it }));
        });
    }
    kept.into()
}

impl Benchmarks {
    pub fn read(paths: &[PathBuf], text_field: &str, task: &Task) -> Result<Self> {
        let split = TextSplit::Line;
        let reading =
            ReadOptions { format: None, encoding: None, text_field, quoting: None, split, marker: "", mmap: true };
        let corpus = Corpus::discover(paths, Path::new(""), reading, task)?;
        corpus.ensure_fields()?;
        let report = |input: &corpus::Input| BenchmarkReport {
            file: input.source.path.display().to_string(),
            items: 0,
            too_short: 0,
            items_hit: 0,
            hits: vec![],
        };
        let mut reports: Vec<_> = corpus.inputs.iter().map(report).collect();
        let (mut items, mut places, mut bytes, mut at) = (vec![], vec![], 0, CorpusPosition::default());
        for batch in corpus.batches(Batching { bytes: 1 << 20, ..Batching::default() }, at) {
            task.check_cancelled()?;
            let batch = batch?;
            let (input, report) = (batch.input, &mut reports[at.input]);
            let advance = batch.read(&mut |line, content| {
                let (line, item) = (at.line + line + 1, normalize(content.bytes()));
                if let Content::Bad(cause) = content {
                    let hint = cause.hint.clone();
                    return Err(cause.at(input, line).with_hint(hint));
                }
                if content.bytes().trim_ascii().is_empty() {
                    return Ok(());
                }
                (report.items, bytes) = (report.items + 1, bytes + item.len());
                if bytes > MAX_BYTES {
                    let message = "The benchmarks have over 16 MiB of text.";
                    return Err(Failure::new(FailureCode::OverLimit, message, "Give some of them at a time."));
                }
                if letters(content.bytes()).map(char::len_utf8).sum::<usize>() < MIN_ITEM_BYTES {
                    report.too_short += 1;
                } else {
                    items.push(item);
                    places.push((at.input, line));
                }
                Ok(())
            })?;
            at.advance(advance);
        }
        if let Some(report) = reports.iter().find(|report| report.items == report.too_short) {
            let cause = format!("no item has {MIN_ITEM_BYTES} letters or more, so none could be told from chance.");
            let hint = text!("Name the field that holds the questions with {}.", Opt::TextField);
            return Err(Failure::at(FailureCode::EmptyInput, report.file.as_ref(), cause, hint));
        }
        Ok(Self { reports, places, finder: AhoCorasick::new(items).map_err(Failure::internal)? })
    }

    /// The items that a text holds, each once.
    pub fn items_in(&self, text: &[u8]) -> Vec<usize> {
        self.items_in_normalized(&normalize(text))
    }

    pub(crate) fn longest_item_bytes(&self) -> usize {
        self.finder.max_pattern_len()
    }

    pub(crate) fn items_in_normalized(&self, text: &[u8]) -> Vec<usize> {
        let mut items: Vec<_> = self.finder.find_overlapping_iter(text).map(|it| it.pattern().as_usize()).collect();
        items.sort_unstable();
        items.dedup();
        items
    }

    /// `first_documents` has the first document that holds each item that was hit.
    pub fn into_reports(mut self, first_documents: BTreeMap<usize, u32>) -> Vec<BenchmarkReport> {
        for (item, document) in first_documents {
            let (report, line) = (&mut self.reports[self.places[item].0], self.places[item].1);
            report.items_hit += 1;
            report.hits.extend((report.hits.len() < MAX_LISTED_HITS).then_some(ItemHit { line, document }));
        }
        self.reports
    }
}
