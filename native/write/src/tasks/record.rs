//! The record of the job that a folder's tasks belong to. This is a stored format.

use std::{
    collections::HashMap,
    fs::File,
    io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode, Result},
    model::OnBadRecord,
    task::Task,
    text::{Command, Opt, Text, text},
    wording::exact,
};
use corpus::{Corpus, KnownFile};
use manifest::{
    Manifest, UNFINISHED_MARKER,
    tasks::{FOLDER, JOB, PLAN_FILE, TaskFolder, VERSION},
};
use storage::{access, walk};
use tokenizer::Tokenizer;

use super::{
    attempt::{self, Attempts},
    setup::TokenizerRequest,
};
use crate::{
    output::{
        Journal, disk,
        folder::{busy, earlier_output, holds_output, names_in, replace_hint},
    },
    plan::{Plan, another_job},
    tokenize::{DocumentMarks, TokenizeOptions, TokenizePlan},
};

const MAX_TASKS: u32 = 100_000;

#[derive(Debug, Clone, Deserialize, TS)]
pub struct ArrayOptions {
    pub job: TokenizeOptions,
    pub tasks: u32,
}

impl ArrayOptions {
    pub(super) fn corpus(&self, known: &HashMap<PathBuf, KnownFile>, task: &Task) -> Result<Corpus<'_>> {
        if self.job.append {
            let hint = text!("Append in one job, or write a new set and join the two with {}.", Command::Mix);
            return Err(Failure::new(FailureCode::BadOption, "Tasks cannot append to a set.", hint));
        }
        self.job.ensure_no_pipe("be cut into tasks").and_then(|()| self.job.corpus_knowing(known, task))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ArrayRecord {
    format_version: u32,
    /// A hash of the plan. It keeps the work of a job that was replaced apart from this one's.
    id: u64,
    pub plan: TokenizePlan,
    /// Whether the merge may replace earlier output.
    pub overwrite: bool,
    /// Absent if the job keeps no copy of its tokenizer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<TokenizerRequest>,
}

pub struct TaskArray {
    pub out: PathBuf,
    pub record: ArrayRecord,
}

/// The state of the job in an output folder.
pub enum ArrayState {
    InProgress(TaskArray),
    Merged(Manifest),
}

pub fn has_tasks(out: &Path) -> bool {
    access::exists(out.join(FOLDER))
}

/// An ordinary job may delete a folder's unmerged tasks only with `overwrite`.
pub fn clear_for_one_job(out: &Path, overwrite: bool) -> Result<()> {
    match has_tasks(out) {
        false => Ok(()),
        true if overwrite => attempt::discard(&out.join(FOLDER)),
        true => {
            let hint = text!("Finish them and run {}, or use {} to start again.", Command::Merge, Opt::Overwrite);
            Err(Failure::at(FailureCode::OutputExists, out, "holds tasks that have not been merged.", hint))
        }
    }
}

/// `None` when there is no such file.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    match access::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Failure::reading(path, &error)),
        Ok(json) => serde_json::from_slice(&json).map_err(|_| unusable(path)),
    }
}

pub fn unusable(path: &Path) -> Failure {
    let hint = text!("Use the release that wrote it, or start the job again with {}.", Opt::Overwrite);
    Failure::at(FailureCode::CannotResume, path, "is damaged, or from a newer Shardscope.", hint)
}

/// Normalizes the bad-record policy, in which tasks may differ: a task that stops has so far written exactly what one
/// that skips would have.
fn with_skip_policy(plan: &TokenizePlan) -> TokenizePlan {
    let mut plan = plan.clone();
    plan.options.on_bad_record = OnBadRecord::Skip;
    plan
}

fn difference(plan: &TokenizePlan, earlier: &TokenizePlan) -> Option<Text> {
    with_skip_policy(plan).difference(earlier)
}

fn merged_as(out: &Path, plan: Option<&TokenizePlan>) -> Option<Manifest> {
    let manifest = Manifest::read(out)?.ok()?;
    let finished = TokenizePlan::of_finished(&manifest).filter(|finished| finished.options.tasks.is_some())?;
    plan.is_none_or(|plan| difference(plan, &finished).is_none()).then_some(manifest)
}

