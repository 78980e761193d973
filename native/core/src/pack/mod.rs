//! From a corpus to a folder of shards.

pub mod array;
mod conversion;
pub mod disk;
mod encode;
mod folder;
mod forecast;
mod job;
mod journal;
mod ledger;
mod lock;
mod log;
pub mod manifest;
mod options;
pub mod output;
mod plan;
mod preview;
mod report;
mod shuffle;
pub mod sources;
mod writer;

pub use conversion::{Conversion, Converted};
pub use folder::{OutputFolder, RECORDS, UNFINISHED_MARKER, is_sidecar};
pub use job::{Grain, tokenize};
pub use journal::{Closed, Unfinished, other_job, unfinished, with_resume_hint};
pub use log::Log;
pub use options::{OnBadRecord, TokenizeOptions};
pub use output::OutputFormat;
pub use preview::{Preview, preview};
pub use report::TokenizeReport;
