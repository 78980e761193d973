//! How a dataset's files are read. No setting changes a result.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::failure::{Failure, FailureCode, Result};

use crate::{CacheLimits, residency};

const PAGE_BYTES: std::ops::RangeInclusive<u64> = 512..=1 << 26;
const WINDOW_BYTES: std::ops::RangeInclusive<u64> = 1..=1 << 30;
const MAX_HOT_PAGES: usize = 1 << 16;
const MAX_CHUNKS: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    /// The kernel's own read-ahead, and nothing more.
    None,
    Sequential,
    Random,
    Adaptive,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct LoaderSettings {
    /// Whether to map files. If false, positioned reads go through the chunk cache.
    pub mmap: bool,
    pub prefetch: Strategy,
    /// The unit of the page counters.
    pub page_bytes: u64,
    /// How far `sequential` reads ahead.
    pub window_bytes: u64,
    /// The limit on how far `adaptive` reads ahead.
    pub max_window_bytes: u64,
    /// How many pages `random` keeps warm.
    pub hot_pages: usize,
    pub chunk_elements: u64,
    pub max_chunks: usize,
    pub ttl_seconds: f64,
    pub cache_bytes: u64,
}

impl Default for LoaderSettings {
    fn default() -> Self {
        Self {
            mmap: true,
            prefetch: Strategy::Adaptive,
            page_bytes: residency::page_size(),
            window_bytes: 4 << 20,
            max_window_bytes: 16 << 20,
            hot_pages: 1024,
            chunk_elements: 1 << 20,
            max_chunks: 16,
            ttl_seconds: 300.0,
            cache_bytes: 1 << 30,
        }
    }
}

impl LoaderSettings {
    pub(super) fn check(&self) -> Result<()> {
        let (what, range) = if !PAGE_BYTES.contains(&self.page_bytes) || !self.page_bytes.is_power_of_two() {
            ("page size", "a power of two from 512 bytes to 64 MiB")
        } else if !WINDOW_BYTES.contains(&self.window_bytes) || !WINDOW_BYTES.contains(&self.max_window_bytes) {
            ("prefetch window", "a size from 1 byte to 1 GiB")
        } else if self.hot_pages > MAX_HOT_PAGES {
            ("number of pages to keep warm", "a number up to 65,536")
        } else if self.chunk_elements == 0 {
            ("chunk size", "1 element or more")
        } else if !(1..=MAX_CHUNKS).contains(&self.max_chunks) {
            ("number of chunks", "a number from 1 to 4,096")
        } else if !(0.001..=1e9).contains(&self.ttl_seconds) {
            ("time to live", "from a millisecond to a billion seconds")
        } else if self.cache_bytes < 8 {
            ("memory limit of the chunk cache", "8 bytes or more")
        } else {
            return Ok(());
        };
        Err(Failure::new(FailureCode::BadOption, format!("The {what} is out of range."), format!("Give {range}.")))
    }

    pub(super) fn cache_limits(&self) -> CacheLimits {
        CacheLimits {
            chunks: self.max_chunks,
            bytes: self.cache_bytes,
            idle: Duration::from_secs_f64(self.ttl_seconds),
        }
    }
}
