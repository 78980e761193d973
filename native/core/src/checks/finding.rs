//! Something wrong, or worth knowing, at a place in a dataset.

use serde::Serialize;
use ts_rs::TS;

use super::Code;
use crate::dataset::Shard;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    #[ts(type = "string")]
    pub code: Code,
    pub severity: Severity,
    pub file: Option<String>,
    /// Index into the dataset's shards.
    pub shard: Option<usize>,
    /// From the start of `file`.
    pub token_offset: Option<u64>,
    pub message: String,
    pub hint: String,
}

impl Finding {
    pub fn new(code: Code, message: impl Into<String>, hint: impl Into<String>) -> Self {
        let (message, hint) = (message.into(), hint.into());
        Self { code, severity: code.severity(), file: None, shard: None, token_offset: None, message, hint }
    }

    pub fn in_file(self, file: String) -> Self {
        Self { file: Some(file), ..self }
    }

    pub fn in_shard(self, index: usize, shard: &Shard) -> Self {
        Self { shard: Some(index), ..self.in_file(shard.file.clone()) }
    }

    pub fn at(self, token_offset: u64) -> Self {
        Self { token_offset: Some(token_offset), ..self }
    }
}
