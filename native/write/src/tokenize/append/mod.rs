//! Adds inputs to a finished set. They are tokenized by an ordinary job in a hidden folder, so the set does not change
//! until that job is done. Then its shards move in, and the new manifest comes last.
//!
//! ```text
//! .shardscope-append/job/     the job, with its journal
//! .shardscope-append/ready/   the set's new manifest and records, and the renames that are left to do
//! ```

mod commit;
mod set;

use std::path::{Path, PathBuf};

use base::{
    failure::{FailureCode, Result},
    task::{Phase, Task},
};
use manifest::APPEND_FOLDER;
use storage::{access, walk};
use tokenizer::Tokenizer;

use super::{BatchSizes, TokenizeOptions, TokenizePlan, TokenizeReport, job::JobContext, report};
use crate::{
    output::{OutputFolder, occupants},
    tasks::attempt,
};

pub(super) use set::FinishedSet;

pub(super) fn job_folder(out: &Path) -> PathBuf {
    out.join(APPEND_FOLDER).join("job")
}

/// Deletes the work of an append that has not finished.
pub(crate) fn discard(out: &Path) -> Result<()> {
    let folder = out.join(APPEND_FOLDER);
    if access::exists(&folder) { attempt::discard(&folder) } else { Ok(()) }
}

/// The options that append to the set in a folder, but for the inputs.
pub fn append_options(out: &Path) -> Result<TokenizeOptions> {
    Ok(FinishedSet::read(&walk::absolute(out)?)?.options())
}

pub(super) fn append(
    options: &TokenizeOptions,
    tokenizer: &Tokenizer,
    sizes: BatchSizes,
    task: &Task,
) -> Result<TokenizeReport> {
    let out = &walk::absolute(&options.out)?;
    let _lock = FinishedSet::read(out).and_then(|_| OutputFolder::lock(out))?;
    attempt::empty_trash(out, APPEND_FOLDER);
    let was_interrupted = commit::apply(out)?;
    let (mut set, corpus) = (FinishedSet::read(out)?, options.corpus(task)?);
    corpus.ensure_fields()?;
    let plan = set.plan_to_add(options, &corpus, tokenizer)?;
    let mut note = None;
    if !((options.resume || was_interrupted) && set.was_last_given(&plan)) {
        set.ensure_new(&plan.inputs, task)?;
        occupants::ensure_free(out, &|_| false, &Vec::from_iter(plan.inputs.iter().map(|it| PathBuf::from(&it.file))))?;
        let job = &TokenizeOptions { resume: !plan.reads_pipe(), overwrite: plan.reads_pipe(), ..options.clone() };
        let context =
            JobContext { options: job, corpus: &corpus, tokenizer, plan: &plan, sizes, task, task_index: None };
        let folder = job_folder(out);
        let added = match context.run_in(&folder) {
            // The work of another append is of no use to this one.
            Err(failure) if failure.code == FailureCode::CannotResume && !options.resume => {
                note = Some(
                    "An earlier append had not finished. Its work was dropped, and its inputs were not added.".into(),
                );
                discard(out).and_then(|()| context.run_in(&folder))
            }
            outcome => outcome,
        };
        // Succeeds only if the job has left nothing.
        let _ = access::remove_dir(out.join(APPEND_FOLDER));
        let added = added.map_err(|failure| context.with_next_step(failure, &folder))?;
        task.enter(Phase::Syncing);
        commit::stage(&set, &added)?;
        commit::apply(out)?;
        set = FinishedSet::read(out)?;
    }
    let plan = TokenizePlan { inputs: plan.inputs, ..set.plan };
    let mut report = report::report(set.manifest, out, plan, tokenizer, corpus.ignored, task);
    report.notes.extend(note);
    Ok(report)
}
