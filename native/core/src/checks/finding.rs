//! Something wrong, or worth knowing, at a place in a dataset.

use serde::Serialize;
use ts_rs::TS;

use super::Code;
use crate::{
    dataset::{Dataset, Shard},
    formats::Damage,
};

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
}

impl Place {
    /// For a position in the stream.
    pub fn of(dataset: &Dataset, at: u64) -> Self {
        let index = dataset.shard_at(at);
        let shard = &dataset.shards[index];
        Self { file: shard.file.clone(), shard: index, token_offset: at - shard.start }
    }
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    #[ts(type = "string")]
    pub code: Code,
    pub severity: Severity,
    /// A finding about the whole set gives the place of an example.
    pub file: Option<String>,
    /// Index into the dataset's shards.
    pub shard: Option<usize>,
    /// From the start of `file`.
    pub token_offset: Option<u64>,
    /// How many tokens from there it is about.
    pub tokens: Option<u64>,
    /// For a copy or a leak, the other place where the same tokens are.
    pub other: Option<Place>,
    pub expected: Option<String>,
    pub actual: Option<String>,
    pub message: String,
    pub hint: String,
}

impl From<Damage> for Finding {
    fn from(Damage { code, severity, token_offset, cause, values, hint }: Damage) -> Self {
        let ((expected, actual), finding) = (values.unzip(), Self::new(code, cause, hint));
        Self { severity: severity.unwrap_or(finding.severity), token_offset, expected, actual, ..finding }
    }
}

impl Finding {
    /// With the usual next step for its code.
    pub fn of(code: Code, message: impl Into<String>) -> Self {
        Self::new(code, message, code.check().hint)
    }

    pub fn new(code: Code, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            code,
            severity: code.check().severity,
            file: None,
            shard: None,
            token_offset: None,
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

    pub fn in_shard(self, index: usize, shard: &Shard) -> Self {
        Self { shard: Some(index), ..self.in_file(shard.file.clone()) }
    }

    pub fn at(self, token_offset: u64, tokens: u64) -> Self {
        Self { token_offset: Some(token_offset), tokens: Some(tokens), ..self }
    }

    pub fn at_place(self, Place { file, shard, token_offset }: Place, tokens: u64) -> Self {
        Self { shard: Some(shard), ..self.in_file(file).at(token_offset, tokens) }
    }

    pub fn values(self, expected: impl ToString, actual: impl ToString) -> Self {
        Self { expected: Some(expected.to_string()), actual: Some(actual.to_string()), ..self }
    }

    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: hint.into(), ..self }
    }

    pub fn graded(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }
}
