//! A task: an ordinary job over one part of the corpus, in a folder of its own.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode, Result},
    task::Task,
};
use manifest::UNFINISHED_MARKER;
use storage::access;
use tokenizer::Tokenizer;

use super::{
    assembly::TaskOutput,
    attempt,
    record::{ArrayOptions, ArrayState, TaskArray},
    setup, status, tail,
};
use crate::tokenize::{BatchSizes, TokenizeOptions, TokenizePlan, TokenizeReport, job::JobContext, report};

#[derive(Debug, Clone, Deserialize, TS)]
pub struct TaskOptions {
    pub array: ArrayOptions,
    /// From 0.
    pub index: u32,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TaskReport {
    /// Of its share, or of the whole dataset once that is merged.
    pub report: TokenizeReport,
    /// Whether an earlier run had done the work.
    pub already_done: bool,
    pub merged: bool,
    /// The tasks that have not finished.
    pub unfinished: Vec<u32>,
}

pub fn tokenize_task(
    options: &TaskOptions,
    tokenizer: &Tokenizer,
    sizes: BatchSizes,
    task: &Task,
) -> Result<TaskReport> {
    let &TaskOptions { array: ArrayOptions { ref job, tasks }, index } = options;
    if index >= tasks {
        let hint = "Tasks count from 0, so the last of N is N-1.";
        return Err(Failure::new(FailureCode::BadOption, format!("There is no task {index} of {tasks}."), hint));
    }
    let (mut corpus, planned) = setup::plan(&options.array, tokenizer, task)?;
    let (mut state, mut already_done) = (planned.claim(tokenizer)?, true);
    corpus.keep_share(index, tasks)?;
    let plan = TokenizePlan::new(job, &corpus, tokenizer, planned.record.plan.marks.clone());
    let bytes = corpus.inputs.iter().map(|input| input.bytes_to_read()).sum();

    if let ArrayState::InProgress(array) = &state
        && array.folder().unfinished().contains(&index)
    {
        let job = &TokenizeOptions { resume: true, overwrite: true, ..job.clone() };
        let context =
            JobContext { options: job, corpus: &corpus, tokenizer, plan: &plan, sizes, task, task_index: Some(index) };
        let outcome = status::with_progress_file(&array.progress(index), bytes, task, || run(array, index, &context));
        already_done = outcome.is_err();
        // Another run of this task may have finished it, and made this one fail.
        state = match (planned.find(), outcome) {
            (Ok(Some(ArrayState::InProgress(array))), Err(failure)) if array.folder().unfinished().contains(&index) => {
                return Err(failure);
            }
            (Ok(Some(state)), _) => state,
            (found, outcome) => return Err(outcome.and(found).err().unwrap_or_else(|| superseded(&planned, index))),
        };
    }

    let report =
        |manifest, out: &Path, plan| report::report(manifest, out, plan, tokenizer, corpus.ignored.clone(), task);
    Ok(match state {
        ArrayState::Merged(manifest) => {
            let report = report(manifest, &planned.out, planned.record.plan.clone());
            TaskReport { report, already_done, merged: true, unfinished: vec![] }
        }
        ArrayState::InProgress(array) => {
            let own_report =
                report(TaskOutput::read(&array, index, array.done(index))?.manifest, &array.done(index), plan);
            // The other notes are about a whole corpus, so the merge gives them.
            let report = TokenizeReport {
                input_bytes: bytes,
                notes: report::field_notes(&planned.record.plan).chain(tokenizer.slowness().map(Into::into)).collect(),
                ..own_report
            };
            TaskReport { report, already_done, merged: false, unfinished: array.folder().unfinished() }
        }
    })
}

fn superseded(array: &TaskArray, index: u32) -> Failure {
    let cause = format!("another run took task {index} over.");
    Failure::at(FailureCode::OutputBusy, &array.out, cause, "Let that one finish.")
}

fn run(array: &TaskArray, index: u32, context: &JobContext) -> Result<()> {
    let attempts = array.attempts(index);
    // List them before creating this run's folder, so that of two concurrent runs only the later discards the other.
    let earlier = attempts.list();
    if earlier.iter().any(|folder| attempt::is_locked(folder)) {
        let cause = format!("task {index} is already running.");
        return Err(Failure::at(FailureCode::OutputBusy, &array.out, cause, "Wait for it to end."));
    }
    let finished = earlier.iter().find(|folder| access::exists(folder.join(manifest::FILE)));
    let own = finished.cloned().map_or_else(|| attempts.begin(), Ok)?;
    let finish = || {
        if finished.is_none() {
            resume_furthest(&earlier, &own, context)?;
        }
        let folder = tail::absorb_small_tail(array, index, own.clone(), context.task)?;
        attempt::publish(&folder, &array.done(index))
    };
    finish()
        .map_err(|failure| if access::exists(&own) { with_rerun_hint(failure) } else { superseded(array, index) })?;
    attempts.clear();
    Ok(())
}

/// Resumes from the earlier run that got furthest.
fn resume_furthest(earlier: &[PathBuf], own: &Path, context: &JobContext) -> Result<()> {
    let journal_bytes =
        |folder: &Path| access::metadata(folder.join(UNFINISHED_MARKER)).map_or(0, |marker| marker.len());
    if let Some(furthest) = earlier.iter().max_by_key(|folder| journal_bytes(folder)).filter(|it| journal_bytes(it) > 0)
    {
        attempt::copy_job(furthest, own)?;
    }
    earlier.iter().try_for_each(|folder| attempt::discard(folder))?;
    match context.run_in(own) {
        // An earlier run's work only saves time. If it is unusable, start over without asking the user to delete it.
        Err(failure) if failure.code == FailureCode::CannotResume && access::exists(own) => {
            let options = &TokenizeOptions { resume: false, ..context.options.clone() };
            JobContext { options, ..*context }.run_in(own).map(drop)
        }
        outcome => outcome.map(drop),
    }
}

fn with_rerun_hint(failure: Failure) -> Failure {
    let hint = match failure.code {
        FailureCode::Cancelled => "Run this task again to go on from where it stopped.",
        FailureCode::Unwritable => "Check the drive and its free space, then run this task again to go on.",
        _ => return failure,
    };
    failure.with_hint(hint)
}