impl ArrayState {
    pub fn of(out: &Path) -> Result<Option<Self>> {
        // In this order, since a merge writes the manifest before it removes the record.
        let array = TaskArray::read(out)?;
        Ok(merged_as(out, array.as_ref().map(|array| &array.record.plan))
            .map(Self::Merged)
            .or(array.map(Self::InProgress)))
    }

    pub fn expected_in(out: &Path) -> Result<Self> {
        Self::of(out)?.ok_or_else(|| {
            let hint = text!(
                "Give the folder that was {} for {} with {}, or for {}.",
                Opt::Out,
                Command::Tokenize,
                Opt::Task,
                Command::Slurm
            );
            Failure::at(FailureCode::NotFound, out, "no task has begun here.", hint)
        })
    }
}

/// Deletes the tasks' working files after a merge.
pub fn remove_tasks(out: &Path) -> Result<()> {
    attempt::discard(&out.join(FOLDER))?;
    for path in names_in(out).filter(|name| name.starts_with(FOLDER)).map(|name| out.join(name)) {
        let _ = disk::change(&path, || access::remove_dir_all(&path));
    }
    Ok(())
}

impl TaskArray {
    /// The job that these options describe. Nothing is written.
    pub fn planned(
        ArrayOptions { job, tasks }: &ArrayOptions,
        corpus: &Corpus,
        tokenizer: &Tokenizer,
        marks: DocumentMarks,
    ) -> Result<Self> {
        if !(1..=MAX_TASKS).contains(tasks) {
            let hint = format!("Give a number from 1 to {}.", exact(MAX_TASKS.into()));
            return Err(Failure::new(FailureCode::BadOption, format!("A job cannot have {tasks} tasks."), hint));
        }
        job.check_output()?;
        job.ensure_free_folder(corpus)?;
        let mut plan = TokenizePlan::new(job, corpus, tokenizer, marks);
        plan.options.tasks = Some(*tasks);
        let id = xxhash_rust::xxh3::xxh3_64(&serde_json::to_vec(&with_skip_policy(&plan)).map_err(Failure::internal)?);
        let request = (!plan.tokenizer.built_in).then(|| TokenizerRequest::of(job));
        let record = ArrayRecord { format_version: VERSION, id, plan, overwrite: job.overwrite, request };
        Ok(Self { out: walk::absolute(&job.out)?, record })
    }

    pub fn read(out: &Path) -> Result<Option<Self>> {
        let path = out.join(FOLDER).join(JOB).join(PLAN_FILE);
        match read_json::<ArrayRecord>(&path)? {
            Some(record) if record.format_version > VERSION || record.plan.options.tasks.is_none() => {
                Err(unusable(&path))
            }
            record => Ok(record.map(|record| Self { out: out.into(), record })),
        }
    }

    /// This job's state in the folder, or `None` if it has not started. Fails if the folder holds another job.
    pub fn find(&self) -> Result<Option<ArrayState>> {
        let (out, ArrayRecord { plan, overwrite, .. }) = (&self.out, &self.record);
        let recorded = Self::read(out).or_else(|failure| if *overwrite { Ok(None) } else { Err(failure) })?;
        let other = recorded.as_ref().and_then(|array| difference(plan, &array.record.plan));
        if let Some(difference) = other.as_ref().filter(|_| !overwrite) {
            return Err(self.another_job(difference.clone()));
        }
        if let Some(manifest) = merged_as(out, Some(plan)).filter(|_| other.is_none()) {
            return Ok(Some(ArrayState::Merged(manifest)));
        }
        match recorded {
            Some(array) if other.is_none() => Ok(Some(ArrayState::InProgress(array))),
            _ => self.ensure_folder_is_free().map(|()| None),
        }
    }

