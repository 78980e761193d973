//! Why a part of a container could not be read.

use std::panic::{AssertUnwindSafe, catch_unwind};

use base::{failure::Failure, text::Text};

pub type ParseResult<T> = Result<T, Fault>;

#[derive(Debug)]
pub enum Fault {
    /// The bytes end too early.
    Truncated,
    /// A clause that says what is wrong.
    Damaged(String),
    /// The file is valid but has no readable tokens. Holds the message and the hint.
    NoTokens(String, Text),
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

/// Converts a count or an offset that the format stores as signed.
pub fn unsigned(value: impl Into<i64>) -> ParseResult<u64> {
    u64::try_from(value.into()).map_err(|_| "a size or an offset is negative".into())
}

/// Runs a call into the Parquet or Arrow crate, which panic on some damaged files. The error is a clause for a message.
pub fn catch_panic<T, E: ToString>(read: impl FnOnce() -> Result<T, E>) -> Result<T, String> {
    let outcome = catch_unwind(AssertUnwindSafe(read)).map_err(|_| "its data is damaged")?;
    outcome.map_err(|error| {
        let text = error.to_string();
        let line = text.lines().next().unwrap_or_default();
        line.split_once(" error: ").map_or(line, |(_, cause)| cause).trim_end_matches('.').into()
    })
}
