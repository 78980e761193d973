//! From a corpus to a folder of shards.

mod folder;
mod job;
pub mod manifest;
mod options;
mod preview;
mod writer;

pub use folder::{UNFINISHED_MARKER, is_sidecar};
pub use job::{TokenizeReport, tokenize};
pub use options::TokenizeOptions;
pub use preview::{Preview, preview};
