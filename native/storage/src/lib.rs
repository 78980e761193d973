//! Files as bytes: finding them, reading them, and querying the page cache. It must not know about formats.

pub mod access;
pub mod advice;
mod bus_error;
mod chunk_cache;
mod counters;
mod durability;
mod loader;
mod mapping;
mod out_of_memory;
mod prefetch;
mod reader;
pub mod residency;
mod settings;
mod source_file;
pub mod walk;

pub use bus_error::exit_on_bus_error;
pub use chunk_cache::{CacheLimits, CacheStats, CachedChunk, ChunkCache, ChunkKey};
pub use counters::LoaderStats;
pub use durability::sync;
pub use loader::Loader;
pub use mapping::Mapping;
pub use out_of_memory::ExitWhenOutOfMemory;
pub use prefetch::Direction;
pub use reader::{FileCursor, FileReader, ReadMode};
pub use settings::{LoaderSettings, Strategy};
pub use source_file::SourceFile;
