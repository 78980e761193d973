//! From a corpus to a folder of shards.

mod encode;
pub(crate) mod forecast;
pub(crate) mod job;
mod options;
mod plan;
mod preview;
mod records;
pub(crate) mod report;
mod unfinished;

pub use job::{BatchSizes, tokenize};
pub use options::TokenizeOptions;
pub(crate) use plan::TokenizePlan;
pub use preview::{Preview, preview};
pub use report::TokenizeReport;
pub use unfinished::{Unfinished, unfinished};
