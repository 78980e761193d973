//! From a corpus to a folder of shards.

pub(crate) mod append;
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

pub use append::append_options;
pub use forecast::{free_bytes, lost_text, many_unknown};
pub use job::{BatchSizes, tokenize};
pub use marks::{DocumentMarks, MarkChoice};
pub use options::TokenizeOptions;
pub(crate) use plan::TokenizePlan;
pub use preview::{Preview, preview};
pub use report::{TokenizeReport, of_finished};
pub use unfinished::{Unfinished, unfinished};
