//! Hints to the kernel about a file. They affect speed only, and do nothing on systems that lack them.
#![allow(unsafe_code)]

use std::{fs::File, io, ops::Range};

use crate::Mapping;

/// How much the kernel reads ahead on a page miss.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) enum ReadAhead {
    #[default]
    Normal,
    Eager,
    Off,
}

#[cfg(target_os = "linux")]
fn advise(file: &File, offset: u64, length: u64, advice: libc::c_int) -> io::Result<()> {
    // SAFETY: the descriptor is open for the length of the call, and no memory is passed.
    match unsafe { libc::posix_fadvise(std::os::fd::AsRawFd::as_raw_fd(file), offset as _, length as _, advice) } {
        0 => Ok(()),
        error => Err(io::Error::from_raw_os_error(error)),
    }
}

#[allow(unused_variables)]
pub(super) fn set_read_ahead(file: &File, read_ahead: ReadAhead) {
    #[cfg(target_os = "linux")]
    let _ = match read_ahead {
        ReadAhead::Normal => advise(file, 0, 0, libc::POSIX_FADV_NORMAL),
        ReadAhead::Eager => advise(file, 0, 0, libc::POSIX_FADV_SEQUENTIAL),
        ReadAhead::Off => advise(file, 0, 0, libc::POSIX_FADV_RANDOM),
    };
}

/// Starts reading a range into the page cache.
#[allow(unused_variables)]
pub(super) fn will_need(file: &File, mapping: Option<&Mapping>, range: Range<u64>) {
    #[cfg(target_os = "linux")]
    {
        // Linux silently caps a request at the device's read-ahead size. This is its default.
        const STEP: u64 = 128 << 10;
        for step in range.start / STEP..range.end.div_ceil(STEP) {
            let (start, end) = (range.start.max(step * STEP), range.end.min((step + 1) * STEP));
            let _ = advise(file, start, end - start, libc::POSIX_FADV_WILLNEED);
        }
    }
    #[cfg(all(unix, not(target_os = "linux")))]
    mapping.inspect(|mapping| mapping.will_need(range));
}

/// Drops a file from the page cache, except for pages that another process has mapped.
#[allow(unused_variables)]
pub(super) fn evict(file: &File, mapping: Option<Mapping>) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        mapping.map_or(Ok(()), |mapping| mapping.release_pages())?;
        // Dirty pages cannot be evicted, so flush them first. A file system that cannot sync has none.
        let _ = file.sync_data();
        advise(file, 0, 0, libc::POSIX_FADV_DONTNEED)
    }
    #[cfg(not(target_os = "linux"))]
    Err(io::ErrorKind::Unsupported.into())
}

/// Starts writing a range to the disk, so that the sync at the end of the file has little left to wait for.
#[allow(unused_variables)]
pub fn start_writeback(file: &File, offset: u64, length: u64) {
    #[cfg(target_os = "linux")]
    // SAFETY: the descriptor is open for the length of the call, and no memory is passed.
    unsafe {
        let descriptor = std::os::fd::AsRawFd::as_raw_fd(file);
        libc::sync_file_range(descriptor, offset as _, length as _, libc::SYNC_FILE_RANGE_WRITE);
    }
}
