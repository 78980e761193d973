//! From a training run's log to the text that it read: the loss and its spikes, a step's rows and how odd they are, and
//! the steps that read a document. The order itself is the loaders'.

pub mod log;
mod oddness;
mod reads;
mod rows;
mod spikes;
mod step;

pub use reads::{DocumentReads, reads_of};
pub use rows::{BatchRow, describe_rows};
pub use step::{Baseline, Batch, StepInfo};
