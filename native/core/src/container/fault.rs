//! Why a part of a container could not be read.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::failure::Failure;

pub type Outcome<T> = Result<T, Fault>;

#[derive(Debug)]
pub enum Fault {
    /// The bytes end too early.
    Cut,
    /// A clause that says what is wrong.
    Damaged(String),
    /// A sound file without tokens that can be read: a sentence that says so, and the next step.
    NoTokens(String, &'static str),
    /// The file could not be read, which says nothing about its content.
    Failed(Failure),
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<String> for Fault {
    fn from(why: String) -> Self {
        Self::Damaged(why)
    }
}

impl From<&str> for Fault {
    fn from(why: &str) -> Self {
        Self::Damaged(why.into())
    }
}

/// A count or an offset that the format stores with a sign.
pub fn unsigned(value: impl Into<i64>) -> Outcome<u64> {
    u64::try_from(value.into()).map_err(|_| "a size or an offset is negative".into())
}

/// The Parquet and Arrow crates panic on some damaged files. The error is a clause.
pub fn guarded<T, E: ToString>(read: impl FnOnce() -> Result<T, E>) -> Result<T, String> {
    let outcome = catch_unwind(AssertUnwindSafe(read)).map_err(|_| "its data is damaged")?;
    outcome.map_err(|error| {
        let text = error.to_string();
        let line = text.lines().next().unwrap_or_default();
        line.split_once(" error: ").map_or(line, |(_, cause)| cause).trim_end_matches('.').into()
    })
}
