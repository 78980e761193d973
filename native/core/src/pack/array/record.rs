//! The record of the job that a folder's tasks belong to. This is a stored format.

use std::{
    collections::HashSet,
    fs::File,
    io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use ts_rs::TS;

use super::attempt::{self, Attempts};
use crate::{
    access,
    corpus::Corpus,
    failure::{Failure, FailureCode, Result},
    pack::{
        OnBadRecord, TokenizeOptions, UNFINISHED_MARKER, disk,
        folder::{busy, earlier_output, names_in},
        journal,
        manifest::Manifest,
        plan::Plan,
    },
    tokenizer::Tokenizer,
    walk,
    wording::{counted, exact},
};

/// Hidden, so that neither a loader nor a walk over the folder meets the shards in it.
const FOLDER: &str = ".shardscope-tasks";
const JOB: &str = "job";
const FILE: &str = "plan.json";
const VERSION: u32 = 1;
const MOST_TASKS: u32 = 100_000;
const SAME_JOB: &str =
    "Give every task the same inputs, options and number of tasks. To start again, pass --overwrite.";

#[derive(Debug, Clone, Deserialize, TS)]
pub struct ArrayOptions {
    pub job: TokenizeOptions,
    pub tasks: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    format_version: u32,
    /// A hash of the plan. It keeps the work of a job that was replaced apart from this one's.
    id: u64,
    pub plan: Plan,
    /// Whether the merge may replace earlier output.
    pub overwrite: bool,
}

pub struct Array {
    pub out: PathBuf,
    pub record: Record,
}

/// What a folder holds of a job.
pub enum Standing {
    Begun(Array),
    Merged(Manifest),
}

pub fn has_tasks(out: &Path) -> bool {
    access::exists(out.join(FOLDER))
}

/// A job that is not an array takes a folder of tasks only when told to.
pub fn clear_for_one_job(out: &Path, overwrite: bool) -> Result<()> {
    match has_tasks(out) {
        false => Ok(()),
        true if overwrite => attempt::discard(&out.join(FOLDER)),
        true => {
            let hint = "Finish them and run `shardscope merge`, or pass --overwrite to start again.";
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
    let hint = "Use the release that wrote it, or pass --overwrite to start the job again.";
    Failure::at(FailureCode::CannotResume, path, "is damaged, or from a newer Shardscope.", hint)
}

/// Tasks may differ in what they do with a bad record: one that stops has written just what one that skips would.
fn lenient(plan: &Plan) -> Plan {
    let mut plan = plan.clone();
    plan.options.on_bad_record = OnBadRecord::Skip;
    plan
}

fn difference(plan: &Plan, earlier: &Plan) -> Option<String> {
    lenient(plan).difference(earlier)
}

fn merged_as(out: &Path, plan: Option<&Plan>) -> Option<Manifest> {
    let manifest = Manifest::read(out)?.ok()?;
    let finished = Plan::of_finished(&manifest).filter(|finished| finished.options.tasks.is_some())?;
    plan.is_none_or(|plan| difference(plan, &finished).is_none()).then_some(manifest)
}

impl Standing {
    pub fn of(out: &Path) -> Result<Option<Self>> {
        // In this order, since a merge writes the manifest before it removes the record.
        let array = Array::read(out)?;
        Ok(merged_as(out, array.as_ref().map(|array| &array.record.plan)).map(Self::Merged).or(array.map(Self::Begun)))
    }

    pub fn expected_in(out: &Path) -> Result<Self> {
        Self::of(out)?.ok_or_else(|| {
            let hint = "Give the folder that `shardscope tokenize --task` or `shardscope slurm` got as --out.";
            Failure::at(FailureCode::NotFound, out, "no task has begun here.", hint)
        })
    }
}

/// The folder without its tasks, once they are merged.
pub fn remove_tasks(out: &Path) -> Result<()> {
    attempt::discard(&out.join(FOLDER))?;
    for path in names_in(out).filter(|name| name.starts_with(FOLDER)).map(|name| out.join(name)) {
        let _ = disk::change(&path, || access::remove_dir_all(&path));
    }
    Ok(())
}

impl Array {
    /// The job that these options describe. Nothing is written.
    pub fn planned(ArrayOptions { job, tasks }: &ArrayOptions, corpus: &Corpus, tokenizer: &Tokenizer) -> Result<Self> {
        if !(1..=MOST_TASKS).contains(tasks) {
            let hint = format!("Give a number from 1 to {}.", exact(MOST_TASKS.into()));
            return Err(Failure::new(FailureCode::BadOption, format!("A job cannot have {tasks} tasks."), hint));
        }
        job.check_output()?;
        tokenizer.expect_encoder()?;
        let mut plan = Plan::new(
            job,
            corpus,
            tokenizer,
            tokenizer.separator_at(job.format.convention().separator_trails, job.separator.as_deref())?,
        );
        plan.options.tasks = Some(*tasks);
        let id = xxhash_rust::xxh3::xxh3_64(&serde_json::to_vec(&lenient(&plan)).map_err(Failure::internal)?);
        let record = Record { format_version: VERSION, id, plan, overwrite: job.overwrite };
        Ok(Self { out: walk::absolute(&job.out)?, record })
    }

    fn read(out: &Path) -> Result<Option<Self>> {
        let path = out.join(FOLDER).join(JOB).join(FILE);
        match read_json::<Record>(&path)? {
            Some(record) if record.format_version > VERSION || record.plan.options.tasks.is_none() => {
                Err(unusable(&path))
            }
            record => Ok(record.map(|record| Self { out: out.into(), record })),
        }
    }

    /// What the folder holds of this job. It fails if another job is in the way.
    pub fn find(&self) -> Result<Option<Standing>> {
        let (out, Record { plan, overwrite, .. }) = (&self.out, &self.record);
        let recorded = Self::read(out).or_else(|failure| if *overwrite { Ok(None) } else { Err(failure) })?;
        let other = recorded.as_ref().and_then(|array| difference(plan, &array.record.plan));
        if let Some(difference) = other.as_ref().filter(|_| !overwrite) {
            return Err(self.another_job(difference));
        }
        if let Some(manifest) = merged_as(out, Some(plan)).filter(|_| other.is_none()) {
            return Ok(Some(Standing::Merged(manifest)));
        }
        match recorded {
            Some(array) if other.is_none() => Ok(Some(Standing::Begun(array))),
            _ => self.expect_room().map(|()| None),
        }
    }

    fn another_job(&self, difference: &str) -> Failure {
        let cause = format!("this is not the job that began here: {difference}.");
        Failure::at(FailureCode::CannotResume, &self.out, cause, SAME_JOB)
    }

    fn expect_room(&self) -> Result<()> {
        let (out, Record { plan, overwrite, .. }) = (&self.out, &self.record);
        if attempt::is_locked(out) {
            return Err(busy(out));
        }
        if *overwrite {
            return Ok(());
        }
        let merged = merged_as(out, None).and_then(|manifest| Plan::of_finished(&manifest));
        if let Some(difference) = merged.and_then(|merged| difference(plan, &merged)) {
            return Err(self.another_job(&difference));
        }
        let cause = match earlier_output(out, plan.format, &plan.options.name).len() as u64 {
            _ if !matches!(journal::is_resumable(out), Ok(false)) => "holds an unfinished job.".into(),
            0 => return Ok(()),
            files => format!("already holds {} of earlier output.", counted(files, "file")),
        };
        let hint = "Choose another folder, or pass --overwrite to replace that output.";
        Err(Failure::at(FailureCode::OutputExists, out, cause, hint))
    }

    /// Records the job unless it is recorded. Any number of tasks may do this at once.
    pub fn claim(&self) -> Result<Standing> {
        let standing = match self.find()? {
            Some(standing) => standing,
            None => self.record()?,
        };
        if let Standing::Begun(array) = &standing {
            for folder in ["done", "progress"].map(|name| array.work().join(name)) {
                disk::change(&self.out, || access::create_dir_all(&folder))?;
            }
        }
        Ok(standing)
    }

    fn record(&self) -> Result<Standing> {
        let (root, marker) = (self.out.join(FOLDER), self.out.join(UNFINISHED_MARKER));
        let job = root.join(JOB);
        disk::change(&self.out, || {
            access::create_dir_all(&self.out)
                .and_then(|()| access::open_with(&marker, File::options().append(true).create(true)))
        })?;
        let draft = Attempts(root.join("drafts")).begin()?;
        attempt::write_synced(&draft.join(FILE), &serde_json::to_vec(&self.record).map_err(Failure::internal)?)?;
        attempt::publish(&draft, &job)?;
        if self.record.overwrite && access::exists(&draft) {
            // Tasks that do this at once all write the same record, and all spare the same folder.
            disk::change(&job, || access::rename(draft.join(FILE), job.join(FILE)))?;
            let is_replaced = |name: &String| u64::from_str_radix(name, 16).is_ok_and(|id| id != self.record.id);
            names_in(&root).filter(is_replaced).try_for_each(|name| attempt::discard(&root.join(name)))?;
        }
        attempt::discard(&draft)?;
        self.find()?.ok_or_else(|| busy(&self.out))
    }

    pub fn tasks(&self) -> u32 {
        self.record.plan.options.tasks.unwrap_or(1)
    }

    pub fn id(&self) -> String {
        format!("{:016x}", self.record.id)
    }

    fn work(&self) -> PathBuf {
        self.out.join(FOLDER).join(self.id())
    }

    /// `name` is a task's number, or `merge`.
    pub fn attempts(&self, name: impl ToString) -> Attempts {
        Attempts(self.work().join("running").join(name.to_string()))
    }

    pub fn done(&self, name: impl ToString) -> PathBuf {
        self.work().join("done").join(name.to_string())
    }

    pub fn progress(&self, index: u32) -> PathBuf {
        self.work().join("progress").join(index.to_string())
    }

    /// From a listing, since NFS may remember for a minute that a name was not there.
    pub fn unfinished(&self) -> Vec<u32> {
        let done: HashSet<u32> = names_in(&self.work().join("done")).filter_map(|name| name.parse().ok()).collect();
        (0..self.tasks()).filter(|index| !done.contains(index)).collect()
    }
}
