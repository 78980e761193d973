//! What each trainer's data loader demands of its files, and the order in which it reads them. It knows of no scan, and
//! of no log.
//!
//! To add a loader, write a module in `trainers` that defines `LOADER`, and add a line to `trainers!` there.

mod blend;
mod demands;
mod files;
pub mod gpt;
mod order;
mod random;
mod run;
mod same_data;
mod sampler;
pub mod settings;
mod setup;
pub mod trainers;
mod windows;

pub use demands::{Candidate, Demands, Epoch, TokenDemand, Unmet};
pub use order::{Sizes, Slot};
pub use run::{Obstacle, Row, Run, RunInfo, RunOptions};
pub use sampler::Consumed;
pub use trainers::{Loader, LoaderInfo, Trainer};
