//! How much of a file is in the page cache, asked of the kernel without touching a page.
#![allow(unsafe_code)]

use serde::Serialize;
use ts_rs::TS;

use super::SourceFile;

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FilePages {
    pub file: String,
    pub page_size: Option<u64>,
    pub pages: Option<u64>,
    pub resident_pages: Option<u64>,
    pub unknown_because: Option<String>,
}

impl FilePages {
    pub fn unknown(file: String, reason: String) -> Self {
        Self { file, page_size: None, pages: None, resident_pages: None, unknown_because: Some(reason) }
    }
}

#[cfg(not(unix))]
pub fn measure(_source: &SourceFile, file: String) -> FilePages {
    FilePages::unknown(file, "This system does not say which pages of a file it holds.".into())
}

#[cfg(unix)]
pub fn measure(source: &SourceFile, file: String) -> FilePages {
    // SAFETY: `sysconf` takes no memory.
    let page_size = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
    let resident = resident_pages(source, page_size as usize);
    FilePages {
        file,
        page_size: Some(page_size),
        pages: Some(source.bytes.div_ceil(page_size)),
        resident_pages: resident.as_ref().ok().copied(),
        unknown_because: resident.err(),
    }
}

#[cfg(unix)]
fn resident_pages(source: &SourceFile, page_size: usize) -> Result<u64, String> {
    const PAGES_A_CALL: usize = 1 << 16;
    let mapping = source.map().map_err(|failure| failure.message)?;
    if !kernel_will_tell(source) {
        return Err("Linux shows a file's cached pages only to its owner and to those who may write it.".into());
    }
    let mut states = vec![0_u8; PAGES_A_CALL];
    let mut resident = 0;
    for part in mapping.chunks(PAGES_A_CALL * page_size) {
        // SAFETY: `part` is mapped and starts on a page, and `states` has a byte for each of its pages.
        if unsafe { libc::mincore(part.as_ptr() as *mut _, part.len(), states.as_mut_ptr().cast()) } != 0 {
            return Err(format!("The system refused to say: {}.", std::io::Error::last_os_error()));
        }
        resident += states[..part.len().div_ceil(page_size)].iter().filter(|&&state| state & 1 == 1).count() as u64;
    }
    Ok(resident)
}

/// To anyone else, Linux's `mincore` reports every page as resident (`can_do_mincore` in mm/mincore.c).
#[cfg(unix)]
fn kernel_will_tell(source: &SourceFile) -> bool {
    use std::os::unix::{ffi::OsStrExt, fs::MetadataExt};

    let Ok(path) = std::ffi::CString::new(source.path.as_os_str().as_bytes()) else { return false };
    // SAFETY: `path` is a terminated string that outlives the call.
    let (user, writable) =
        unsafe { (libc::geteuid(), libc::faccessat(libc::AT_FDCWD, path.as_ptr(), libc::W_OK, libc::AT_EACCESS) == 0) };
    !cfg!(target_os = "linux") || writable || source.path.metadata().is_ok_and(|metadata| metadata.uid() == user)
}
