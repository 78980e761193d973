//! CPU hints for hot loops. They affect speed only, never results.

#![allow(unsafe_code)]

use std::{
    marker::PhantomData,
    ops::{Deref, DerefMut},
};

use bytemuck::Pod;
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

/// Starts loading what lies a page after `item`, for a loop that reads a mapped file in order. The hardware's own
/// prefetching stops at the end of each page.
#[inline(always)]
#[allow(unused_variables)]
pub fn prefetch_ahead<T>(item: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: as in `prefetch`, which holds for any address.
    unsafe {
        let ahead = std::ptr::from_ref(item).wrapping_byte_add(4096);
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(ahead.cast());
    }
}

/// Runs `work` compiled for AVX2 if the CPU has it. Only code that is inlined into `work` gets AVX2. Other CPUs run the
/// baseline build, which on Arm includes NEON.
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
            // SAFETY: each of these features was detected just above.
            return unsafe { with_avx2(work) };
        }
    }
    work()
}

/// Zeroed, page-aligned memory for random lookups. It is on huge pages if available, so that they do not miss the TLB.
pub struct Table<T> {
    memory: MmapMut,
    bytes: usize,
    entry: PhantomData<T>,
}

impl<T: Pod> Table<T> {
    pub fn zeroed(entries: usize) -> Self {
        const HUGE_PAGE: usize = 2 << 20;
        // Linux aligns a mapping for huge pages only if its size is a multiple of theirs. A small table needs none.
        let bytes = entries * size_of::<T>();
        let mapped = if bytes >= HUGE_PAGE / 4 { bytes.next_multiple_of(HUGE_PAGE) } else { bytes };
        let memory = MmapMut::map_anon(mapped).expect("out of memory");
        #[cfg(target_os = "linux")]
        let _ = memory.advise(memmap2::Advice::HugePage);
        Self { memory, bytes, entry: PhantomData }
    }
}

impl<T: Pod> Deref for Table<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.memory[..self.bytes])
    }
}

impl<T: Pod> DerefMut for Table<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.memory[..self.bytes])
    }
}
