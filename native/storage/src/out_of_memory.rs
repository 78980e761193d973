//! Rust aborts when an allocation fails, and no panic guard catches that. This allocator ends the process with exit
//! code 2 instead, and with a message in the same form as every other failure.
#![allow(unsafe_code)]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    io::{self, Write},
};

const MESSAGE: &[u8] = b"error[out-of-memory] The system has no more memory for Shardscope.\n  \
    Allow it more memory, use fewer threads, or split very long documents. A job that was running can be resumed.\n";

/// No real data needs this much at once. The Parquet crate asks for whatever a damaged page claims.
const MIN_ABSURD_BYTES: u64 = 1 << 40;
const ABSURD_MESSAGE: &[u8] = b"error[out-of-memory] An input claims to need over a terabyte of memory.\n  \
    The file that was being read is probably damaged. Fetch it again.\n";

/// The system's allocator, which exits instead of failing.
pub struct ExitWhenOutOfMemory;

#[inline]
fn checked(memory: *mut u8, bytes: usize) -> *mut u8 {
    if memory.is_null() { exit(bytes) } else { memory }
}

#[cold]
fn exit(bytes: usize) -> ! {
    // The lock is never released, so only one thread prints. Writing to standard error does not allocate.
    let mut stderr = io::stderr().lock();
    let _ = stderr.write_all(if bytes as u64 >= MIN_ABSURD_BYTES { ABSURD_MESSAGE } else { MESSAGE });
    // SAFETY: `_exit` has no preconditions. Unlike `exit`, it runs no handler that could allocate.
    unsafe { libc::_exit(2) }
}

// SAFETY: each call goes unchanged to the system's allocator, which has the same contract.
unsafe impl GlobalAlloc for ExitWhenOutOfMemory {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: see above.
        checked(unsafe { System.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: see above.
        checked(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: see above.
        checked(unsafe { System.realloc(memory, layout, size) }, size)
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: see above.
        unsafe { System.dealloc(memory, layout) }
    }
}
