//! The output folder, and the order of writes that makes it crash-safe: a file is complete and synced before it gets
//! its name, the manifest comes last, and earlier output is deleted only when its replacement is ready.

use std::{
    collections::HashSet,
    fs::File,
    io::{self, Write},
    path::{Path, PathBuf},
};

use base::{
    failure::{Failure, FailureCode, Result},
    task::Task,
    text::{Opt, Text, text},
    wording::counted,
};
use manifest::{Manifest, UNFINISHED_MARKER, WrittenShard, is_own_file};
use storage::access;

use super::{
    Partials, SavedFile, disk,
    journal::{ClosedShard, Journal, JournalEntry},
    lock,
    partial::Partial,
    verify,
};
use crate::{OutputFormat, plan::Plan, tasks, tokenize::append};

pub(crate) fn busy(folder: &Path) -> Failure {
    let hint = "Wait for it to end, or choose another folder.";
    Failure::at(FailureCode::OutputBusy, folder, "another job is writing to this folder.", hint)
}

pub(crate) fn holds_output(folder: &Path, files: usize) -> Failure {
    let cause = format!("already holds {} of earlier output.", counted(files as u64, "file"));
    Failure::at(FailureCode::OutputExists, folder, cause, replace_hint())
}

/// Fails if the folder holds an unfinished job, or else any files of earlier output.
pub(crate) fn ensure_unused(folder: &Path, earlier_files: usize) -> Result<()> {
    ensure_unused_with(&Journal::read(folder), folder, earlier_files)
}

fn ensure_unused_with(journal: &Result<Option<Journal>>, folder: &Path, earlier_files: usize) -> Result<()> {
    if !matches!(journal, Ok(None)) {
        let hint = text!("Use {} to finish that job, or {} to start again.", Opt::Resume, Opt::Overwrite);
        return Err(Failure::at(FailureCode::OutputExists, folder, "holds an unfinished job.", hint));
    }
    if earlier_files > 0 { Err(holds_output(folder, earlier_files)) } else { Ok(()) }
}

pub(crate) fn replace_hint() -> Text {
    text!("Choose another folder, or use {} to replace that output.", Opt::Overwrite)
}

pub(crate) fn names_in(folder: &Path) -> impl Iterator<Item = String> {
    access::list(folder).into_iter().flatten().filter_map(|path| Some(path.file_name()?.to_str()?.into()))
}

/// The files that a job of this name would replace, the manifest first.
pub fn earlier_output(folder: &Path, format: OutputFormat, name: &str) -> Vec<String> {
    replaced_by(folder, Journal::read(folder), &|file| format.is_file_of(name, file))
}

pub(super) fn replaced_by(
    folder: &Path,
    journal: Result<Option<Journal>>,
    is_ours: &dyn Fn(&str) -> bool,
) -> Vec<String> {
    let manifest = Manifest::read(folder).and_then(std::result::Result::ok);
    let (closed, half_replaced) = match journal {
        Ok(Some(journal)) => (journal.closed, if journal.cleared { vec![] } else { journal.header.replaces }),
        _ => Default::default(),
    };
    let journaled = closed.into_iter().map(|closed| closed.shard);
    let shards: Vec<_> = manifest.into_iter().flat_map(|it| it.shards).chain(journaled).collect();
    let listed: HashSet<_> = shards.iter().flat_map(WrittenShard::files).chain(&half_replaced).collect();
    let mut files: Vec<_> = names_in(folder)
        .filter(|file| (is_own_file(file) && file != UNFINISHED_MARKER) || listed.contains(file) || is_ours(file))
        .collect();
    files.sort_by_key(|file| file != manifest::FILE);
    files
}

pub struct OutputFolder {
    pub path: PathBuf,
    marker: File,
    created: bool,
    /// Whether the folder holds a part of a dataset, so that its marker has to stay if the job fails.
    incomplete: bool,
    /// Whether the marker holds a journal, so that the partial files have to stay too.
    resumable: bool,
    /// What the marker held when the folder was locked.
    journal: Result<Option<Journal>>,
    pub(crate) replaced: Vec<String>,
    /// Complete files that keep their partial names until the earlier output is deleted.
    waiting: Vec<(PathBuf, String)>,
    pub partials: Partials,
}

