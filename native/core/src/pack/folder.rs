//! The output folder, and the order of writes that keeps it honest through a crash: a file is whole and synced
//! before it gets its name, the manifest comes last, and earlier output goes only when its replacement is ready.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
};

use super::manifest::{self, Manifest};
use crate::{
    dataset::Split,
    failure::{Failure, FailureCode, Result},
    wording::counted,
};

/// Present, and locked, from the start of a job until its manifest is written.
pub const UNFINISHED_MARKER: &str = "shardscope.unfinished";
/// No "train" or "val" in these names: some loaders take every such file for a shard.
const PARTIAL_PREFIX: &str = ".shardscope-partial-";

pub fn is_sidecar(name: &str) -> bool {
    [manifest::FILE, manifest::TOKENIZER_FILE, UNFINISHED_MARKER].contains(&name)
}

pub fn shard_name(name: &str, split: Split, number: usize) -> String {
    format!("{name}_{}_{number:06}.bin", split.word())
}

fn names_in(folder: &Path) -> impl Iterator<Item = String> {
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok())
}

/// The files that a job of this name would replace, the manifest first.
pub fn earlier_output(folder: &Path, name: &str) -> Vec<String> {
    let manifest = Manifest::read(folder).and_then(std::result::Result::ok);
    let listed: std::collections::HashSet<_> =
        manifest.into_iter().flat_map(|it| it.shards).map(|it| it.file).collect();
    let is_our_shard = |file: &str| {
        let rest = file.strip_prefix(name).and_then(|rest| rest.strip_suffix(".bin"));
        let number = rest.and_then(|rest| rest.strip_prefix("_train_").or(rest.strip_prefix("_val_")));
        number.is_some_and(|number| number.len() >= 6 && number.bytes().all(|digit| digit.is_ascii_digit()))
    };
    let mut files: Vec<_> = names_in(folder)
        .filter(|file| (is_sidecar(file) && file != UNFINISHED_MARKER) || listed.contains(file) || is_our_shard(file))
        .collect();
    files.sort_by_key(|file| file != manifest::FILE);
    files
}

pub struct Partial {
    pub path: PathBuf,
    pub file: File,
}

pub struct OutputFolder {
    pub path: PathBuf,
    _lock: File,
    created: bool,
    /// Whether the folder holds a part of a dataset, so that its marker has to stay if the job fails.
    incomplete: bool,
    replaced: Vec<String>,
    /// Whole files that wait, under their partial names, for the earlier output to go.
    waiting: Vec<(PathBuf, String)>,
    partials: usize,
}

impl OutputFolder {
    pub fn claim(path: &Path, name: &str, overwrite: bool) -> Result<Self> {
        let marker = path.join(UNFINISHED_MARKER);
        let (created, incomplete) = (!path.exists(), marker.exists());
        let lock = fs::create_dir_all(path)
            .and_then(|()| File::options().append(true).create(true).open(&marker))
            .map_err(|error| Failure::writing(path, &error))?;
        // Some cluster file systems have no locks, which is no reason to refuse the job.
        if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) || !marker.exists() {
            let hint = "Wait for it to end, or choose another folder.";
            return Err(Failure::at(FailureCode::OutputBusy, path, "another job is writing to this folder.", hint));
        }
        let replaced = earlier_output(path, name);
        let incomplete = incomplete && !replaced.is_empty() && !path.join(manifest::FILE).exists();
        let folder =
            Self { path: path.into(), _lock: lock, created, incomplete, replaced, waiting: vec![], partials: 0 };
        if !overwrite && !folder.replaced.is_empty() {
            let cause = format!("already holds {} of earlier output.", counted(folder.replaced.len() as u64, "file"));
            let hint = "Choose another folder, or pass --overwrite to replace that output.";
            return Err(Failure::at(FailureCode::OutputExists, path, cause, hint));
        }
        folder.remove_partials();
        folder.sync()?;
        Ok(folder)
    }

    pub fn create_partial(&mut self) -> Result<Partial> {
        self.partials += 1;
        let path = self.path.join(format!("{PARTIAL_PREFIX}{}", self.partials));
        let file = File::create_new(&path).map_err(|error| Failure::writing(&path, &error))?;
        Ok(Partial { path, file })
    }

    /// Gives a whole file its name: at once, unless there is earlier output to keep safe until the end.
    pub fn publish(&mut self, partial: Partial, name: String) -> Result<()> {
        partial.file.sync_all().map_err(|error| Failure::writing(&self.path.join(&name), &error))?;
        self.waiting.push((partial.path, name));
        drop(partial.file);
        if self.replaced.is_empty() { self.rename_waiting() } else { Ok(()) }
    }

    pub fn publish_bytes(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let partial = self.partial_with(name, bytes)?;
        self.publish(partial, name.into())
    }

    pub fn finish(mut self, manifest: &Manifest) -> Result<()> {
        let json = serde_json::to_string_pretty(manifest).map_err(Failure::internal)? + "\n";
        // Written first, so that a full disk is met while the earlier output is still there.
        let manifest = self.partial_with(manifest::FILE, json.as_bytes())?;
        for name in std::mem::take(&mut self.replaced) {
            self.incomplete = true;
            let path = self.path.join(name);
            fs::remove_file(&path).map_err(|error| Failure::writing(&path, &error))?;
        }
        self.rename_waiting()?;
        self.sync()?;
        self.publish(manifest, manifest::FILE.into())?;
        self.sync()?;
        self.incomplete = false;
        Ok(())
    }

    fn partial_with(&mut self, name: &str, bytes: &[u8]) -> Result<Partial> {
        let mut partial = self.create_partial()?;
        partial.file.write_all(bytes).map_err(|error| Failure::writing(&self.path.join(name), &error))?;
        Ok(partial)
    }

    fn rename_waiting(&mut self) -> Result<()> {
        for (partial, name) in self.waiting.drain(..) {
            let path = self.path.join(name);
            fs::rename(partial, &path).map_err(|error| Failure::writing(&path, &error))?;
            self.incomplete = true;
        }
        Ok(())
    }

    fn sync(&self) -> Result<()> {
        // Windows cannot open a folder as a file, and some file systems cannot sync one.
        match if cfg!(unix) { File::open(&self.path).and_then(|folder| folder.sync_all()) } else { Ok(()) } {
            Err(error) if !matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported) => {
                Err(Failure::writing(&self.path, &error))
            }
            _ => Ok(()),
        }
    }

    fn remove_partials(&self) {
        for name in names_in(&self.path).filter(|name| name.starts_with(PARTIAL_PREFIX)) {
            // What cannot be removed is hidden and harmless, and the next job tries again.
            let _ = fs::remove_file(self.path.join(name));
        }
    }
}

impl Drop for OutputFolder {
    fn drop(&mut self) {
        self.remove_partials();
        if !self.incomplete {
            let _ = fs::remove_file(self.path.join(UNFINISHED_MARKER));
        }
        if self.created {
            // Succeeds only when the job left nothing.
            let _ = fs::remove_dir(&self.path);
        }
    }
}
