//! Asks the kernel which parts of a file are in the page cache, without touching any page.
#![allow(unsafe_code)]

use std::{fs::File, ops::Range};

use serde::Serialize;
use ts_rs::TS;

use crate::{Mapping, ReadMode, SourceFile};

/// The sorted byte ranges that are not resident, or why that is unknown.
type AbsentRanges = Result<Vec<Range<u64>>, &'static str>;

const PAGES_PER_CALL: u64 = 1 << 16;
#[cfg(not(unix))]
const UNSUPPORTED: &str = "This system does not report which pages of a file are cached.";
const NEEDS_MAPPING: &str = "Counting the cached pages of an unmapped file needs Linux 6.5 or later.";

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FilePages {
    pub file: String,
    pub page_size: Option<u64>,
    pub pages: Option<u64>,
    pub resident_pages: Option<u64>,
    pub unknown_because: Option<String>,
    /// If requested, the file is divided into equal parts, and this is the resident fraction of each.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub heat: Option<Vec<f32>>,
}

impl FilePages {
    pub fn unknown(file: String, reason: String) -> Self {
        Self { file, page_size: None, pages: None, resident_pages: None, unknown_because: Some(reason), heat: None }
    }
}

pub fn page_size() -> u64 {
    #[cfg(unix)]
    // SAFETY: `sysconf` takes no memory.
    return unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
    #[cfg(not(unix))]
    4096
}

/// `parts` is the maximum length of `heat`.
pub fn measure(source: &SourceFile, file: String, parts: Option<u64>) -> FilePages {
    let pages = source.bytes.div_ceil(page_size());
    let count = parts.unwrap_or(1).max(1).min(pages);
    let parts_of_file = || (0..count).map(|part| pages * part / count..pages * (part + 1) / count);
    let resident = source.reader(ReadMode::Mapped).map_err(|failure| failure.message.to_string()).and_then(|reader| {
        check_permission(source)?;
        let mapping =
            reader.mapping.ok_or("The file system refuses to map the file, so its pages cannot be counted.")?;
        Ok(parts_of_file().map(|part| resident_in(&mapping, part)).collect::<Result<Vec<_>, _>>()?)
    });
    let share = |(part, &cached): (Range<u64>, &u64)| cached as f32 / (part.end - part.start) as f32;
    FilePages {
        file,
        page_size: Some(page_size()),
        pages: Some(pages),
        resident_pages: resident.as_ref().ok().map(|cached| cached.iter().sum()),
        heat: parts.and(resident.as_ref().ok()).map(|cached| parts_of_file().zip(cached).map(share).collect()),
        unknown_because: resident.err(),
    }
}

fn resident_in(mapping: &Mapping, pages: Range<u64>) -> Result<u64, &'static str> {
    let mut resident = 0;
    visit_states(mapping, pages, |_, states| resident += states.iter().map(|state| u64::from(state & 1)).sum::<u64>())?;
    Ok(resident)
}

fn add_run(runs: &mut Vec<Range<u64>>, pages: Range<u64>, within: &Range<u64>, page_size: u64) {
    let run = (pages.start * page_size).max(within.start)..(pages.end * page_size).min(within.end);
    match runs.last_mut().filter(|last| last.end == run.start) {
        Some(last) => last.end = run.end,
        None => runs.push(run),
    }
}

pub(super) fn absent(mapping: &Mapping, range: Range<u64>) -> AbsentRanges {
    let (mut runs, size) = (Vec::new(), page_size());
    visit_states(mapping, range.start / size..range.end.div_ceil(size), |first, states| {
        for (page, _) in (first..).zip(states).filter(|(_, state)| *state & 1 == 0) {
            add_run(&mut runs, page..page + 1, &range, size);
        }
    })?;
    Ok(runs)
}

/// `cachestat` returns only a count, so bisect a partly resident range until each part is all resident or all absent.
pub(super) fn absent_unmapped(file: &File, range: Range<u64>) -> AbsentRanges {
    let (mut runs, size) = (Vec::new(), page_size());
    let mut pending = Vec::from_iter(Some(range.start / size..range.end.div_ceil(size)));
    while let Some(pages) = pending.pop() {
        let count = pages.end - pages.start;
        match cached_pages(file, pages.start * size, count * size).ok_or(NEEDS_MAPPING)? {
            0 => add_run(&mut runs, pages, &range, size),
            cached if cached >= count => {}
            _ => pending.extend([pages.start + count / 2..pages.end, pages.start..pages.start + count / 2]),
        }
    }
    Ok(runs)
}

