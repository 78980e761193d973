//! The chunk, buffer and memory sizes for reading and writing archives.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

const KB: u64 = 1 << 10;
const MB: u64 = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Preset {
    Default,
    Fast,
    LowMemory,
}

/// A chunk passes through the buffer and is never held whole, so memory use does not depend on the chunk size.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ArchiveSettings {
    pub chunk_bytes: u64,
    pub progress_bytes: u64,
    pub buffer_bytes: usize,
    pub memory_bytes: u64,
    pub compress: bool,
}

impl Preset {
    pub fn settings(self) -> ArchiveSettings {
        let (chunk_bytes, progress_bytes, buffer, memory_bytes, compress) = match self {
            Self::Default => (64 * MB, MB, 8 * KB, 1024 * MB, false),
            Self::Fast => (128 * MB, 16 * MB, 64 * KB, 2048 * MB, false),
            Self::LowMemory => (MB, 512 * KB, 4 * KB, 128 * MB, true),
        };
        ArchiveSettings { chunk_bytes, progress_bytes, buffer_bytes: buffer as usize, memory_bytes, compress }
    }
}
