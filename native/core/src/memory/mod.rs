//! Files as memory, and what the system will tell about them. All of the crate's `unsafe` is in this folder.

mod bus_error;
mod chunks;
mod file;
pub mod hints;
mod ledger;
mod loader;
mod mapping;
mod peek;
mod prefetch;
pub mod residency;
mod settings;

pub use bus_error::exit_on_bus_error;
pub use chunks::{CacheLimits, CacheStats, CachedChunk, ChunkCache, ChunkKey};
pub use file::SourceFile;
pub use ledger::LoaderStats;
pub use loader::{Handle, Loader};
pub use mapping::Mapping;
pub use peek::Peek;
pub use prefetch::Direction;
pub use settings::{LoaderSettings, Strategy};