impl OutputFolder {
    /// Locks the folder against other jobs, without changing any existing file.
    pub fn lock(path: &Path) -> Result<Self> {
        let marker_path = path.join(UNFINISHED_MARKER);
        let (created, incomplete) =
            (!access::exists(path), access::exists(&marker_path) && !access::exists(path.join(manifest::FILE)));
        let marker = disk::change(path, || access::create_dir_all(path).and_then(|()| lock::hold(&marker_path)))?;
        let marker = marker.filter(|_| access::exists(&marker_path)).ok_or_else(|| busy(path))?;
        let journal = Journal::read_from(&marker, path);
        Ok(Self {
            path: path.into(),
            marker,
            created,
            incomplete,
            resumable: !matches!(journal, Ok(None)),
            journal,
            replaced: vec![],
            waiting: vec![],
            partials: Partials::new(path),
        })
    }

    /// The journal of an unfinished job of this kind, if `resume` asks for one and there is one.
    pub fn journal_to_resume<P: Plan>(&self, resume: bool) -> Result<Option<Journal>> {
        if !resume {
            return Ok(None);
        }
        Ok(self.journal.clone()?.filter(|journal| journal.header.kind == P::KIND))
    }

    /// For a merge, which moves its files in by itself. Dropping the folder removes the marker only if it is complete.
    pub(crate) fn set_complete(&mut self, is_complete: bool) {
        (self.incomplete, self.resumable) = (!is_complete, self.resumable && !is_complete);
    }

    /// Starts a new job. `is_ours` says whether the job may write a file name.
    pub fn start_fresh(&mut self, is_ours: &dyn Fn(&str) -> bool, overwrite: bool) -> Result<()> {
        tasks::clear_for_one_job(&self.path, overwrite)?;
        let journal = std::mem::replace(&mut self.journal, Ok(None));
        self.replaced = replaced_by(&self.path, journal.clone(), is_ours);
        self.incomplete &= !self.replaced.is_empty();
        if !overwrite {
            ensure_unused_with(&journal, &self.path, self.replaced.len())?;
        }
        append::discard(&self.path)?;
        self.truncate_journal(0)?;
        self.resumable = false;
        self.partials.remove(|_| true);
        Ok(())
    }

    /// Compares the shards that a journal has as complete with their checksums.
    pub(crate) fn verify(&self, journal: &Journal, are_archives: bool, task: &Task) -> Result<()> {
        journal.closed.iter().try_for_each(|closed| {
            let place = |name: &str| {
                let partial =
                    closed.files().find(|(_, own)| *own == name).map(|(partial, _)| self.partials.path(partial));
                partial.filter(|path| access::exists(path)).unwrap_or_else(|| self.path.join(name))
            };
            verify::shard(&closed.shard, are_archives, place, task)
        })
    }

    /// Restores the folder to the journal's last checkpoint.
    pub(crate) fn resume(&mut self, journal: &Journal, keeps_open_files: bool) -> Result<()> {
        self.truncate_journal(journal.bytes)?;
        self.replaced = if journal.cleared { vec![] } else { journal.header.replaces.clone() };
        let closed: HashSet<_> =
            journal.closed.iter().flat_map(ClosedShard::files).map(|(partial, _)| partial).collect();
        self.partials.continue_after(journal.partials);
        self.partials.remove(|number| number > journal.partials || !(keeps_open_files || closed.contains(&number)));
        journal.closed.iter().try_for_each(|closed| self.publish_recorded_shard(closed))
    }

    /// Clears the journal if resuming would fail in the same way, so that dropping the folder deletes its partial files.
    pub fn abandon_after(&mut self, failure: &Failure) {
        if ![FailureCode::Cancelled, FailureCode::Unwritable, FailureCode::Unreadable].contains(&failure.code) {
            self.resumable &= self.truncate_journal(0).is_err();
        }
    }

    fn truncate_journal(&mut self, length: u64) -> Result<()> {
        let cut = |marker: &mut File| {
            if marker.metadata()?.len() > length {
                marker.set_len(length).and_then(|()| storage::sync(marker))?;
            }
            io::Seek::seek(marker, io::SeekFrom::Start(length)).map(drop)
        };
        disk::change(&self.path, || cut(&mut self.marker))
    }

    /// Appends and syncs the entries. It syncs the folder first, so that the partial files they refer to survive a
    /// crash.
    pub(crate) fn journal(&mut self, entries: &[JournalEntry]) -> Result<()> {
        let lines = entries.iter().map(JournalEntry::to_line).collect::<Result<String>>()?;
        disk::sync_folder(&self.path)?;
        disk::change(&self.path, || self.marker.write_all(lines.as_bytes()))?;
        self.resumable = true;
        disk::change(&self.path, || storage::sync(&self.marker))
    }

