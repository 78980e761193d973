//! Something wrong, or worth knowing, at a place in a dataset.

use serde::Serialize;
use ts_rs::TS;

use super::Code;
use crate::text::Text;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Place {
    pub file: String,
    pub shard: usize,
    pub token_offset: u64,
    /// The same token, counted from the start of the dataset.
    pub position: u64,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    #[ts(type = "string")]
    pub code: Code,
    pub severity: Severity,
    /// For a finding about the whole dataset, the location is that of one example.
    pub file: Option<String>,
    /// Index into the dataset's shards.
    pub shard: Option<usize>,
    /// Counted from the start of `file`.
    pub token_offset: Option<u64>,
    /// The same token, counted from the start of the dataset.
    pub position: Option<u64>,
    /// How many tokens the finding covers, starting at `token_offset`.
    pub tokens: Option<u64>,
    /// For a duplicate or a leak, where the same tokens also occur.
    pub other: Option<Place>,
    pub expected: Option<String>,
    pub actual: Option<String>,
    pub message: Text,
    pub hint: Text,
}

impl Finding {
    /// A finding with its code's default hint.
    pub fn of(code: Code, message: impl Into<Text>) -> Self {
        Self::new(code, message, code.hint())
    }

    pub fn new(code: Code, message: impl Into<Text>, hint: impl Into<Text>) -> Self {
        Self {
            code,
            severity: code.0.severity,
            file: None,
            shard: None,
            token_offset: None,
            position: None,
            tokens: None,
            other: None,
            expected: None,
            actual: None,
            message: message.into(),
            hint: hint.into(),
        }
    }

    pub fn in_file(self, file: String) -> Self {
        Self { file: Some(file), ..self }
    }

    pub fn in_shard(self, index: usize, file: &str) -> Self {
        Self { shard: Some(index), ..self.in_file(file.into()) }
    }

    pub fn at(self, token_offset: u64, tokens: u64) -> Self {
        Self { token_offset: Some(token_offset), tokens: Some(tokens), ..self }
    }

    pub fn at_place(self, Place { file, shard, token_offset, .. }: Place, tokens: u64) -> Self {
        Self { shard: Some(shard), ..self.in_file(file).at(token_offset, tokens) }
    }

    pub fn values(self, expected: impl ToString, actual: impl ToString) -> Self {
        Self { expected: Some(expected.to_string()), actual: Some(actual.to_string()), ..self }
    }

    pub fn with_hint(self, hint: impl Into<Text>) -> Self {
        Self { hint: hint.into(), ..self }
    }

    pub fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }
}