    fn another_job(&self, difference: Text) -> Failure {
        let hint = text!(
            "Give every task the same inputs, options and number of tasks. To start again, use {}.",
            Opt::Overwrite
        );
        another_job(&self.out, difference, hint)
    }

    fn ensure_folder_is_free(&self) -> Result<()> {
        let (out, ArrayRecord { plan, overwrite, .. }) = (&self.out, &self.record);
        if attempt::is_locked(out) {
            return Err(busy(out));
        }
        if *overwrite {
            return Ok(());
        }
        let merged = merged_as(out, None).and_then(|manifest| TokenizePlan::of_finished(&manifest));
        if let Some(difference) = merged.and_then(|merged| difference(plan, &merged)) {
            return Err(self.another_job(difference));
        }
        match earlier_output(out, plan.format, &plan.options.name).len() {
            _ if !matches!(Journal::read(out), Ok(None)) => {
                Err(Failure::at(FailureCode::OutputExists, out, "holds an unfinished job.", replace_hint()))
            }
            0 => Ok(()),
            files => Err(holds_output(out, files)),
        }
    }

    /// Records the job in the folder if no task has yet. Any number of tasks may call this at once.
    pub fn claim(&self, tokenizer: &Tokenizer) -> Result<ArrayState> {
        let state = match self.find()? {
            Some(state) => state,
            None => self.record(tokenizer)?,
        };
        if let ArrayState::InProgress(array) = &state {
            for folder in [array.folder().done(), array.folder().progress()] {
                disk::change(&self.out, || access::create_dir_all(&folder))?;
            }
        }
        Ok(state)
    }

    fn record(&self, tokenizer: &Tokenizer) -> Result<ArrayState> {
        let (root, marker) = (self.out.join(FOLDER), self.out.join(UNFINISHED_MARKER));
        let job = root.join(JOB);
        disk::change(&self.out, || {
            access::create_dir_all(&self.out)
                .and_then(|()| access::open_with(&marker, File::options().append(true).create(true)))
        })?;
        let draft = Attempts(root.join("drafts")).begin()?;
        attempt::write_synced(&draft.join(PLAN_FILE), &serde_json::to_vec(&self.record).map_err(Failure::internal)?)?;
        let copy = self.record.request.is_some().then(|| self.tokenizer_name());
        copy.iter().try_for_each(|name| attempt::write_synced(&draft.join(name), &tokenizer.json))?;
        attempt::publish(&draft, &job)?;
        if self.record.overwrite && access::exists(&draft) {
            // Safe for concurrent tasks: all write the same record, and none deletes this job's folder.
            for name in copy.as_deref().into_iter().chain([PLAN_FILE]) {
                disk::change(&job, || access::rename(draft.join(name), job.join(name)))?;
            }
            let is_replaced = |name: &String| u64::from_str_radix(name, 16).is_ok_and(|id| id != self.record.id);
            names_in(&root).filter(is_replaced).try_for_each(|name| attempt::discard(&root.join(name)))?;
        }
        attempt::discard(&draft)?;
        self.find()?.ok_or_else(|| busy(&self.out))
    }

    fn tokenizer_name(&self) -> String {
        format!("tokenizer-{}.json", self.id())
    }

    pub fn tokenizer_copy(&self) -> PathBuf {
        self.out.join(FOLDER).join(JOB).join(self.tokenizer_name())
    }

    pub fn tasks(&self) -> u32 {
        self.record.plan.options.tasks.unwrap_or(1)
    }

    pub fn id(&self) -> String {
        format!("{:016x}", self.record.id)
    }

    pub fn folder(&self) -> TaskFolder {
        TaskFolder::new(&self.out, self.record.id, self.tasks())
    }

    /// `name` is a task's number, or `merge`.
    pub fn attempts(&self, name: impl ToString) -> Attempts {
        Attempts(self.folder().running().join(name.to_string()))
    }

    pub fn done(&self, name: impl ToString) -> PathBuf {
        self.folder().done().join(name.to_string())
    }

    pub fn progress(&self, index: u32) -> PathBuf {
        self.folder().progress().join(index.to_string())
    }
}
