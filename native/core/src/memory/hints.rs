//! Hints to the processor and the kernel. Each changes speed and never a result, and does nothing where it is unknown.
#![allow(unsafe_code)]

use std::fs::File;

use memmap2::MmapMut;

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

/// Zeroed, page-aligned memory on huge pages if there are any: a table probed at random otherwise misses the TLB.
pub fn table_memory(bytes: usize) -> MmapMut {
    let memory = MmapMut::map_anon(bytes).expect("out of memory");
    #[cfg(target_os = "linux")]
    let _ = memory.advise(memmap2::Advice::HugePage);
    memory
}

#[allow(unused_variables)]
pub fn no_read_ahead(file: &File) {
    #[cfg(target_os = "linux")]
    // SAFETY: the descriptor is open for the length of the call, and no memory is passed.
    unsafe {
        libc::posix_fadvise(std::os::fd::AsRawFd::as_raw_fd(file), 0, 0, libc::POSIX_FADV_RANDOM);
    }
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
