//! Accounts for every record: those read are always those written plus those skipped.

use std::{
    io::{BufRead, BufReader},
    path::Path,
};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::{
    failure::{Failure, Result},
    task::Task,
};
use manifest::LostText;
use storage::access;

use crate::output::{AppendFile, Partials, SavedFile};

const MAX_REPORTED: usize = 1000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RecordCounts {
    pub documents: u64,
    pub tokens: u64,
    pub empty: u64,
    pub bad: u64,
    pub mended: u64,
    pub spelled_specials: u64,
    pub unknown_tokens: u64,
    #[serde(default)]
    pub lost_text: LostText,
}

impl RecordCounts {
    pub fn add(&mut self, other: &Self) {
        self.documents += other.documents;
        self.tokens += other.tokens;
        self.empty += other.empty;
        self.bad += other.bad;
        self.mended += other.mended;
        self.spelled_specials += other.spelled_specials;
        self.unknown_tokens += other.unknown_tokens;
        self.lost_text.add(&other.lost_text);
    }
}

#[derive(Debug, Serialize, Deserialize, TS)]
pub struct BadRecord {
    pub file: String,
    /// From 1. In Parquet and Arrow, the row.
    pub line: u64,
    pub cause: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SavedRecordLog {
    #[serde(rename = "tally")]
    pub counts: RecordCounts,
    pub list: Option<SavedFile>,
}

#[derive(Default)]
pub struct RecordLog {
    pub counts: RecordCounts,
    list: Option<AppendFile>,
}

impl RecordLog {
    pub fn reopen(partials: &Partials, saved: SavedRecordLog, task: &Task) -> Result<Self> {
        Ok(Self {
            counts: saved.counts,
            list: saved.list.map(|list| AppendFile::reopen(partials, list, 0, task)).transpose()?,
        })
    }

    pub fn list(&mut self, partials: &Partials, record: &BadRecord) -> Result<()> {
        let list = match &mut self.list {
            Some(list) => list,
            vacant => vacant.insert(AppendFile::create(partials)?),
        };
        list.append((serde_json::to_string(record).map_err(Failure::internal)? + "\n").as_bytes())
    }

    pub fn save(&mut self) -> Result<SavedRecordLog> {
        Ok(SavedRecordLog { counts: self.counts.clone(), list: self.list.as_mut().map(AppendFile::save).transpose()? })
    }
}

/// The first [`MAX_REPORTED`] bad records of a finished folder.
pub fn first_listed(folder: &Path) -> Vec<BadRecord> {
    let lines =
        access::open(folder.join(manifest::SKIPPED_FILE)).into_iter().flat_map(|file| BufReader::new(file).lines());
    lines.map_while(|line| serde_json::from_str(&line.ok()?).ok()).take(MAX_REPORTED).collect()
}
