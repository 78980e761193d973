//! Merges finished tasks into one dataset. New files are staged in a folder, with a list of renames. Applying that list
//! is idempotent, so the next merge can finish one that was interrupted.

use std::{
    collections::HashSet,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use base::{
    failure::{Failure, FailureCode, Result},
    model::Split,
    task::{Phase, Task},
    wording::counted,
};
use manifest::{Manifest, UNFINISHED_MARKER};
use storage::{access, walk};
use tokenizer::Tokenizer;

use super::{
    attempt, gather,
    record::{self, ArrayState, TaskArray, read_json},
    status,
};
use crate::{
    output::{
        OutputFolder, disk,
        folder::{busy, earlier_output},
        occupants,
    },
    tokenize::{TokenizePlan, TokenizeReport, report},
};

const MERGE: &str = "merge";
const STEPS_FILE: &str = "steps.json";

#[derive(Serialize, Deserialize)]
pub struct Move {
    /// The task that wrote the file, or `None` if the merge did.
    pub task: Option<u32>,
    pub from: String,
    pub to: String,
}

#[derive(Serialize, Deserialize)]
struct Steps {
    /// Files of earlier output that no move overwrites.
    remove: Vec<String>,
    moves: Vec<Move>,
}

pub fn merge(out: &Path, load: &dyn Fn(&str) -> Result<Arc<Tokenizer>>, task: &Task) -> Result<TokenizeReport> {
    let out = &walk::absolute(out)?;
    let state = ArrayState::expected_in(out)?;
    if let ArrayState::InProgress(array) = &state {
        status::ensure_finished(array)?;
    }
    // Lock the folder only if work is left: a merged one may be read-only. A marker that holds a journal belongs to a
    // later job.
    if record::has_tasks(out) || access::metadata(out.join(UNFINISHED_MARKER)).is_ok_and(|marker| marker.len() == 0) {
        let mut folder = OutputFolder::lock(out)?;
        if let ArrayState::InProgress(array) = &state {
            folder.set_complete(false);
            let outcome = stage(array, task).and_then(|()| apply(array, task));
            // Where there are no locks, another merge may have done the work and made this one fail.
            if !matches!(ArrayState::of(out)?, Some(ArrayState::Merged(_))) {
                outcome?;
            }
        }
        disk::sync_folder(out)?;
        record::remove_tasks(out)?;
        folder.set_complete(true);
    }

    let ArrayState::Merged(manifest) = ArrayState::expected_in(out)? else { return Err(busy(out)) };
    let plan = TokenizePlan::of_finished(&manifest).ok_or_else(|| record::unusable(&out.join(manifest::FILE)))?;
    let copy = out.join(manifest::TOKENIZER_FILE).display().to_string();
    let tokenizer = load(if plan.tokenizer.built_in { &plan.tokenizer.name } else { &copy })?;
    let (name, notes) = (plan.tokenizer.name.clone(), lacks_validation(&manifest, &plan));
    let mut report = report::report(manifest, out, plan, &tokenizer, vec![], task);
    report.notes.extend(notes.map(Into::into));
    report.tokenizer.name = name;
    Ok(report)
}

fn lacks_validation(manifest: &Manifest, plan: &TokenizePlan) -> Option<String> {
    let is_wanted = plan.options.val_every > 0 && manifest.documents > 1;
    (is_wanted && manifest.shards.iter().all(|shard| shard.split == Split::Train))
        .then(|| "No task had more than one document, so there is no validation shard. Use fewer tasks.".into())
}

fn stage(array: &TaskArray, task: &Task) -> Result<()> {
    let (staged, attempts) = (array.done(MERGE), array.attempts(MERGE));
    if access::exists(&staged) {
        return Ok(());
    }
    let plan = &array.record.plan;
    let inputs: Vec<_> = plan.inputs.iter().map(|input| PathBuf::from(&input.file)).collect();
    occupants::ensure_free(&array.out, &|file| plan.format.is_file_of(&plan.options.name, file), &inputs)?;
    let earlier = earlier_output(&array.out, plan.format, &plan.options.name);
    if !earlier.is_empty() && !array.record.overwrite {
        let cause =
            format!("holds {} that no task wrote, such as {}.", counted(earlier.len() as u64, "file"), earlier[0]);
        return Err(Failure::at(FailureCode::OutputExists, &array.out, cause, "Move them away, and merge again."));
    }
    attempts.list().iter().try_for_each(|folder| attempt::discard(folder))?;
    let own = attempts.begin()?;
    let moves = gather::gather(array, &own, task)?;
    let taken: HashSet<_> = moves.iter().map(|it| &it.to[..]).chain([manifest::FILE]).collect();
    let remove = earlier.into_iter().filter(|name| !taken.contains(&name[..])).collect();
    let steps = serde_json::to_vec(&Steps { remove, moves }).map_err(Failure::internal)?;
    attempt::write_synced(&own.join(STEPS_FILE), &steps)?;
    attempt::publish(&own, &staged)
}

fn apply(array: &TaskArray, task: &Task) -> Result<()> {
    task.enter(Phase::Syncing);
    let (out, staged) = (&array.out, array.done(MERGE));

    let steps = read_json(&staged.join(STEPS_FILE))?.filter(|Steps { remove, moves }| {
        remove.iter().chain(moves.iter().flat_map(|it| [&it.from, &it.to])).all(|name| manifest::is_file_name(name))
    });
    let Steps { remove, moves } = steps.ok_or_else(|| record::unusable(&staged.join(STEPS_FILE)))?;

    // An earlier manifest goes first, so that it never lists a file that has been replaced.
    let earlier_manifest =
        (array.record.overwrite && access::exists(staged.join(manifest::FILE))).then_some(manifest::FILE);
    for path in earlier_manifest.into_iter().chain(remove.iter().map(String::as_str)).map(|name| out.join(name)) {
        disk::change(&path, || match access::remove_file(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        })?;
    }
    disk::sync_folder(out)?;
    for Move { task: owner, from, to } in moves {
        task.check_cancelled()?;
        attempt::move_once(owner.map_or(staged.clone(), |index| array.done(index)).join(from), out.join(to))?;
    }
    disk::sync_folder(out)?;
    attempt::move_once(staged.join(manifest::FILE), out.join(manifest::FILE))
}
