//! The calls about single documents, which share the flags that an open dataset keeps.

use std::sync::Arc;

use serde::Deserialize;
use ts_rs::TS;

use base::{failure::Result, task::Task};
use cleaning::{
    CleanOptions, CleanPlan, CleanReport, Cleaning, DocumentComparison, DocumentFilter, DocumentLines, DocumentList,
    DocumentText, ExportOptions, Flag, FlagOptions, ListOptions, Matches, Selection, Table,
};
use dataset::{Dataset, OpenOptions};
use explore::CompareOptions;

use crate::{Engine, kept::Kept, open_dataset::OpenDataset};

/// The latest table, and the documents of the latest expression and source. Each took a reading of all the data.
#[derive(Default)]
pub struct Flagged {
    table: Kept<Table>,
    matches: Kept<Matches>,
    of_source: Kept<Matches>,
}

struct Found {
    opened: Arc<OpenDataset>,
    table: Arc<Table>,
    matches: Option<Arc<Matches>>,
    of_source: Option<Arc<Matches>>,
}

impl Found {
    fn of(
        engine: &Engine,
        opened: Arc<OpenDataset>,
        (wanted, options): (Option<&[Flag]>, &FlagOptions),
        pattern: Option<&str>,
        task: &Task,
    ) -> Result<Self> {
        let (dataset, kept) = (&opened.dataset, &opened.flagged);
        pattern.iter().try_for_each(|pattern| Matches::check(dataset, pattern))?;
        let build = || {
            let other = (!options.against.is_empty()).then(|| open_other(engine, dataset, options, task));
            Table::build(dataset, other.transpose()?, wanted, options, task)
        };
        let table = kept.table.get_or(|table| table.covers(dataset, wanted, options), build)?;
        let find =
            |pattern| kept.matches.get_or(|it| it.pattern == pattern, || Matches::find(dataset, &table, pattern, task));
        Ok(Self { matches: pattern.map(find).transpose()?, of_source: None, table, opened })
    }

    fn selection<'a>(&'a self, filter: &'a DocumentFilter) -> Selection<'a> {
        Selection {
            dataset: &self.opened.dataset,
            table: &self.table,
            filter,
            matches: [self.matches.as_deref(), self.of_source.as_deref()],
        }
    }
}

/// If its files name no tokenizer, it is read like the dataset.
fn open_other(engine: &Engine, dataset: &Dataset, options: &FlagOptions, task: &Task) -> Result<Dataset> {
    let open = |tokenizer, separator| {
        let options = OpenOptions {
            paths: options.against.clone(),
            tokenizer,
            separator,
            threads: Some(dataset.threads),
            ..OpenOptions::default()
        };
        Dataset::open(&options, &|source| engine.tokenizer(source), task)
    };
    match open(None, None)? {
        other if other.tokenizer().is_some() => Ok(other),
        _ => open(dataset.tokenizer().map(|it| it.source.clone()), dataset.opened_as.separator.clone()),
    }
}

#[derive(Deserialize, TS)]
pub struct DocumentQuery {
    dataset: u32,
    /// The flags to work out. Null for all that can be.
    check: Option<Vec<Flag>>,
    flagging: FlagOptions,
    filter: DocumentFilter,
}

impl DocumentQuery {
    fn run(&self, engine: &Engine, task: &Task) -> Result<Found> {
        let found = self.flag(engine, task)?;
        let find = |name: &str| {
            let read = || Matches::of_source(&found.opened.dataset, &found.table, name, task);
            found.opened.flagged.of_source.get_or(|it| it.pattern == name, read)
        };
        Ok(Found { of_source: self.filter.source.as_deref().map(find).transpose()?, ..found })
    }

    fn flag(&self, engine: &Engine, task: &Task) -> Result<Found> {
        let flags = (self.check.as_deref(), &self.flagging);
        let found = Found::of(engine, engine.opened(self.dataset)?, flags, self.filter.pattern.as_deref(), task)?;
        // A filter on a flag that was not worked out would find nothing, and look like a clean result.
        match found.table.covers(&found.opened.dataset, Some(&self.filter.flags), &self.flagging) {
            true => Ok(found),
            false => Found::of(
                engine,
                found.opened,
                (Some(&self.filter.flags), &self.flagging),
                self.filter.pattern.as_deref(),
                task,
            ),
        }
    }
}

#[derive(Deserialize, TS)]
pub struct ListDocuments {
    #[serde(flatten)]
    query: DocumentQuery,
    page: ListOptions,
}

pub fn documents(engine: &Engine, ListDocuments { query, page }: ListDocuments, task: &Task) -> Result<DocumentList> {
    query.run(engine, task)?.selection(&query.filter).list(&page, task)
}

#[derive(Deserialize, TS)]
pub struct ReadDocument {
    #[serde(flatten)]
    query: DocumentQuery,
    document: u32,
}

pub fn document_text(
    engine: &Engine,
    ReadDocument { query, document }: ReadDocument,
    task: &Task,
) -> Result<DocumentText> {
    let Found { opened, table, .. } = query.run(engine, task)?;
    cleaning::document_text(&opened.dataset, &table, document)
}

#[derive(Deserialize, TS)]
pub struct ReadDocumentLines {
    #[serde(flatten)]
    query: DocumentQuery,
    from: u32,
    ids: bool,
}

pub fn document_lines(engine: &Engine, options: ReadDocumentLines, task: &Task) -> Result<DocumentLines> {
    cleaning::lines(&options.query.run(engine, task)?.selection(&options.query.filter), options.from, options.ids)
}

#[derive(Deserialize, TS)]
pub struct ExportDocuments {
    #[serde(flatten)]
    query: DocumentQuery,
    file: ExportOptions,
}

pub fn export_documents(engine: &Engine, ExportDocuments { query, file }: ExportDocuments, task: &Task) -> Result<()> {
    file.check(&engine.opened(query.dataset)?.dataset)?;
    cleaning::export(&query.run(engine, task)?.selection(&query.filter), &file, task)
}

pub fn compare_documents(
    engine: &Engine,
    CompareOptions { a, b, top }: CompareOptions,
    task: &Task,
) -> Result<DocumentComparison> {
    let (first, second) = (engine.opened(a.dataset)?, engine.opened(b.dataset)?);
    let [a, b] = [a.shards, b.shards].map(|shards| Vec::from_iter(std::collections::BTreeSet::from_iter(shards)));
    cleaning::compare_documents([(&first.dataset, &a), (&second.dataset, &b)], top, task)
}

fn with_cleaning<T>(
    engine: &Engine,
    options: &CleanOptions,
    task: &Task,
    then: impl FnOnce(Cleaning) -> Result<T>,
) -> Result<T> {
    let (opened, rules) = (engine.opened(options.dataset)?, &options.drop);
    options.check(&opened.dataset, &|source| engine.tokenizer(source))?;
    let found = Found::of(engine, opened, (Some(&rules.flags), &options.flagging), rules.pattern.as_deref(), task)?;
    then(Cleaning::new(&found.opened.dataset, &found.table, found.matches.as_deref(), options)?)
}

pub fn clean_plan(engine: &Engine, options: CleanOptions, task: &Task) -> Result<CleanPlan> {
    with_cleaning(engine, &options, task, |cleaning| Ok(cleaning.plan()))
}

pub fn clean(engine: &Engine, options: CleanOptions, task: &Task) -> Result<CleanReport> {
    with_cleaning(engine, &options, task, |cleaning| cleaning.write(&|source| engine.tokenizer(source), task))
}
