//! Each run works in a private folder and changes no other run's files, so two runs of the same task cannot harm each
//! other.

use std::{
    hash::{BuildHasher, RandomState},
    io::{self, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use base::failure::{Failure, Result};
use manifest::UNFINISHED_MARKER;
use storage::access;

use crate::output::{disk, folder::names_in, is_partial, lock};

const DISCARDED: &str = ".discarded";

/// Differs between processes and machines.
pub fn unique_name() -> String {
    format!("{:016x}", RandomState::new().hash_one((std::process::id(), SystemTime::now())))
}

pub fn write_synced(path: &Path, bytes: &[u8]) -> Result<()> {
    disk::change(path, || {
        access::create(path).and_then(|mut file| file.write_all(bytes).and_then(|()| storage::sync(&file)))
    })
}

/// Whether a job holds the folder's lock. Always false on a file system without locks.
pub fn is_locked(folder: &Path) -> bool {
    lock::is_held(&folder.join(UNFINISHED_MARKER))
}

/// Deletes a folder. It is renamed first, so that it cannot be published while half empty.
pub fn discard(folder: &Path) -> Result<()> {
    let mut trash = folder.as_os_str().to_owned();
    trash.push(format!("{DISCARDED}-{}", unique_name()));
    disk::change(folder, || match access::rename(folder, &trash) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        renamed => renamed,
    })?;
    // A live run may still have files open in it. Leftovers are hidden, and the merge tries again.
    let _ = disk::change(folder, || access::remove_dir_all(&trash));
    Ok(())
}

/// Deletes what an interrupted [`discard`] of a folder's child has left.
pub fn empty_trash(parent: &Path, child: &str) {
    let prefix = format!("{child}{DISCARDED}");
    for name in names_in(parent).filter(|name| name.starts_with(&prefix)) {
        let _ = disk::change(parent, || access::remove_dir_all(parent.join(&name)));
    }
}

/// Renames `folder` to `target`, unless another run has already published there.
pub fn publish(folder: &Path, target: &Path) -> Result<()> {
    let parent = target.parent().unwrap_or(target);
    disk::sync_folder(folder)?;
    match disk::change(target, || access::rename(folder, target)) {
        Err(_) if names_in(target).next().is_some() => Ok(()),
        renamed => renamed.and_then(|()| disk::sync_folder(parent)),
    }
}

/// The folder that holds the unpublished runs of one task, or of the merge.
pub struct Attempts(pub PathBuf);

impl Attempts {
    pub fn list(&self) -> Vec<PathBuf> {
        names_in(&self.0).filter(|name| !name.contains(DISCARDED)).map(|name| self.0.join(name)).collect()
    }

    pub fn begin(&self) -> Result<PathBuf> {
        let folder = self.0.join(unique_name());
        disk::change(&folder, || access::create_dir_all(&folder)).map(|()| folder)
    }

    /// Deletes all the runs. Call it once one has been published.
    pub fn clear(&self) {
        let _ = disk::change(&self.0, || access::remove_dir_all(&self.0));
    }
}

/// Copies an unfinished job, which may still be running, to `own`. Finished shards never change, so they are
/// hard-linked; files that can grow are copied. The journal is read first and written last, so it never refers to data
/// that the copy lacks.
pub fn copy_job(earlier: &Path, own: &Path) -> Result<()> {
    let marker = earlier.join(UNFINISHED_MARKER);
    let journal = match access::read(&marker) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        read => read.map_err(|error| Failure::reading(&marker, &error))?,
    };
    for name in names_in(earlier).filter(|name| name != UNFINISHED_MARKER && !name.starts_with(".nfs")) {
        let (from, to) = (earlier.join(&name), own.join(&name));
        let taken = if is_partial(&name) { copy(&from, &to) } else { link(&from, &to) };
        // A running job renames its files, so one may vanish. Resuming detects whether it was needed.
        taken.or_else(|failure| if access::exists(&from) { Err(failure) } else { Ok(()) })?;
    }
    disk::sync_folder(own)?;
    write_synced(&own.join(UNFINISHED_MARKER), &journal)
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    disk::change(to, || {
        let mut copy = access::create(to)?;
        io::copy(&mut access::open(from)?, &mut copy).and_then(|_| storage::sync(&copy))
    })
}

/// Hard-links a file that will never change, or copies it if the file system has no links.
pub fn link(from: &Path, to: &Path) -> Result<()> {
    disk::change(to, || access::hard_link(from, to)).or_else(|_| copy(from, to))
}

/// Renames a file, unless an earlier run has.
pub fn move_once(from: PathBuf, to: PathBuf) -> Result<()> {
    disk::change(&to, || match access::rename(&from, &to) {
        Err(error) if error.kind() == io::ErrorKind::NotFound && access::exists(&to) => Ok(()),
        renamed => renamed,
    })
}
