//! What a trainer prints on its console, with whatever else the job printed between.

use std::{borrow::Cow, sync::LazyLock};

use regex::Regex;

use base::{failure::Result, task::Task};
use loaders::settings::{GLOBAL_BATCH, TRAIN_ITERS, VERSION};

use super::{
    Reading, Record,
    dialects::{DIALECTS, Dialect},
    statements::Reader,
};

fn without_colours(text: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\x1B\[[0-9;?]*[A-Za-z]").expect("the pattern is valid"));
    ESCAPE.replace_all(text, "")
}

/// Each with its place. A progress bar ends its lines with a carriage return alone.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut next = 0;
    memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).chain([text.len()]).map(move |end| {
        let start = std::mem::replace(&mut next, end + 1);
        (start, &text[start..end])
    })
}

#[derive(Default)]
struct Found {
    records: Vec<Record>,
    /// The run's length, wherever it changes.
    totals: Vec<(usize, u64)>,
}

/// The dialect that has the most losses.
fn find_steps(text: &str, task: &Task) -> Result<Option<(&'static Dialect, Found)>> {
    let mut all: Vec<_> = DIALECTS.iter().map(|dialect| (dialect, Found::default())).collect();
    for (at, line) in lines(text).filter(|(_, line)| !line.is_empty()) {
        task.check_cancelled()?;
        for index in 0..all.len() {
            let (dialect, Found { records, totals }) = &mut all[index];
            let Some(parsed) = (dialect.parse)(line) else { continue };
            match (parsed.step, records.last_mut()) {
                (Some(step), _) => records.push(Record { step, loss: parsed.loss, consumed: parsed.consumed, at }),
                (None, Some(record)) => record.loss = parsed.loss,
                (None, None) => {}
            }
            totals.extend(
                parsed.total.filter(|&total| totals.last().is_none_or(|last| last.1 != total)).map(|it| (at, it)),
            );
            // Nearly every line is in the dialect of the one before, which is therefore tried first.
            all.swap(0, index);
            break;
        }
    }
    let losses = |found: &Found| found.records.iter().filter(|record| record.loss.is_some()).count();
    Ok(all.into_iter().max_by_key(|(_, found)| losses(found)).filter(|(_, found)| losses(found) > 0))
}

pub fn has_steps(text: &str) -> bool {
    matches!(find_steps(&without_colours(text), &Task::default()), Ok(Some((_, found))) if found.records.len() > 1)
}

/// `None` if no line is a trainer's.
pub fn read<'a>(texts: impl Iterator<Item = &'a str>, task: &Task) -> Result<Option<Reading>> {
    let joined = texts.map(Cow::from).reduce(|joined, next| joined + "\n" + next).unwrap_or_default();
    let text = without_colours(&joined);
    let Some((dialect, Found { records, totals })) = find_steps(&text, task)? else { return Ok(None) };
    let mut reader = Reader::new(&text);
    totals.iter().for_each(|&(at, total)| reader.set(at, TRAIN_ITERS, Some(total)));
    dialect.version.into_iter().for_each(|version| reader.set(records[0].at, VERSION, Some(version)));
    let trainer = (dialect.settings)(&mut reader);
    let largest = records.iter().filter_map(|record| Some((record.consumed?.1, record.at))).max();
    if let Some((batch, at)) = largest.filter(|_| !reader.has_stated(GLOBAL_BATCH)) {
        reader.set(at, GLOBAL_BATCH, Some(batch));
    }
    Ok(Some(Reading {
        records,
        trainer: Some(trainer),
        evidence: format!("{}'s {}", trainer.loader().title, dialect.name),
        statements: reader.statements,
        spans_steps: dialect.spans_steps,
        notes: dialect.note.into_iter().map(String::from).collect(),
    }))
}
