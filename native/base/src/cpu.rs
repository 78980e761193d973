//! CPU hints for hot loops. They affect speed only, never results.

#![allow(unsafe_code)]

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

/// Allocates zeroed, page-aligned memory, on huge pages if available, so that random lookups in a table do not miss the
/// TLB.
pub fn table_memory(bytes: usize) -> MmapMut {
    let memory = MmapMut::map_anon(bytes).expect("out of memory");
    #[cfg(target_os = "linux")]
    let _ = memory.advise(memmap2::Advice::HugePage);
    memory
}
