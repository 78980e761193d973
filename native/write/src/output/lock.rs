//! Locks a folder's marker against a second job, while letting anyone read the journal in it. On an SMB share the
//! lock is mandatory all the same, and only its holder's own descriptor can read.

use std::{fs::File, io, path::Path};

use storage::access;

pub use system::{hold, is_held};

#[cfg(not(windows))]
mod system {
    use std::fs::TryLockError;

    use super::*;

    /// Opens or creates the marker. `None` if another job holds it.
    pub fn hold(marker: &Path) -> io::Result<Option<File>> {
        let file = access::open_with(marker, File::options().read(true).write(true).create(true).truncate(false))?;
        // Some cluster file systems have no locks, which is no reason to refuse the job.
        Ok((!matches!(file.try_lock(), Err(TryLockError::WouldBlock))).then_some(file))
    }

    pub fn is_held(marker: &Path) -> bool {
        access::open(marker).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

/// A Windows lock also blocks readers, including the job itself. So the marker is opened without write sharing instead.
#[cfg(windows)]
mod system {
    use std::os::windows::fs::OpenOptionsExt;

    use super::*;

    const FILE_SHARE_READ: u32 = 1;
    const FILE_SHARE_DELETE: u32 = 4;
    const ERROR_SHARING_VIOLATION: i32 = 32;

    fn open_without_other_writers(marker: &Path, options: &mut std::fs::OpenOptions) -> io::Result<Option<File>> {
        match access::open_with(marker, options.share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE)) {
            Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION) => Ok(None),
            opened => opened.map(Some),
        }
    }

    pub fn hold(marker: &Path) -> io::Result<Option<File>> {
        open_without_other_writers(marker, File::options().read(true).write(true).create(true).truncate(false))
    }

    pub fn is_held(marker: &Path) -> bool {
        matches!(open_without_other_writers(marker, File::options().read(true)), Ok(None))
    }
}
