//! Makes a file's contents survive a crash.
#![allow(unsafe_code)]

use std::{fs::File, io};

/// On macOS `sync_all` is `F_FULLFSYNC`, which SMB shares refuse. A plain `fsync` is then the most that can be had.
pub fn sync(file: &File) -> io::Result<()> {
    #[expect(clippy::disallowed_methods, reason = "this is the one call")]
    let outcome = file.sync_all();
    #[cfg(target_vendor = "apple")]
    if outcome
        .as_ref()
        .is_err_and(|error| matches!(error.raw_os_error(), Some(libc::ENOTSUP | libc::ENOTTY | libc::EINVAL)))
    {
        // SAFETY: the descriptor is open for the length of the call, and no memory is passed.
        let code = unsafe { libc::fsync(std::os::fd::AsRawFd::as_raw_fd(file)) };
        return if code == 0 { Ok(()) } else { Err(io::Error::last_os_error()) };
    }
    outcome
}
