//! Hints to the processor and the kernel. Each changes speed and never a result, and does nothing where it is unknown.
#![allow(unsafe_code)]

use std::{fs::File, io, ops::Range};

use memmap2::MmapMut;

use super::Mapping;

/// Starts loading the cache line that holds `value`.
#[inline(always)]
#[allow(unused_variables)]
pub fn prefetch<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing and cannot fault, and every x86-64 processor has SSE.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(std::ptr::from_ref(value).cast());
    }
}

/// Runs `work` as compiled for AVX2 where the processor has it. That reaches only what is inlined into `work`.
/// Other processors run it as compiled for their baseline, which on Arm includes NEON.
#[inline(always)]
pub fn with_wide_vectors<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;

        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        if has!("avx2") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt") {
            // SAFETY: the processor has just said that it has each of these.
            return unsafe { with_avx2(work) };
        }
    }
    work()
}

/// Zeroed, page-aligned memory on huge pages if there are any: a table probed at random otherwise misses the TLB.
pub fn table_memory(bytes: usize) -> MmapMut {
    let memory = MmapMut::map_anon(bytes).expect("out of memory");
    #[cfg(target_os = "linux")]
    let _ = memory.advise(memmap2::Advice::HugePage);
    memory
}

/// What the kernel reads by itself around a page that is missed.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) enum ReadAhead {
    #[default]
    Usual,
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
        ReadAhead::Usual => advise(file, 0, 0, libc::POSIX_FADV_NORMAL),
        ReadAhead::Eager => advise(file, 0, 0, libc::POSIX_FADV_SEQUENTIAL),
        ReadAhead::Off => advise(file, 0, 0, libc::POSIX_FADV_RANDOM),
    };
}

pub fn no_read_ahead(file: &File) {
    set_read_ahead(file, ReadAhead::Off);
}

/// Starts reading a range into the page cache.
#[allow(unused_variables)]
pub(super) fn will_need(file: &File, mapping: Option<&Mapping>, range: Range<u64>) {
    #[cfg(target_os = "linux")]
    {
        // Linux silently cuts a request to the device's read-ahead size, which is this by default.
        const STEP: u64 = 128 << 10;
        for step in range.start / STEP..range.end.div_ceil(STEP) {
            let (start, end) = (range.start.max(step * STEP), range.end.min((step + 1) * STEP));
            let _ = advise(file, start, end - start, libc::POSIX_FADV_WILLNEED);
        }
    }
    #[cfg(all(unix, not(target_os = "linux")))]
    mapping.inspect(|mapping| mapping.will_need(range));
}

/// Drops a file from the page cache, but for the pages that another process has mapped.
#[allow(unused_variables)]
pub(super) fn evict(file: &File, mapping: Option<Mapping>) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        mapping.map_or(Ok(()), |mapping| mapping.let_go())?;
        // Pages that are not on the disk yet would stay. A file system that cannot sync has none.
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
