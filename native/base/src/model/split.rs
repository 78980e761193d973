//! The validation and training splits.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Split {
    Val,
    Train,
}

impl Split {
    pub fn word(self) -> &'static str {
        match self {
            Self::Val => "val",
            Self::Train => "train",
        }
    }

    /// Finds the split in a file name. Only whole words count and the last one wins, so `medieval_train` is train.
    pub fn in_name(name: &str) -> Option<Self> {
        name.to_lowercase().rsplit(|character: char| !character.is_alphabetic()).find_map(|word| match word {
            "val" | "valid" | "validation" => Some(Self::Val),
            "train" | "training" => Some(Self::Train),
            _ => None,
        })
    }
}
