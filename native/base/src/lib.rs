//! What every layer shares: failures, tasks, threads and the data model. It must not know about files or formats.

#[cfg(target_endian = "big")]
compile_error!("shards are little-endian and are read in place");

pub mod bom;
pub mod cpu;
pub mod failure;
pub mod model;
pub mod parallel;
pub mod task;
pub mod text;
pub mod wording;
mod work_queue;

/// The most tokens, values or rows in one reply. A reply only has to fill a screen.
pub const MAX_REPLY_ITEMS: u64 = 1 << 16;
