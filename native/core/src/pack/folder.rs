//! The output folder, and the order of writes that keeps it honest through a crash: a file is whole and synced
//! before it gets its name, the manifest comes last, and earlier output goes only when its replacement is ready.

use std::{
    fs::File,
    io::{self, Write},
    path::{Path, PathBuf},
};

use super::{
    Conversion, OutputFormat, array, disk,
    journal::{self, Closed, Entry, Journal},
    ledger, lock,
    manifest::{self, Manifest, WrittenShard},
    sources,
};
use crate::{
    access,
    failure::{Failure, FailureCode, Result},
    wording::counted,
};

/// Present, and locked, from the start of a job until its manifest is written. It holds the job's [`Journal`].
pub const UNFINISHED_MARKER: &str = "shardscope.unfinished";
/// No "train" or "val" in these names: some loaders take every such file for a shard.
const PARTIAL_PREFIX: &str = ".shardscope-partial-";

/// The sidecars that say where documents came from, and which were left out.
pub const RECORDS: [&str; 2] = [sources::FILE, ledger::FILE];

pub fn is_sidecar(name: &str) -> bool {
    [manifest::FILE, manifest::TOKENIZER_FILE, sources::FILE, ledger::FILE, UNFINISHED_MARKER].contains(&name)
}

pub(super) fn is_partial(name: &str) -> bool {
    name.starts_with(PARTIAL_PREFIX)
}

pub(super) fn busy(folder: &Path) -> Failure {
    let hint = "Wait for it to end, or choose another folder.";
    Failure::at(FailureCode::OutputBusy, folder, "another job is writing to this folder.", hint)
}

pub(super) fn names_in(folder: &Path) -> impl Iterator<Item = String> {
    access::list(folder).into_iter().flatten().filter_map(|path| Some(path.file_name()?.to_str()?.into()))
}

/// The files that a job of this name would replace, the manifest first.
pub fn earlier_output(folder: &Path, format: OutputFormat, name: &str) -> Vec<String> {
    replaced_by(folder, Journal::read(folder), &|file| format.is_file_of(name, file))
}

fn replaced_by(folder: &Path, journal: Result<Option<Journal>>, is_ours: &dyn Fn(&str) -> bool) -> Vec<String> {
    let manifest = Manifest::read(folder).and_then(std::result::Result::ok);
    let journaled = journal.ok().flatten().into_iter().flat_map(|journal| journal.closed).map(|closed| closed.shard);
    let converted = Conversion::read(folder).ok().flatten().into_iter().flat_map(|conversion| conversion.shards);
    let journaled = journaled.chain(converted.map(|converted| converted.closed.shard));
    let shards: Vec<_> = manifest.into_iter().flat_map(|it| it.shards).chain(journaled).collect();
    let listed: std::collections::HashSet<_> = shards.iter().flat_map(WrittenShard::files).collect();
    let mut files: Vec<_> = names_in(folder)
        .filter(|file| (is_sidecar(file) && file != UNFINISHED_MARKER) || listed.contains(file) || is_ours(file))
        .collect();
    files.sort_by_key(|file| file != manifest::FILE);
    files
}

pub struct Partial {
    pub path: PathBuf,
    pub file: File,
    pub number: usize,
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
    pub(super) replaced: Vec<String>,
    /// Whole files that wait, under their partial names, for the earlier output to go.
    waiting: Vec<(PathBuf, String)>,
    pub(super) partials: usize,
}

impl OutputFolder {
    /// Keeps other jobs out, and changes nothing that is there.
    pub fn lock(path: &Path) -> Result<Self> {
        let marker_path = path.join(UNFINISHED_MARKER);
        let (created, incomplete) =
            (!access::exists(path), access::exists(&marker_path) && !access::exists(path.join(manifest::FILE)));
        let marker = disk::change(path, || access::create_dir_all(path).and_then(|()| lock::hold(&marker_path)))?;
        let marker = marker.filter(|_| access::exists(&marker_path)).ok_or_else(|| busy(path))?;
        let journal = Journal::read(path);
        Ok(Self {
            path: path.into(),
            marker,
            created,
            incomplete,
            resumable: !matches!(journal, Ok(None)) || !matches!(Conversion::read(path), Ok(None)),
            journal,
            replaced: vec![],
            waiting: vec![],
            partials: 0,
        })
    }

    pub(super) fn take_journal(&mut self) -> Result<Option<Journal>> {
        std::mem::replace(&mut self.journal, Ok(None))
    }

    /// For a merge, which moves its files in by itself. The marker stays unless the folder is whole.
    pub(super) fn declare_whole(&mut self, is_whole: bool) {
        (self.incomplete, self.resumable) = (!is_whole, self.resumable && !is_whole);
    }

    /// `is_ours` tells the names that the job may write.
    pub fn start_afresh(&mut self, is_ours: &dyn Fn(&str) -> bool, overwrite: bool) -> Result<()> {
        array::clear_for_one_job(&self.path, overwrite)?;
        let journal = self.take_journal();
        self.replaced = replaced_by(&self.path, journal, is_ours);
        self.incomplete &= !self.replaced.is_empty();
        if !overwrite && self.resumable {
            let hint = "Pass --resume to finish that job, or --overwrite to start again.";
            return Err(Failure::at(FailureCode::OutputExists, &self.path, "holds an unfinished job.", hint));
        }
        if !overwrite && !self.replaced.is_empty() {
            let cause = format!("already holds {} of earlier output.", counted(self.replaced.len() as u64, "file"));
            let hint = "Choose another folder, or pass --overwrite to replace that output.";
            return Err(Failure::at(FailureCode::OutputExists, &self.path, cause, hint));
        }
        self.cut_journal(0)?;
        self.resumable = false;
        self.remove_partials(|_| true);
        Ok(())
    }

