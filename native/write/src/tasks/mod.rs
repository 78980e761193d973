//! A job as an array of tasks that share nothing but a folder, and the merge that makes one dataset of them.
//!
//! The folder may be on a network and have no locks, so nothing here relies on one. A run writes only in a folder of
//! its own, and publishes by renaming that folder, which fails if another run got there first.
//!
//! ```text
//! .shardscope-tasks/job/plan.json      the job, recorded by whichever task comes first
//! .shardscope-tasks/job/tokenizer-ID.json  its tokenizer, unless that is built in
//! .shardscope-tasks/ID/running/3/RUN/  a run of task 3: an ordinary output folder, with its journal
//! .shardscope-tasks/ID/done/3/         the run that finished
//! .shardscope-tasks/ID/done/merge/     what the merge made, and the renames that are left to do
//! .shardscope-tasks/ID/progress/3      how far task 3 is
//! ```

mod assembly;
pub(crate) mod attempt;
mod gather;
mod merge;
mod record;
mod run;
mod setup;
mod status;
mod tail;

pub(crate) use assembly::END_FILE;
pub use merge::merge;
pub use record::{ArrayOptions, has_tasks};
pub(crate) use record::{clear_for_one_job, read_json};
pub use run::{TaskOptions, TaskReport, tokenize_task};
pub use setup::recorded_tokenizer;
pub use status::{ArrayStatus, prepare, status};
