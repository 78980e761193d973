//! A training run's log: the loss at each step, and whatever it states of the run's settings.

mod console;
mod dialects;
mod events;
mod metric;
mod statements;
mod summary;
mod table;

use std::path::{Path, PathBuf};

use serde::Deserialize;
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode, Result},
    task::Task,
    wording::{exact, quoted_list},
};
use formats::foreign;
use loaders::{Consumed, Obstacle, Trainer, settings::Settings};
use storage::{FileReader, ReadMode, SourceFile, access, walk};

use self::statements::Statements;
pub use self::summary::{LogSummary, LoggedLoss};
use crate::spikes::Trend;

/// Of all files together, since they are held in memory.
const MAX_BYTES: u64 = 4 << 30;

#[derive(Debug, Clone, PartialEq, Deserialize, TS)]
pub struct LogOptions {
    /// Files, oldest first, or folders of event files.
    pub paths: Vec<PathBuf>,
    /// The column or the tag of the loss. Null to choose by name.
    pub metric: Option<String>,
}

/// One line, row or event of a step.
#[derive(Debug, Clone, Copy, Default)]
struct Record {
    step: u64,
    loss: Option<f32>,
    /// Megatron's consumed samples and batch size.
    consumed: Option<(u64, u64)>,
    /// Its place among the statements.
    at: usize,
}

/// What a reader of one kind of log gives.
#[derive(Default)]
struct Reading {
    /// In the order in which they were written.
    records: Vec<Record>,
    trainer: Option<Trainer>,
    /// The kind of log, and what in it shows the trainer.
    evidence: String,
    statements: Statements,
    /// Whether a loss stands for all steps since the one before.
    spans_steps: bool,
    notes: Vec<String>,
}

pub struct Log {
    pub options: LogOptions,
    files: Vec<SourceFile>,
    /// Its records are by step, and only the last of each step is left.
    reading: Reading,
    /// The records that a restart replaced.
    replaced: Vec<Record>,
    restarts: u64,
    consumed: Vec<Consumed>,
    /// The finite losses.
    steps: Vec<u64>,
    losses: Vec<f32>,
    trend: Trend,
}

fn files_of(paths: &[PathBuf], task: &Task) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths.iter().map(|path| walk::absolute(path)) {
        let path = path?;
        if !access::is_dir(&path) {
            files.push(path);
            continue;
        }
        let inside = walk::walk(std::slice::from_ref(&path), None, task)?.files.into_iter().map(|file| file.path);
        let mut found: Vec<_> = inside.filter(|file| events::is_named(file)).collect();
        // Their names start with the time.
        found.sort_by_key(|file| walk::file_name(file));
        if found.is_empty() || found.iter().any(|file| file.parent() != found[0].parent()) {
            let cause =
                if found.is_empty() { "it holds no event file." } else { "it holds the event files of several runs." };
            return Err(Failure::at(
                FailureCode::UnsupportedInput,
                &path,
                cause,
                "Give a log file, or one run's folder of TensorBoard events.",
            ));
        }
        files.extend(found);
    }
    Ok(files)
}

