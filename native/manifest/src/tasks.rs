//! `.shardscope-tasks`: where a job's tasks keep their output and progress until the merge. This is a stored format.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use base::{
    text::{Command, Opt, Text, text},
    wording::exact,
};
use storage::{access, walk::file_name};

/// Hidden, so that neither a data loader nor a folder walk picks up the shards in it.
pub const FOLDER: &str = ".shardscope-tasks";
pub const JOB: &str = "job";
pub const PLAN_FILE: &str = "plan.json";
pub const VERSION: u32 = 1;

/// The work of one job's tasks in an output folder.
pub struct TaskFolder {
    path: PathBuf,
    tasks: u32,
}

impl TaskFolder {
    pub fn new(out: &Path, id: u64, tasks: u32) -> Self {
        Self { path: out.join(FOLDER).join(format!("{id:016x}")), tasks }
    }

    /// `None` unless the output folder records a job that this release can read.
    pub fn read(out: &Path) -> Option<Self> {
        let record = access::read(out.join(FOLDER).join(JOB).join(PLAN_FILE)).ok()?;
        let record: serde_json::Value = serde_json::from_slice(&record).ok()?;
        record["formatVersion"].as_u64().filter(|&version| version <= VERSION.into())?;
        Some(Self::new(out, record["id"].as_u64()?, record["plan"]["options"]["tasks"].as_u64()?.try_into().ok()?))
    }

    /// Holds a folder for each task that has unfinished runs.
    pub fn running(&self) -> PathBuf {
        self.path.join("running")
    }

    pub fn done(&self) -> PathBuf {
        self.path.join("done")
    }

    pub fn progress(&self) -> PathBuf {
        self.path.join("progress")
    }

    /// Lists the folder instead of testing each name, because NFS may cache a missing name for a minute.
    pub fn unfinished(&self) -> Vec<u32> {
        let listed = access::list(self.done()).into_iter().flatten();
        let done: HashSet<u32> = listed.filter_map(|path| file_name(&path).parse().ok()).collect();
        (0..self.tasks).filter(|index| !done.contains(index)).collect()
    }

    /// Which tasks have not finished, and the next step. `None` when all have.
    pub fn describe_unfinished(&self) -> Option<(String, Text)> {
        let (unfinished, tasks) = (self.unfinished(), self.tasks);
        let cause = match unfinished[..] {
            [] => return None,
            [only] => format!("task {only} of {tasks} has not finished."),
            _ => format!(
                "{} of {tasks} tasks have not finished: {}.",
                exact(unfinished.len() as u64),
                ranges(&unfinished)
            ),
        };
        let hint = text!(
            "Restart each stopped task, as in {}, and then run {}. Under Slurm, the same {} command does both.",
            Opt::Task.set_to(format!("{}/{tasks}", unfinished[0])),
            Command::Merge,
            Command::Slurm
        );
        Some((cause, hint))
    }
}

/// Formats sorted numbers as "1, 4-7".
fn ranges(numbers: &[u32]) -> String {
    let range = |run: &[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(", ")
}
