//! A table of steps and losses, as a spreadsheet, TensorBoard or Weights & Biases saves it.

use std::{borrow::Cow, path::Path};

use csv::{ReaderBuilder, Trim};

use base::{
    failure::{Failure, FailureCode, Result},
    wording::exact,
};

use super::{Reading, Record, metric};

/// The best first. A plain "step" may be the logger's own counter.
const STEP_NAMES: [&str; 10] =
    ["global_step", "global step", "iteration", "iterations", "iter", "train_step", "step", "steps", "_step", "it"];

/// Columns that tell runs apart, in a table that has several.
const RUN_NAMES: [&str; 3] = ["run", "run_id", "run_name"];
const NO_VALUE: [&str; 7] = ["", "-", "n/a", "#n/a", "na", "none", "null"];

fn is_among(names: &[&str], cell: &str) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(cell))
}

fn step_column(names: &[String]) -> Option<usize> {
    let rank = |name: &String| {
        STEP_NAMES.iter().position(|known| name.rsplit('/').next().is_some_and(|it| it.eq_ignore_ascii_case(known)))
    };
    (0..names.len()).filter_map(|index| Some((rank(&names[index])?, index))).min().map(|(_, index)| index)
}

struct Table<'a> {
    rows: csv::Reader<&'a [u8]>,
    delimiter: u8,
    names: Vec<String>,
    step: usize,
}

/// The delimiter is the one under which the first row names a step, or is a step and a loss.
fn open(text: &str) -> Option<Table<'_>> {
    // Excel takes such a first line as an order, and some exports have it.
    let text = text.strip_prefix("sep=").and_then(|rest| rest.split_once('\n')).map_or(text, |(_, rest)| rest);
    [b'\t', b';', b','].into_iter().find_map(|delimiter| {
        let reader = |has_headers| {
            ReaderBuilder::new()
                .delimiter(delimiter)
                .has_headers(has_headers)
                .flexible(true)
                .trim(Trim::All)
                .from_reader(text.as_bytes())
        };
        let mut rows = reader(true);
        let names: Vec<String> = rows.headers().ok()?.iter().map(String::from).collect();
        match &names[..] {
            [step, loss] if step_of(step).is_some() && loss_of(loss, delimiter).is_some() => {
                Some(Table { rows: reader(false), delimiter, names: vec!["step".into(), "loss".into()], step: 0 })
            }
            [_, _, ..] => Some(Table { step: step_column(&names)?, rows, delimiter, names }),
            _ => None,
        }
    })
}

/// pandas writes 41200.0 where a column has gaps. A spreadsheet's 41.200 may mean 41,200, and is no whole number here.
fn step_of(cell: &str) -> Option<u64> {
    let digits = cell.strip_suffix(".0").or(cell.strip_suffix(".00")).unwrap_or(cell);
    let is_grouped = digits.split(',').skip(1).all(|group| group.len() == 3);
    digits.replace(',', "").parse().ok().filter(|&step| is_grouped && step < 1 << 53)
}

/// Where the delimiter is no comma, a comma is the decimal point.
fn loss_of(cell: &str, delimiter: u8) -> Option<f32> {
    if delimiter == b',' { cell.parse().ok() } else { cell.replace(',', ".").parse().ok() }
}

pub fn has_loss(text: &str) -> bool {
    open(text).is_some_and(|table| table.names.iter().any(|name| metric::is_loss(name)))
}

/// It has no records if no file is a table.
pub fn read(texts: &[(&Path, Cow<str>)], asked: Option<&str>) -> Result<Reading> {
    let mut reading = Reading::default();
    for (path, Table { mut rows, delimiter, names, step }) in
        texts.iter().filter_map(|(path, text)| Some((path, open(text)?)))
    {
        let loss = metric::choose(&names, asked, "column")?;
        let bad = |line: u64, cause: String| {
            let hint = "Write steps as plain whole numbers, and losses as numbers or NaN.";
            Failure::at(FailureCode::BadRecord, path, format!("line {}: {cause}.", exact(line)), hint)
        };
        let (run, mut first_run) = (names.iter().position(|name| is_among(&RUN_NAMES, name)), None);
        let start = reading.records.len();
        for row in rows.records() {
            let row = row.map_err(|error| bad(error.position().map_or(0, |it| it.line()), error.to_string()))?;
            let (line, cell) = (row.position().map_or(0, |it| it.line()), |column| row.get(column).unwrap_or_default());
            // Other metrics have rows of their own, and a restart may write the names again.
            if is_among(&NO_VALUE, cell(loss)) || cell(step) == names[step] {
                continue;
            }
            if let Some(name) = run.map(cell).filter(|&name| first_run.get_or_insert_with(|| name.to_owned()) != name) {
                let cause = format!("line {}: \"{name:.40}\" is a second run.", exact(line));
                return Err(Failure::at(FailureCode::UnsupportedInput, path, cause, "Keep the rows of one run."));
            }
            if row.iter().skip(names.len()).any(|extra| !extra.is_empty()) {
                return Err(bad(line, "it has more cells than there are columns, perhaps from decimal commas".into()));
            }
            let step = step_of(cell(step)).ok_or_else(|| bad(line, format!("\"{:.40}\" is not a step", cell(step))))?;
            let loss = loss_of(cell(loss), delimiter)
                .ok_or_else(|| bad(line, format!("\"{:.40}\" is not a loss", cell(loss))))?;
            reading.records.push(Record { step, loss: Some(loss), ..Record::default() });
        }
        // A table may be sorted with its latest step on top.
        if reading.records[start..].is_sorted_by(|a, b| a.step > b.step) {
            reading.records[start..].reverse();
        }
        reading.evidence = format!("a table, with the columns \"{}\" and \"{}\"", names[step], names[loss]);
        reading.notes = vec!["Its steps are taken to count as the trainer's console does. A logger's own counter may differ, and an export may be thinned.".into()];
    }
    Ok(reading)
}
