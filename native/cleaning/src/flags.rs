//! What can be wrong with a document.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// In the order in which they count as a document's reason for removal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Flag {
    Leak,
    Duplicate,
    NearDuplicate,
    Contaminated,
    Loop,
    Garbled,
    Sensitive,
}

impl Flag {
    pub const ALL: [Self; 7] = [
        Self::Leak,
        Self::Duplicate,
        Self::NearDuplicate,
        Self::Contaminated,
        Self::Loop,
        Self::Garbled,
        Self::Sensitive,
    ];

    pub fn name(self) -> &'static str {
        ["leak", "duplicate", "near-duplicate", "contaminated", "loop", "garbled", "sensitive"][self as usize]
    }

    pub(crate) fn needs_text(self) -> bool {
        matches!(self, Self::Contaminated | Self::Garbled | Self::Sensitive)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Flags(pub u8);

impl Flags {
    pub fn has(self, flag: Flag) -> bool {
        self.0 & 1 << flag as u8 != 0
    }

    pub fn among(self, others: Self) -> Self {
        Self(self.0 & others.0)
    }

    pub fn iter(self) -> impl Iterator<Item = Flag> {
        Flag::ALL.into_iter().filter(move |&flag| self.has(flag))
    }
}

impl FromIterator<Flag> for Flags {
    fn from_iter<All: IntoIterator<Item = Flag>>(flags: All) -> Self {
        Self(flags.into_iter().fold(0, |bits, flag| bits | 1 << flag as u8))
    }
}

/// What the flags are judged by.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FlagOptions {
    /// The least Jaccard similarity of a near copy.
    pub similarity: f64,
    pub benchmarks: Vec<PathBuf>,
    /// The field of a benchmark that holds its items.
    pub text_field: String,
    /// Another set, whose documents count as earlier ones.
    pub against: Vec<PathBuf>,
}