#[cfg(target_os = "linux")]
fn cached_pages(file: &File, offset: u64, length: u64) -> Option<u64> {
    const CACHESTAT: libc::c_long = 451;
    let (range, mut counts) = ([offset, length], [0_u64; 5]);
    let descriptor = std::os::fd::AsRawFd::as_raw_fd(file);
    // SAFETY: the arrays have the layout of `cachestat_range` and `cachestat`, and outlive the call.
    (unsafe { libc::syscall(CACHESTAT, descriptor, range.as_ptr(), counts.as_mut_ptr(), 0) } == 0).then_some(counts[0])
}

#[cfg(not(target_os = "linux"))]
fn cached_pages(_: &File, _: u64, _: u64) -> Option<u64> {
    None
}

/// Calls `visit` with a page number and one byte per page from there on. A byte's lowest bit is set if the page is
/// resident.
#[cfg(unix)]
fn visit_states(mapping: &Mapping, pages: Range<u64>, mut visit: impl FnMut(u64, &[u8])) -> Result<(), &'static str> {
    let size = page_size() as usize;
    let bytes = &mapping[pages.start as usize * size..mapping.len().min(pages.end as usize * size)];
    let mut states = vec![0_u8; (pages.end - pages.start).min(PAGES_PER_CALL) as usize];
    for (part, first) in bytes.chunks(PAGES_PER_CALL as usize * size).zip(pages.step_by(PAGES_PER_CALL as usize)) {
        // SAFETY: `part` is mapped and starts on a page, and `states` has a byte for each of its pages.
        if unsafe { libc::mincore(part.as_ptr() as *mut _, part.len(), states.as_mut_ptr().cast()) } != 0 {
            return Err("The system refused to report which pages are cached.");
        }
        visit(first, &states[..part.len().div_ceil(size)]);
    }
    Ok(())
}

#[cfg(not(unix))]
fn visit_states(_: &Mapping, _: Range<u64>, _: impl FnMut(u64, &[u8])) -> Result<(), &'static str> {
    let _ = PAGES_PER_CALL;
    Err(UNSUPPORTED)
}

/// Fails unless we own the file or may write it. For other users, Linux's `mincore` reports every page as resident
/// (`can_do_mincore` in mm/mincore.c).
#[cfg(unix)]
pub(super) fn check_permission(source: &SourceFile) -> Result<(), &'static str> {
    use std::os::unix::{ffi::OsStrExt, fs::MetadataExt};

    let writable = std::ffi::CString::new(source.path.as_os_str().as_bytes()).is_ok_and(|path| {
        // SAFETY: `path` is a terminated string that outlives the call.
        unsafe { libc::faccessat(libc::AT_FDCWD, path.as_ptr(), libc::W_OK, libc::AT_EACCESS) == 0 }
    });
    // SAFETY: `geteuid` takes no memory.
    let owned =
        || crate::access::metadata(&source.path).is_ok_and(|metadata| metadata.uid() == unsafe { libc::geteuid() });
    if !cfg!(target_os = "linux") || writable || owned() {
        return Ok(());
    }
    Err("Linux shows a file's cached pages only to its owner and to those who may write it.")
}

#[cfg(not(unix))]
pub(super) fn check_permission(_: &SourceFile) -> Result<(), &'static str> {
    Err(UNSUPPORTED)
}

/// Page faults of the whole process since it started.
#[derive(Debug, Clone, Copy, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Faults {
    /// Faults that waited for storage.
    pub major: u64,
    pub minor: u64,
    /// Bytes read from block devices, including read-ahead. Linux only.
    pub storage_bytes: Option<u64>,
}

impl Faults {
    #[cfg(unix)]
    pub fn now() -> Option<Self> {
        // SAFETY: all zeros is a valid `rusage`, and the call writes only to it.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            (libc::getrusage(libc::RUSAGE_SELF, &mut usage) == 0).then_some(usage)?
        };
        let storage_bytes = cfg!(target_os = "linux").then_some(usage.ru_inblock as u64 * 512);
        Some(Self { major: usage.ru_majflt as u64, minor: usage.ru_minflt as u64, storage_bytes })
    }

    #[cfg(not(unix))]
    pub fn now() -> Option<Self> {
        None
    }

    pub fn since(self, earlier: Self) -> Self {
        let storage_bytes = self.storage_bytes.zip(earlier.storage_bytes).map(|(now, then)| now - then);
        Self { major: self.major - earlier.major, minor: self.minor - earlier.minor, storage_bytes }
    }
}