    /// Syncs a complete file and renames it. If there is earlier output to replace, the rename waits for
    /// [`Self::finish`].
    pub fn publish(&mut self, Partial { path, file, .. }: Partial, name: String) -> Result<()> {
        disk::change(&self.path.join(&name), || storage::sync(&file))?;
        drop(file);
        self.publish_synced(path, name)
    }

    pub(crate) fn publish_synced(&mut self, partial: PathBuf, name: String) -> Result<()> {
        self.waiting.push((partial, name));
        if self.replaced.is_empty() { self.rename_waiting() } else { Ok(()) }
    }

    /// Sidecars are renamed first, so that a shard never appears without them.
    pub fn publish_closed(&mut self, closed: &ClosedShard) -> Result<()> {
        closed.files().try_for_each(|(partial, name)| self.publish_synced(self.partials.path(partial), name.clone()))
    }

    /// Publishes a file that a checkpoint recorded as complete, unless an earlier run already has.
    pub fn publish_recorded(&mut self, partial: usize, name: &str, bytes: u64) -> Result<()> {
        let (partial, named) = (self.partials.path(partial), self.path.join(name));
        let is_complete = |path: &Path| access::metadata(path).is_ok_and(|metadata| metadata.len() == bytes);
        match is_complete(&partial) {
            true => self.publish_synced(partial, name.into()),
            false if self.replaced.is_empty() && is_complete(&named) => Ok(()),
            false => Err(verify::lost(&named)),
        }
    }

    /// The same for a file that has a checksum, which it must still have.
    pub fn publish_verified(&mut self, saved: SavedFile, name: &str, task: &Task) -> Result<()> {
        let path = Some(self.partials.path(saved.partial)).filter(|path| access::exists(path));
        verify::saved_part(&path.unwrap_or_else(|| self.path.join(name)), 0..saved.bytes, saved.crc32, task)?;
        self.publish_recorded(saved.partial, name, saved.bytes)
    }

    fn publish_recorded_shard(&mut self, closed: &ClosedShard) -> Result<()> {
        let sizes = closed.shard.sidecars.iter().map(|it| it.bytes).chain([closed.bytes]);
        closed.files().zip(sizes).try_for_each(|((partial, name), bytes)| self.publish_recorded(partial, name, bytes))
    }

    pub fn publish_bytes(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let partial = self.partial_with(name, bytes)?;
        self.publish(partial, name.into())
    }

    pub fn finish(mut self, manifest: &Manifest) -> Result<()> {
        let json = serde_json::to_string_pretty(manifest).map_err(Failure::internal)? + "\n";
        // Write it first, so that a full disk fails the job before the earlier output is deleted.
        let manifest = self.partial_with(manifest::FILE, json.as_bytes())?;
        if !self.replaced.is_empty() {
            self.incomplete = true;
            for path in std::mem::take(&mut self.replaced)
                .iter()
                .map(|name| self.path.join(name))
                .filter(|path| access::exists(path))
            {
                disk::change(&path, || access::remove_file(&path))?;
            }
            // Those names will now belong to new files, which a resumed job must not delete.
            if self.resumable {
                self.journal(&[JournalEntry::Cleared {}])?;
            }
        }
        self.rename_waiting()?;
        disk::sync_folder(&self.path)?;
        self.publish(manifest, manifest::FILE.into())?;
        disk::sync_folder(&self.path)?;
        (self.incomplete, self.resumable) = (false, false);
        Ok(())
    }

    fn partial_with(&mut self, name: &str, bytes: &[u8]) -> Result<Partial> {
        let mut partial = self.partials.create()?;
        disk::change(&self.path.join(name), || partial.file.write_all(bytes))?;
        Ok(partial)
    }

    fn rename_waiting(&mut self) -> Result<()> {
        for (partial, name) in self.waiting.drain(..) {
            let path = self.path.join(name);
            self.incomplete = true;
            disk::change(&path, || access::rename(partial, &path))?;
        }
        Ok(())
    }
}

impl Drop for OutputFolder {
    fn drop(&mut self) {
        if self.resumable {
            return;
        }
        // The marker goes first: its journal must not outlive the files that it refers to.
        if !self.incomplete
            && disk::change(&self.path, || access::remove_file(self.path.join(UNFINISHED_MARKER))).is_err()
        {
            return;
        }
        self.partials.remove(|_| true);
        if self.created {
            // Succeeds only when the job left nothing.
            let _ = access::remove_dir(&self.path);
        }
    }
}
