//! Why a call could not finish. Damage in a dataset is not a failure but a [`crate::model::Finding`].

use std::{any::Any, error, fmt, io, path::Path};

use serde::Serialize;
use ts_rs::TS;

use crate::text::{Command, Opt, Text, text};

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
    UnknownOrder,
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
    OutOfMemory,
    EngineStopped,
    Internal,
}

/// Why a call could not finish. `message` gives the cause and `hint` the next step.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Failure {
    pub code: FailureCode,
    pub message: Text,
    pub hint: Text,
    /// The options that the hint mentions, so that a form can bring them into view.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<Opt>>", optional)]
    options: Vec<Opt>,
}

impl Failure {
    pub fn new(code: FailureCode, message: impl Into<Text>, hint: impl Into<Text>) -> Self {
        let hint = hint.into();
        Self { code, message: message.into(), options: hint.options(), hint }
    }

    /// A failure about one file. The message starts with its path.
    pub fn at(code: FailureCode, path: &Path, cause: impl Into<Text>, hint: impl Into<Text>) -> Self {
        Self::new(code, text!("{}: {}", path.display().to_string(), cause.into()), hint)
    }

    pub fn with_hint(self, hint: impl Into<Text>) -> Self {
        Self::new(self.code, self.message, hint)
    }

    /// The message of a failure [`at`](Self::at) this path, without the path.
    pub fn cause_at(&self, path: &Path) -> Text {
        self.message.clone().without_prefix(&format!("{}: ", path.display()))
    }

    fn not_served(path: &Path, error: &io::Error) -> Option<Self> {
        let hint =
            text!("Choose a path inside a served folder, or start {} again with this folder too.", Command::Serve);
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

    /// The system refuses a thread when it has no memory for the stack, or the user is at the limit on processes.
    pub fn no_thread(error: &io::Error) -> Self {
        let message = format!("The system has no room for another thread: {}.", cause_of(error));
        Self::new(FailureCode::OutOfMemory, message, text!("Allow more memory, or lower {}.", Opt::Threads))
    }

    /// Converts a panic payload from `catch_unwind`, keeping its message.
    pub fn from_panic(panic: &(dyn Any + Send)) -> Self {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Self::internal(message.unwrap_or("a panic with no message"))
    }

    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Self::new(
            FailureCode::Internal,
            format!("Shardscope has a bug: {cause}."),
            "Your input files are unchanged. Please report this message.",
        )
    }
}

/// The OS error message, without its error number.
fn cause_of(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or_default().to_lowercase()
}

/// The payload of the `io::Error` for a path outside the served folders.
#[derive(Debug)]
pub struct NotServed {
    pub by_link: bool,
}

impl NotServed {
    pub fn behind(error: &io::Error) -> Option<&Self> {
        error.get_ref()?.downcast_ref()
    }

    /// A path outside is reported as not found, like an absent sidecar. A link that points outside is permission
    /// denied.
    pub fn error(self) -> io::Error {
        io::Error::new(if self.by_link { io::ErrorKind::PermissionDenied } else { io::ErrorKind::NotFound }, self)
    }
}

impl fmt::Display for NotServed {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let how = if self.by_link { "a link leads" } else { "it is" };
        write!(formatter, "{how} outside the served folders")
    }
}

impl error::Error for NotServed {}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.message.fmt(formatter)
    }
}

/// Lets a `Failure` travel through a decompressor inside an `io::Error`, so that it is not mistaken for corrupt data.
impl error::Error for Failure {}
