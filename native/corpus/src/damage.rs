//! Failures for a Parquet or Arrow file that is damaged.

use base::failure::{Failure, FailureCode, Result};
use formats::container::fault::{self, Fault};

use crate::Input;

/// Runs a call into the Parquet or Arrow crate.
pub fn catch_damage<T, E: ToString>(input: &Input, read: impl FnOnce() -> std::result::Result<T, E>) -> Result<T> {
    fault::catch_panic(read).map_err(|cause| damaged(input, &cause))
}

fn damaged(input: &Input, cause: &str) -> Failure {
    let hint = "The file is probably cut short or damaged. Fetch it again.";
    let cause = format!("cannot be read as {:?}: {cause}.", input.format);
    Failure::at(FailureCode::Unreadable, &input.source.path, cause, hint)
}

/// `what` is the part of the file that has the fault.
pub fn failure_of(input: &Input, what: &str, fault: Fault) -> Failure {
    match fault {
        Fault::Failed(failure) => failure,
        Fault::Truncated => damaged(input, "its end is missing"),
        Fault::Damaged(why) => damaged(input, &format!("{what} is damaged: {why}")),
        Fault::NoTokens(cause, hint) => Failure::at(FailureCode::OverLimit, &input.source.path, cause, hint),
    }
}
