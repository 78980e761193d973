//! The progress of a folder's tasks.

use std::{
    io::Write,
    path::Path,
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode, Result},
    task::{Phase, Task},
};
use manifest::InputRecord;
use storage::{access, walk};
use tokenizer::Tokenizer;

use super::{
    record::{ArrayOptions, ArrayState, TaskArray, read_json},
    setup,
};

/// Not shorter, since a thousand tasks may be writing to one file server.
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

/// Used only for display, so the file is not synced, and an unreadable one counts as zero.
#[derive(Serialize, Deserialize)]
struct TaskProgress {
    bytes: u64,
    documents: u64,
    tokens: u64,
}

/// Runs `work`, and periodically writes its progress to `path`. `bytes` is the size of the task's input.
pub fn with_progress_file(path: &Path, bytes: u64, task: &Task, work: impl FnOnce() -> Result<()>) -> Result<()> {
    let report = || {
        let now = task.counters();
        let left = match now.phase {
            Phase::Starting | Phase::Verifying => return,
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
    fn of(state: &ArrayState) -> Self {
        let size = |inputs: &[InputRecord]| inputs.iter().map(|input| input.bytes).sum();
        match state {
            ArrayState::Merged(manifest) => {
                let (bytes, documents, tokens) = (size(&manifest.inputs), manifest.documents, manifest.tokens);
                Self { merged: true, bytes_done: bytes, bytes_total: bytes, documents, tokens, ..Self::default() }
            }
            ArrayState::InProgress(array) => {
                let bytes_total = size(&array.record.plan.inputs);
                let mut status =
                    Self { id: array.id(), unfinished: array.folder().unfinished(), bytes_total, ..Self::default() };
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
    Ok(ArrayStatus::of(&ArrayState::expected_in(&walk::absolute(out)?)?))
}

/// Checks inputs and tokenizer once, so that the tasks do not all fail alike. With `claim`, it also records the job.
pub fn prepare(options: &ArrayOptions, tokenizer: &Tokenizer, claim: bool, task: &Task) -> Result<ArrayStatus> {
    let (_, planned) = setup::plan(options, tokenizer, task)?;
    let state = if claim { Some(planned.claim(tokenizer)?) } else { planned.find()? };
    Ok(ArrayStatus::of(&state.unwrap_or(ArrayState::InProgress(planned))))
}

pub fn ensure_finished(array: &TaskArray) -> Result<()> {
    array
        .folder()
        .describe_unfinished()
        .map_or(Ok(()), |(cause, hint)| Err(Failure::at(FailureCode::Unfinished, &array.out, cause, hint)))
}
