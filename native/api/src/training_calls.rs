//! The calls about a training run, which share the log and the order that an open dataset keeps.

use std::{collections::BTreeMap, sync::Arc};

use serde::Deserialize;
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode, Result},
    task::Task,
    text::{Opt, text},
};
use loaders::{
    LoaderInfo, Row, Run, RunOptions, Trainer,
    settings::{Origin, Setting},
};
use training::{
    Baseline, Batch, BatchRow, DocumentReads, StepInfo,
    log::{self, Log, LogOptions, LogSummary},
};

use crate::{Engine, calls::Paths, kept::Kept, open_dataset::OpenDataset};

#[derive(Default)]
pub struct Replayed {
    log: Kept<Log>,
    run: Kept<(Run, Kept<Baseline>)>,
}

#[derive(Deserialize, TS)]
pub struct RunQuery {
    /// Null for the log's.
    trainer: Option<Trainer>,
    /// By the names of their keys. They take the place of the log's.
    settings: BTreeMap<String, String>,
    log: Option<LogOptions>,
}

struct Found {
    opened: Arc<OpenDataset>,
    log: Option<Arc<Log>>,
    kept: Arc<(Run, Kept<Baseline>)>,
}

impl RunQuery {
    /// With the settings that the log gives for a step, or else for its end.
    fn open(&self, engine: &Engine, dataset: u32, step: Option<u64>, task: &Task) -> Result<Found> {
        let opened = engine.opened(dataset)?;
        let read = |options: &LogOptions| {
            opened.replayed.log.get_or(|log| log.options == *options, || Log::read(options, task))
        };
        let log = self.log.as_ref().map(read).transpose()?;
        let trainer = self.trainer.or(log.as_ref().and_then(|log| log.trainer())).ok_or_else(|| {
            let message =
                if log.is_some() { "The log does not show which trainer wrote it." } else { "No trainer is named." };
            Failure::new(FailureCode::UnknownOrder, message, text!("Name it with {}.", Opt::Trainer))
        })?;
        // Another trainer's log gives only its losses.
        let own_log = log.as_ref().filter(|log| log.trainer() == Some(trainer));
        let mut settings = own_log.map(|log| log.settings_at(step)).unwrap_or_default();
        let given = |value: &String| Setting { value: value.clone(), origin: Origin::Given, evidence: None };
        settings.extend(self.settings.iter().map(|(name, value)| (name.clone(), given(value))));
        let consumed = own_log.map(|log| log.consumed().to_vec()).unwrap_or_default();
        let options = RunOptions { trainer, settings, consumed, obstacle: own_log.and_then(|log| log.obstacle()) };
        let make = || Ok((Run::new(&opened.dataset, options.clone(), task)?, Kept::default()));
        let kept = opened.replayed.run.get_or(|(run, _)| run.options == options, make)?;
        Ok(Found { opened, log, kept })
    }
}

#[derive(Deserialize, TS)]
pub struct NoOptions {}

pub fn loaders(_: &Engine, _: NoOptions, _: &Task) -> Result<Vec<LoaderInfo>> {
    Ok(Trainer::ALL.iter().map(|trainer| trainer.info()).collect())
}

pub fn is_log(_: &Engine, Paths { paths }: Paths, _: &Task) -> Result<bool> {
    Ok(paths.iter().any(|path| log::is_log(path)))
}

#[derive(Deserialize, TS)]
pub struct ReadLog {
    dataset: u32,
    log: LogOptions,
    /// The first and the last step of the curve. Null for all.
    range: Option<(u64, u64)>,
}

pub fn training_log(engine: &Engine, ReadLog { dataset, log, range }: ReadLog, task: &Task) -> Result<LogSummary> {
    let fits = |kept: &Log| kept.options == log && (range.is_some() || kept.is_current(task));
    Ok(engine.opened(dataset)?.replayed.log.get_or(fits, || Log::read(&log, task))?.summary(range))
}

#[derive(Deserialize, TS)]
pub struct ReadBatch {
    dataset: u32,
    run: RunQuery,
    step: u64,
}

impl ReadBatch {
    fn open(&self, engine: &Engine, task: &Task) -> Result<(Found, StepInfo, Vec<Row>)> {
        let found = self.run.open(engine, self.dataset, Some(self.step), task)?;
        let (run, step) = (&found.kept.0, self.step);
        let rows = run.rows(&found.opened.dataset, step, task)?;
        let (logged, tokens) =
            (found.log.as_ref().and_then(|log| log.loss_at(step)), rows.iter().map(Row::tokens).sum());
        let info = StepInfo { run: run.info.clone(), step, logged, row_count: rows.len() as u64, tokens };
        Ok((found, info, rows))
    }
}

pub fn step_info(engine: &Engine, options: ReadBatch, task: &Task) -> Result<StepInfo> {
    options.open(engine, task).map(|(_, info, _)| info)
}

pub fn batch(engine: &Engine, options: ReadBatch, task: &Task) -> Result<Batch> {
    let (Found { opened, kept, .. }, info, rows) = options.open(engine, task)?;
    let ((run, baseline), dataset) = (&*kept, &opened.dataset);
    baseline.get_or(|_| true, || Baseline::of(dataset, run, task))?.batch(dataset, info, &rows, task)
}

#[derive(Deserialize, TS)]
pub struct ReadBatchRows {
    #[serde(flatten)]
    batch: ReadBatch,
    /// Indexes into the batch's rows.
    rows: Vec<usize>,
    text: bool,
}

pub fn batch_rows(
    engine: &Engine,
    ReadBatchRows { batch, rows, text }: ReadBatchRows,
    task: &Task,
) -> Result<Vec<BatchRow>> {
    let (Found { opened, .. }, _, all) = batch.open(engine, task)?;
    let rows: Vec<_> = rows.into_iter().filter_map(|index| all.get(index)).collect();
    // An index numbers its documents without a scan.
    let scan = if opened.dataset.indexed { Arc::default() } else { opened.scan_or_empty() };
    training::describe_rows(&opened.dataset, &rows, &scan.positions, text, task)
}

#[derive(Deserialize, TS)]
pub struct FindReads {
    dataset: u32,
    run: RunQuery,
    /// The document's position and length.
    at: u64,
    tokens: u64,
}

pub fn document_reads(
    engine: &Engine,
    FindReads { dataset, run, at, tokens }: FindReads,
    task: &Task,
) -> Result<DocumentReads> {
    let Found { opened, kept, .. } = run.open(engine, dataset, None, task)?;
    training::reads_of(&opened.dataset, &kept.0, at..at.saturating_add(tokens), task)
}
