//! Everything that writes a set of shards. It knows of no check and no scan.
//!
//! A job feeds documents to a `pipeline`, which filters and shuffles them and lays them out as shards. `output` gives
//! the shards their names only once its journal records them, so any job can be resumed.

pub mod conventions;
pub mod convert;
pub mod derived;
mod output;
mod pipeline;
mod plan;
mod separator_notes;
pub mod tasks;
pub mod tokenize;

pub use conventions::OutputFormat;
pub use output::disk;
pub use pipeline::{DocumentStart, Filter, Permutation, ShardStyle};
