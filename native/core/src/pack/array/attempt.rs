//! One run's own folder. No run changes a file of another's, so two runs of the same work cannot harm each other.

use std::{
    hash::{BuildHasher, RandomState},
    io::{self, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use crate::{
    access,
    failure::{Failure, Result},
    pack::{
        UNFINISHED_MARKER, disk,
        folder::{is_partial, names_in},
        lock,
    },
};

const DISCARDED: &str = ".discarded";

/// Differs between processes and machines.
pub fn unique_name() -> String {
    format!("{:016x}", RandomState::new().hash_one((std::process::id(), SystemTime::now())))
}

pub fn write_synced(path: &Path, bytes: &[u8]) -> Result<()> {
    disk::change(path, || {
        access::create(path).and_then(|mut file| file.write_all(bytes).and_then(|()| file.sync_all()))
    })
}

/// Whether a job holds the folder, as far as the file system tells.
pub fn is_locked(folder: &Path) -> bool {
    lock::is_held(&folder.join(UNFINISHED_MARKER))
}

/// Renamed first, so that it cannot be published while it is being emptied.
pub fn discard(folder: &Path) -> Result<()> {
    let mut doomed = folder.as_os_str().to_owned();
    doomed.push(format!("{DISCARDED}-{}", unique_name()));
    disk::change(folder, || match access::rename(folder, &doomed) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        renamed => renamed,
    })?;
    // A run that still lives may hold files in it. What is left is hidden, and the merge tries again.
    let _ = disk::change(folder, || access::remove_dir_all(&doomed));
    Ok(())
}

/// Makes `folder` into `target`, unless another run has done so.
pub fn publish(folder: &Path, target: &Path) -> Result<()> {
    let parent = target.parent().unwrap_or(target);
    disk::sync_folder(folder)?;
    match disk::change(target, || access::rename(folder, target)) {
        Err(_) if names_in(target).next().is_some() => Ok(()),
        renamed => renamed.and_then(|()| disk::sync_folder(parent)),
    }
}

/// The runs of one piece of work that have not been published.
pub struct Attempts(pub PathBuf);

impl Attempts {
    pub fn list(&self) -> Vec<PathBuf> {
        names_in(&self.0).filter(|name| !name.contains(DISCARDED)).map(|name| self.0.join(name)).collect()
    }

    pub fn begin(&self) -> Result<PathBuf> {
        let folder = self.0.join(unique_name());
        disk::change(&folder, || access::create_dir_all(&folder)).map(|()| folder)
    }

    /// Once one is published, the others are of no use.
    pub fn clear(&self) {
        let _ = disk::change(&self.0, || access::remove_dir_all(&self.0));
    }
}

/// Gives `own` the state of an unfinished job, which may still be running. Finished shards never change, so they are
/// linked; files that can grow are copied. The journal is read first and written last, so it never runs ahead of them.
pub fn copy_job(earlier: &Path, own: &Path) -> Result<()> {
    let marker = earlier.join(UNFINISHED_MARKER);
    let journal = match access::read(&marker) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        read => read.map_err(|error| Failure::reading(&marker, &error))?,
    };
    for name in names_in(earlier).filter(|name| name != UNFINISHED_MARKER && !name.starts_with(".nfs")) {
        let (from, to) = (earlier.join(&name), own.join(&name));
        let taken = if is_partial(&name) { copy(&from, &to) } else { link(&from, &to) };
        // A job that runs renames its files. Resuming finds out whether one that went was needed.
        taken.or_else(|failure| if access::exists(&from) { Err(failure) } else { Ok(()) })?;
    }
    disk::sync_folder(own)?;
    write_synced(&own.join(UNFINISHED_MARKER), &journal)
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    disk::change(to, || {
        let mut copy = access::create(to)?;
        io::copy(&mut access::open(from)?, &mut copy).and_then(|_| copy.sync_all())
    })
}

/// For a file that will never change. Some file systems have no links.
pub fn link(from: &Path, to: &Path) -> Result<()> {
    disk::change(to, || access::hard_link(from, to)).or_else(|_| copy(from, to))
}
