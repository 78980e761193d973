//! The options of a tokenizing job that its manifest records. Their JSON names are stored, so never change them.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum InputFormat {
    Text,
    Jsonl,
    Json,
    Csv,
    Parquet,
    Arrow,
}

impl InputFormat {
    /// The unit in which messages give a record's position.
    pub fn unit(self) -> &'static str {
        if matches!(self, Self::Parquet | Self::Arrow) { "row" } else { "line" }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum TextSplit {
    #[default]
    Marker,
    BlankLine,
    Line,
    File,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum OnBadRecord {
    #[default]
    Stop,
    Skip,
}

/// What a quote means in CSV and TSV.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Quoting {
    /// Quotes enclose a cell, and are doubled inside one.
    Standard,
    /// Quotes are text, and every line is a row.
    None,
}

/// How to encode a special token's text when a document contains it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum SpecialText {
    Plain,
    Parse,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct SpecialToken {
    pub id: u32,
    pub text: String,
}
