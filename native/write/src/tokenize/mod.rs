//! From a corpus to a folder of shards.

mod encode;
pub(crate) mod forecast;
mod held_out;
pub(crate) mod job;
mod marks;
mod options;
mod plan;
mod preview;
mod records;
pub(crate) mod report;
mod sample;
mod unfinished;

pub use job::{BatchSizes, tokenize};
pub(crate) use marks::DocumentMarks;
pub use options::TokenizeOptions;
pub(crate) use plan::TokenizePlan;
pub use preview::{Preview, preview};
pub use report::{TokenizeReport, of_finished};
pub use unfinished::{Unfinished, unfinished};
