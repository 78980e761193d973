//! A file that lists documents: a number on each line, or JSONL with the field `document`.

use std::path::Path;

use serde_json::Value;

use base::{
    bom::without_bom,
    failure::{Failure, FailureCode, Result},
    wording::exact,
};
use dataset::{Dataset, SourceFinder};
use storage::access;

use crate::Table;

pub struct Entry {
    document: u64,
    /// The file and the line that it came from, if the list says.
    source: Option<(String, u64)>,
}

pub fn read(path: &Path) -> Result<Vec<Entry>> {
    let bytes = access::read(path).map_err(|error| Failure::reading(path, &error))?;
    let entry = |line: &[u8]| {
        let value: Value = serde_json::from_slice(line).ok()?;
        let source = value["source"]["file"].as_str().map(String::from).zip(value["source"]["line"].as_u64());
        Some(Entry { document: value.as_u64().or(value["document"].as_u64())?, source })
    };
    let lines = without_bom(&bytes).split(|byte| b"\n".contains(byte)).zip(1_u64..);
    let entries = lines.filter(|(line, _)| !line.trim_ascii().is_empty()).map(|(line, at)| {
        entry(line).ok_or_else(|| {
            let hint = "Give one number on each line, or JSONL with the field \"document\", saved as UTF-8.";
            Failure::at(FailureCode::BadOption, path, format!("line {} is not a document's number.", exact(at)), hint)
        })
    });
    entries.collect()
}

/// Refuses a list whose sources show that its numbers count in another set.
pub fn numbers_in(path: &Path, dataset: &Dataset, table: &Table) -> Result<Vec<u64>> {
    let mut sources = SourceFinder::new(dataset);
    let check = |Entry { document, source }| {
        let listed = source.filter(|_| document < table.count().into());
        let own = listed.as_ref().and_then(|_| sources.source_at(table.documents.span(document as u32).start).ok());
        let Some(((file, line), own)) =
            listed.zip(own).filter(|((file, line), own)| (file, *line) != (&own.file, own.line))
        else {
            return Ok(document);
        };
        let cause = format!(
            "it lists document {} as {file}:{line}, and in this set that is {}:{}.",
            exact(document),
            own.file,
            own.line
        );
        Err(Failure::at(
            FailureCode::BadOption,
            path,
            cause,
            "Its numbers count in another set. Clean that one, or make the list again.",
        ))
    };
    read(path)?.into_iter().map(check).collect()
}
