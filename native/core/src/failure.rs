//! Why a call could not finish. Damage in a dataset is not a failure but a [`crate::checks::Finding`].

use std::{io, path::Path};

use serde::Serialize;
use ts_rs::TS;

use crate::access::NotServed;

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum FailureCode {
    Cancelled,
    BadOption,
    NotFound,
    Unreadable,
    Unwritable,
    UnsupportedInput,
    EmptyInput,
    BadRecord,
    MissingField,
    BadTokenizer,
    UnknownSeparator,
    OutputExists,
    OutputBusy,
    CannotResume,
    Unfinished,
    Scheduler,
    OverLimit,
    FileChanged,
    CorruptFrame,
    DamagedInput,
    OutOfRange,
    NotOpen,
    NotServed,
    EngineStopped,
    Internal,
}

/// Why a call could not finish. `message` gives the cause and `hint` the next step.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Failure {
    pub code: FailureCode,
    pub message: String,
    pub hint: String,
}

impl Failure {
    pub fn new(code: FailureCode, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: hint.into() }
    }

    /// A failure about one file, which leads the message.
    pub fn at(code: FailureCode, path: &Path, cause: impl AsRef<str>, hint: impl Into<String>) -> Self {
        Self::new(code, format!("{}: {}", path.display(), cause.as_ref()), hint)
    }

    fn not_served(path: &Path, error: &io::Error) -> Option<Self> {
        let hint = "Choose something inside them, or start `shardscope serve` again with that folder too.";
        Some(Self::at(FailureCode::NotServed, path, format!("{}.", NotServed::behind(error)?), hint))
    }

    pub fn reading(path: &Path, error: &io::Error) -> Self {
        let (code, hint) = match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => {
                (FailureCode::NotFound, "Check the spelling of the path, and that its drive is mounted.")
            }
            io::ErrorKind::PermissionDenied => (FailureCode::Unreadable, "Ask its owner for read access."),
            _ => (FailureCode::Unreadable, "Check the file and the drive it is on, then try again."),
        };
        Self::not_served(path, error)
            .unwrap_or_else(|| Self::at(code, path, format!("cannot be read: {}.", cause_of(error)), hint))
    }

    pub fn writing(path: &Path, error: &io::Error) -> Self {
        let hint = match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                "Free some space, or choose an output folder on another drive."
            }
            _ => "Choose an output folder that you can write to.",
        };
        let cause = format!("cannot be written: {}.", cause_of(error));
        Self::not_served(path, error).unwrap_or_else(|| Self::at(FailureCode::Unwritable, path, cause, hint))
    }

    pub fn changed(path: &Path) -> Self {
        Self::at(
            FailureCode::FileChanged,
            path,
            "the file changed after it was opened.",
            "Wait until nothing is writing to it, then open it again.",
        )
    }

    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Self::new(
            FailureCode::Internal,
            format!("Shardscope met a fault of its own: {cause}."),
            "Your input files are unchanged. Please report this message.",
        )
    }
}

/// The system's words for an error, without its number.
fn cause_of(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or_default().to_lowercase()
}