    /// Takes up where the journal's last checkpoint left off.
    pub(super) fn resume(&mut self, journal: &Journal) -> Result<()> {
        let replaced = if journal.cleared { vec![] } else { journal.header.replaces.clone() };
        let partials = journal.checkpoint.partials;
        self.take_up(journal.bytes, replaced, partials, |number| number > partials)
    }

    pub(super) fn take_up(
        &mut self,
        journal_bytes: u64,
        replaced: Vec<String>,
        partials: usize,
        is_stale: impl Fn(usize) -> bool,
    ) -> Result<()> {
        self.cut_journal(journal_bytes)?;
        (self.replaced, self.partials) = (replaced, partials);
        self.remove_partials(is_stale);
        Ok(())
    }

    /// Gives up a job that could never finish, so that its partial files go.
    pub fn abandon(&mut self) {
        self.resumable &= self.cut_journal(0).is_err();
    }

    fn cut_journal(&mut self, length: u64) -> Result<()> {
        let cut = |marker: &mut File| {
            if marker.metadata()?.len() > length {
                marker.set_len(length).and_then(|()| marker.sync_all())?;
            }
            io::Seek::seek(marker, io::SeekFrom::Start(length)).map(drop)
        };
        disk::change(&self.path, || cut(&mut self.marker))
    }

    /// Makes the entries durable, after the names of the partial files that they refer to.
    pub(super) fn journal(&mut self, entries: &[Entry]) -> Result<()> {
        let line = |entry| serde_json::to_string(entry).map(|line| line + "\n").map_err(Failure::internal);
        let lines = entries.iter().map(line).collect::<Result<String>>()?;
        disk::sync_folder(&self.path)?;
        disk::change(&self.path, || self.marker.write_all(lines.as_bytes()))?;
        self.resumable = true;
        disk::change(&self.path, || self.marker.sync_all())
    }

    pub(super) fn partial_path(&self, number: usize) -> PathBuf {
        self.path.join(format!("{PARTIAL_PREFIX}{number}"))
    }

    pub fn create_partial(&mut self) -> Result<Partial> {
        self.partials += 1;
        let path = self.partial_path(self.partials);
        Ok(Partial { file: disk::change(&self.path, || access::create(&path))?, path, number: self.partials })
    }

    /// Gives a whole file its name: at once, unless there is earlier output to keep safe until the end.
    pub fn publish(&mut self, Partial { path, file, .. }: Partial, name: String) -> Result<()> {
        disk::change(&self.path.join(&name), || file.sync_all())?;
        drop(file);
        self.publish_synced(path, name)
    }

    pub(super) fn publish_synced(&mut self, partial: PathBuf, name: String) -> Result<()> {
        self.waiting.push((partial, name));
        if self.replaced.is_empty() { self.rename_waiting() } else { Ok(()) }
    }

    /// Sidecars go first, so that a loader that finds the tokens finds all.
    pub fn publish_closed(&mut self, closed: &Closed) -> Result<()> {
        closed.files().try_for_each(|(partial, name)| self.publish_synced(self.partial_path(partial), name.clone()))
    }

    /// Names a file that a checkpoint recorded as whole, unless an earlier run got that far.
    pub fn take_over(&mut self, partial: usize, name: &str, bytes: u64) -> Result<()> {
        let (partial, named) = (self.partial_path(partial), self.path.join(name));
        let is_whole = |path: &Path| access::metadata(path).is_ok_and(|metadata| metadata.len() == bytes);
        match is_whole(&partial) {
            true => self.publish_synced(partial, name.into()),
            false if self.replaced.is_empty() && is_whole(&named) => Ok(()),
            false => Err(journal::lost(&named)),
        }
    }

    pub(super) fn take_over_closed(&mut self, closed: &Closed, token_bytes: u64) -> Result<()> {
        let sizes = closed.shard.sidecars.iter().map(|it| it.bytes).chain([token_bytes]);
        closed.files().zip(sizes).try_for_each(|((partial, name), bytes)| self.take_over(partial, name, bytes))
    }

    pub fn publish_bytes(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let partial = self.partial_with(name, bytes)?;
        self.publish(partial, name.into())
    }

    pub fn finish(mut self, manifest: &Manifest) -> Result<()> {
        let json = serde_json::to_string_pretty(manifest).map_err(Failure::internal)? + "\n";
        // Written first, so that a full disk is met while the earlier output is still there.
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
            // From here on, those names are the new files'.
            if self.resumable {
                self.journal(&[Entry::Cleared])?;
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
        let mut partial = self.create_partial()?;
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

    /// What cannot be removed is hidden and harmless, and the next job tries again.
    fn remove_partials(&self, is_stale: impl Fn(usize) -> bool) {
        let numbers = names_in(&self.path).filter_map(|name| name.strip_prefix(PARTIAL_PREFIX)?.parse().ok());
        for path in numbers.filter(|&number| is_stale(number)).map(|number| self.partial_path(number)) {
            let _ = disk::change(&path, || access::remove_file(&path));
        }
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
        self.remove_partials(|_| true);
        if self.created {
            // Succeeds only when the job left nothing.
            let _ = access::remove_dir(&self.path);
        }
    }
}
