//! Every check, in the order that reports list them. People script against the codes: never rename one.

use serde::Serialize;

use super::Severity;

macro_rules! checks {
    ($($code:ident, $severity:ident, $title:literal;)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum Code {
            $($code),+
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$code),+];

            pub fn severity(self) -> Severity {
                match self {
                    $(Self::$code => Severity::$severity),+
                }
            }

            /// What holds when the check passes.
            pub fn title(self) -> &'static str {
                match self {
                    $(Self::$code => $title),+
                }
            }
        }
    };
}

checks! {
    Unreadable, Error, "Every file can be opened";
    NotAShard, Error, "Every file is a shard";
    BadHeader, Error, "Headers are valid";
    Truncated, Error, "No shard is shorter than its header says";
    TrailingBytes, Error, "No shard is longer than its header says";
    MixedFormats, Error, "All shards have one format";
    MissingShard, Error, "No shard is missing";
    Unfinished, Error, "The job that wrote the shards finished";
    BadManifest, Warning, "The manifest can be read";
    ChecksumMismatch, Error, "Shards match their manifest";
    IdOutOfRange, Error, "Every id is in the vocabulary";
}
