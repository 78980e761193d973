//! How far the tasks of a folder are.

use std::{
    io::Write,
    path::Path,
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::record::{Array, ArrayOptions, Standing, read_json};
use crate::{
    access,
    failure::{Failure, FailureCode, Result},
    pack::manifest::InputRecord,
    task::{Phase, Task},
    tokenizer::Tokenizer,
    walk,
    wording::exact,
};

/// A thousand tasks write this often to one file server.
const REPORT_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ArrayStatus {
    /// The same for the same inputs and options. Empty once merged.
    pub id: String,
    pub merged: bool,
    pub unfinished: Vec<u32>,
    pub bytes_done: u64,
    pub bytes_total: u64,
    pub documents: u64,
    pub tokens: u64,
}

/// Only ever shown, so it is not synced, and one that cannot be read counts as nothing.
#[derive(Serialize, Deserialize)]
struct TaskProgress {
    bytes: u64,
    documents: u64,
    tokens: u64,
}

/// Does `work`, and meanwhile keeps its progress through a share of so many bytes in a file.
pub fn reporting(path: &Path, bytes: u64, task: &Task, work: impl FnOnce() -> Result<()>) -> Result<()> {
    let report = || {
        let now = task.counters();
        let left = match now.phase {
            Phase::Starting => return,
            Phase::Tokenizing => now.bytes_total.saturating_sub(now.bytes_done),
            _ => 0,
        };
        let progress = TaskProgress { bytes: bytes.saturating_sub(left), documents: now.documents, tokens: now.tokens };
        let draft = path.with_extension("new");
        let _ = access::create(&draft)
            .and_then(|mut file| file.write_all(serde_json::json!(progress).to_string().as_bytes()))
            .and_then(|()| access::rename(&draft, path));
    };
    let (working, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(REPORT_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                report();
            }
            report();
        });
        let _working = working;
        work()
    })
}

impl ArrayStatus {
    fn of(standing: &Standing) -> Self {
        let size = |inputs: &[InputRecord]| inputs.iter().map(|input| input.bytes).sum();
        match standing {
            Standing::Merged(manifest) => {
                let (bytes, documents, tokens) = (size(&manifest.inputs), manifest.documents, manifest.tokens);
                Self { merged: true, bytes_done: bytes, bytes_total: bytes, documents, tokens, ..Self::default() }
            }
            Standing::Begun(array) => {
                let bytes_total = size(&array.record.plan.inputs);
                let mut status =
                    Self { id: array.id(), unfinished: array.unfinished(), bytes_total, ..Self::default() };
                let reports = (0..array.tasks()).filter_map(|index| read_json(&array.progress(index)).ok().flatten());
                for TaskProgress { bytes, documents, tokens } in reports {
                    status.bytes_done += bytes;
                    status.documents += documents;
                    status.tokens += tokens;
                }
                status
            }
        }
    }
}

pub fn status(out: &Path) -> Result<ArrayStatus> {
    Ok(ArrayStatus::of(&Standing::expected_in(&walk::absolute(out)?)?))
}

/// Meets, before any task is queued, whatever would stop them all. With `claim`, it also records the job.
pub fn prepare(options: &ArrayOptions, tokenizer: &Tokenizer, claim: bool) -> Result<ArrayStatus> {
    let corpus = options.job.corpus()?;
    corpus.field_notes()?;
    let planned = Array::planned(options, &corpus, tokenizer)?;
    let standing = if claim { Some(planned.claim()?) } else { planned.find()? };
    Ok(ArrayStatus::of(&standing.unwrap_or(Standing::Begun(planned))))
}

/// "1, 4-7".
fn ranges(numbers: &[u32]) -> String {
    let range = |run: &[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(", ")
}

/// The cause and the next step, unless every task has finished.
fn unfinished_tasks(array: &Array) -> Option<(String, String)> {
    let (unfinished, tasks) = (array.unfinished(), array.tasks());
    let cause = match unfinished[..] {
        [] => return None,
        [only] => format!("task {only} of {tasks} has not finished."),
        _ => format!("{} of {tasks} tasks have not finished: {}.", exact(unfinished.len() as u64), ranges(&unfinished)),
    };
    let hint = format!(
        "Run each that is no longer running again, as in `--task {}/{tasks}`, and then `shardscope merge`. \
         Under Slurm, the same `shardscope slurm` command does both.",
        unfinished[0]
    );
    Some((cause, hint))
}

pub fn expect_finished(array: &Array) -> Result<()> {
    unfinished_tasks(array)
        .map_or(Ok(()), |(cause, hint)| Err(Failure::at(FailureCode::Unfinished, &array.out, cause, hint)))
}

/// For a folder of tasks that are not merged, the cause and the next step.
pub fn what_is_left(out: &Path) -> Option<(String, String)> {
    let Standing::Begun(array) = Standing::of(out).ok()?? else { return None };
    let unmerged = ("every task has finished, but they are not merged.", "Run `shardscope merge` on this folder.");
    Some(unfinished_tasks(&array).unwrap_or((unmerged.0.into(), unmerged.1.into())))
}