fn text_of(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Whether a dropped file or folder looks like a log. It reads only the ends of a file.
pub fn is_log(path: &Path) -> bool {
    const END_BYTES: u64 = 1 << 20;
    if access::is_dir(path) {
        return access::list(path).is_ok_and(|files| files.iter().any(|file| events::is_named(file)));
    }
    // A corpus may quote a log.
    let is_corpus =
        path.extension().is_some_and(|it| ["json", "jsonl", "parquet", "arrow"].iter().any(|known| it == *known));
    let Ok(file) = FileReader::open(path, ReadMode::Sequential) else { return false };
    let tail = file.size().saturating_sub(END_BYTES).max(END_BYTES).next_multiple_of(2);
    let ends = [0..END_BYTES, tail..file.size()].map(|range| file.read_up_to(range).unwrap_or_default()).concat();
    let text = text_of(&ends);
    events::starts(&ends) || table::has_loss(&text) || (!is_corpus && console::has_steps(&text))
}

/// What a restart has logged again takes the place of the earlier attempt. Gives the replaced records and the restarts.
fn keep_latest(records: &mut Vec<Record>) -> (Vec<Record>, u64) {
    let restarts = records.windows(2).filter(|pair| pair[1].step < pair[0].step).count() as u64;
    let mut replaced = Vec::new();
    records.sort_by_key(|record| record.step);
    records.dedup_by(|later, earlier| {
        if later.step == earlier.step {
            replaced.push(std::mem::replace(earlier, *later));
        }
        later.step == earlier.step
    });
    (replaced, restarts)
}

/// The fewest lines from which the others follow. None if every step has the same batch size.
fn consumed_of(records: &[Record]) -> Vec<Consumed> {
    let lines =
        records.iter().filter_map(|it| it.consumed.map(|(samples, batch)| Consumed { step: it.step, samples, batch }));
    let (start, mut kept) = (Consumed { step: 0, samples: 0, batch: 0 }, Vec::<Consumed>::new());
    for line in lines.filter(|line| line.step > 0) {
        let before = kept.len().checked_sub(2).map_or(start, |index| kept[index]);
        kept.pop_if(|last| last.batch == line.batch && last.follows_evenly(&before) && line.follows_evenly(last));
        kept.push(line);
    }
    if matches!(kept[..], [only] if only.follows_evenly(&start)) { vec![] } else { kept }
}

impl Log {
    pub fn read(options: &LogOptions, task: &Task) -> Result<Self> {
        let paths = files_of(&options.paths, task)?;
        let open = |path: &PathBuf| FileReader::open(path, ReadMode::Sequential);
        let readers = paths.iter().map(open).collect::<Result<Vec<_>>>()?;
        let names = quoted_list(&readers.iter().map(|file| file.source.name()).collect::<Vec<_>>());
        if readers.iter().map(FileReader::size).sum::<u64>() > MAX_BYTES {
            let message = format!("A log may have {} bytes, and {names} has more.", exact(MAX_BYTES));
            return Err(Failure::new(FailureCode::OverLimit, message, "Keep only its lines of settings and of steps."));
        }
        let (mut event_files, mut texts) = (Vec::new(), Vec::new());
        for file in &readers {
            task.check_cancelled()?;
            let bytes = file.read(0, file.size())?;
            if [foreign::GZIP, foreign::ZSTD].iter().any(|magic| bytes.starts_with(magic)) {
                return Err(Failure::at(
                    FailureCode::UnsupportedInput,
                    &file.source.path,
                    "it is compressed.",
                    "Unpack it first.",
                ));
            }
            if events::starts(&bytes) { &mut event_files } else { &mut texts }
                .push((file.source.path.as_path(), bytes));
        }
        let texts: Vec<_> = texts.iter().map(|(path, bytes)| (*path, text_of(bytes))).collect();
        let metric = options.metric.as_deref();
        let mut reading = match (&event_files[..], console::read(texts.iter().map(|(_, text)| &**text), task)?) {
            ([_, ..], _) if texts.iter().any(|(_, text)| !text.is_empty()) => {
                let message = "Event files and text logs cannot be read together.";
                return Err(Failure::new(FailureCode::UnsupportedInput, message, "Give one kind or the other."));
            }
            ([_, ..], _) => events::read(&event_files, metric, task)?,
            ([], Some(reading)) => reading,
            ([], None) => table::read(&texts, metric)?,
        };
        let (replaced, restarts) = keep_latest(&mut reading.records);
        let finite = reading.records.iter().filter_map(|it| Some((it.step, it.loss.filter(|loss| loss.is_finite())?)));
        let (steps, losses): (Vec<_>, Vec<_>) = finite.unzip();
        if reading.records.iter().all(|record| record.loss.is_none()) {
            let hint = "Give a trainer's console log, a TensorBoard event file, or a CSV whose first row names a step and a loss.";
            return Err(Failure::new(
                FailureCode::UnsupportedInput,
                format!("There is no step with a loss in {names}."),
                hint,
            ));
        }
        let (files, consumed) = (readers.into_iter().map(|file| file.source).collect(), consumed_of(&reading.records));
        Ok(Self {
            options: options.clone(),
            files,
            reading,
            replaced,
            restarts,
            consumed,
            steps,
            trend: Trend::of(&losses),
            losses,
        })
    }

    /// A run under way keeps writing to its log.
    pub fn is_current(&self, task: &Task) -> bool {
        files_of(&self.options.paths, task).is_ok_and(|paths| paths.len() == self.files.len())
            && self.files.iter().all(|file| file.ensure_unchanged().is_ok())
    }

    pub fn trainer(&self) -> Option<Trainer> {
        self.reading.trainer
    }

    pub fn consumed(&self) -> &[Consumed] {
        &self.consumed
    }

    pub fn obstacle(&self) -> Option<Obstacle> {
        self.reading.statements.obstacle.clone()
    }

    /// As they were in the attempt that last logged a step, or else in the last one.
    pub fn settings_at(&self, step: Option<u64>) -> Settings {
        let records = &self.reading.records;
        let record = step.and_then(|step| records.get(records.partition_point(|record| record.step < step)));
        self.reading.statements.before(record.map_or(usize::MAX, |record| record.at))
    }
}
