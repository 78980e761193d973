//! A job's crash-safe output folder.

mod append_file;
pub mod disk;
pub mod folder;
mod job;
pub mod journal;
pub mod lock;
pub mod occupants;
mod old_journals;
mod partial;
pub mod verify;

pub use append_file::{AppendFile, Prefix, SavedFile};
pub use folder::OutputFolder;
pub use job::JobOutput;
pub use journal::{ClosedShard, Journal};
pub use partial::{Partials, is_partial};
