//! A task: an ordinary job over one share of the corpus, in a folder of its own.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{
    attempt,
    piece::Share,
    record::{Array, ArrayOptions, Standing},
    status, tail,
};
use crate::{
    access,
    failure::{Failure, FailureCode, Result},
    pack::{Grain, TokenizeOptions, TokenizeReport, UNFINISHED_MARKER, job::Setting, manifest, plan::Plan, report},
    task::Task,
    tokenizer::Tokenizer,
};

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

pub fn tokenize_task(options: &TaskOptions, tokenizer: &Tokenizer, grain: Grain, task: &Task) -> Result<TaskReport> {
    let &TaskOptions { array: ArrayOptions { ref job, tasks }, index } = options;
    if index >= tasks {
        let hint = "Tasks count from 0, so the last of N is N-1.";
        return Err(Failure::new(FailureCode::BadOption, format!("There is no task {index} of {tasks}."), hint));
    }
    let mut corpus = job.corpus()?;
    let (planned, notes) = (Array::planned(&options.array, &corpus, tokenizer)?, corpus.field_notes()?);
    let (mut standing, mut already_done) = (planned.claim()?, true);
    corpus.keep_share(index, tasks)?;
    let plan = Plan::new(job, &corpus, tokenizer, planned.record.plan.separator.clone());
    let bytes = corpus.inputs.iter().map(|input| input.bytes_to_read()).sum();

    if let Standing::Begun(array) = &standing
        && array.unfinished().contains(&index)
    {
        let job = &TokenizeOptions { resume: true, overwrite: true, ..job.clone() };
        let setting =
            Setting { options: job, corpus: &corpus, tokenizer, plan: &plan, grain, task, share: Some(index) };
        let outcome = status::reporting(&array.progress(index), bytes, task, || run(array, index, &setting));
        already_done = outcome.is_err();
        // Another run of this task may have finished it, and made this one fail.
        standing = match (planned.find(), outcome) {
            (Ok(Some(Standing::Begun(array))), Err(failure)) if array.unfinished().contains(&index) => {
                return Err(failure);
            }
            (Ok(Some(standing)), _) => standing,
            (found, outcome) => return Err(outcome.and(found).err().unwrap_or_else(|| taken_over(&planned, index))),
        };
    }

    let report = |manifest, out: &Path, plan| {
        report::report(manifest, out, plan, tokenizer, corpus.ignored.clone(), notes.clone(), task)
    };
    Ok(match standing {
        Standing::Merged(manifest) => {
            let report = report(manifest, &planned.out, planned.record.plan.clone());
            TaskReport { report, already_done, merged: true, unfinished: vec![] }
        }
        Standing::Begun(array) => {
            let share = report(Share::read(&array, index, array.done(index))?.manifest, &array.done(index), plan);
            // The other notes are about a whole corpus, so the merge gives them.
            let report = TokenizeReport { input_bytes: bytes, notes: notes.clone(), ..share };
            TaskReport { report, already_done, merged: false, unfinished: array.unfinished() }
        }
    })
}

fn taken_over(array: &Array, index: u32) -> Failure {
    let cause = format!("another run took task {index} over.");
    Failure::at(FailureCode::OutputBusy, &array.out, cause, "Let that one finish.")
}

fn run(array: &Array, index: u32, setting: &Setting) -> Result<()> {
    let attempts = array.attempts(index);
    // Listed before this run has a folder, so that of two runs only the later can discard the other.
    let earlier = attempts.list();
    if earlier.iter().any(|folder| attempt::is_locked(folder)) {
        let cause = format!("task {index} is already running.");
        return Err(Failure::at(FailureCode::OutputBusy, &array.out, cause, "Wait for it to end."));
    }
    let whole = earlier.iter().find(|folder| access::exists(folder.join(manifest::FILE)));
    let own = whole.cloned().map_or_else(|| attempts.begin(), Ok)?;
    let finish = || {
        if whole.is_none() {
            go_on(&earlier, &own, setting)?;
        }
        let folder = tail::absorb_small_tail(array, index, own.clone(), setting.task)?;
        attempt::publish(&folder, &array.done(index))
    };
    finish()
        .map_err(|failure| if access::exists(&own) { with_rerun_hint(failure) } else { taken_over(array, index) })?;
    attempts.clear();
    Ok(())
}

/// Takes up the work of the earlier run that got furthest.
fn go_on(earlier: &[PathBuf], own: &Path, setting: &Setting) -> Result<()> {
    let journal_bytes =
        |folder: &Path| access::metadata(folder.join(UNFINISHED_MARKER)).map_or(0, |marker| marker.len());
    if let Some(furthest) = earlier.iter().max_by_key(|folder| journal_bytes(folder)).filter(|it| journal_bytes(it) > 0)
    {
        attempt::copy_job(furthest, own)?;
    }
    earlier.iter().try_for_each(|folder| attempt::discard(folder))?;
    match setting.run_in(own) {
        // What an earlier run left is only a saving. Nobody should have to clear it away by hand.
        Err(failure) if failure.code == FailureCode::CannotResume && access::exists(own) => {
            let options = &TokenizeOptions { resume: false, ..setting.options.clone() };
            Setting { options, ..*setting }.run_in(own).map(drop)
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
    Failure { hint: hint.into(), ..failure }
}
