//! MDS, Parquet and Arrow shards, tested on files that the tests write.

#![allow(clippy::disallowed_methods)]

#[allow(dead_code)]
#[path = "../engine/cases.rs"]
mod cases;
mod damage;
mod files;
mod folders;
mod reading;

use std::sync::{RwLock, RwLockReadGuard};

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;
/// A test that measures the heap holds this alone.
static HEAP_USERS: RwLock<()> = RwLock::new(());

fn share_heap() -> RwLockReadGuard<'static, ()> {
    HEAP_USERS.read().unwrap_or_else(|poisoned| poisoned.into_inner())
}
