//! Accounts for every record: those read are always those written plus those skipped.

use std::{
    io::{BufRead, BufReader},
    path::Path,
};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{
    folder::OutputFolder,
    log::{Log, Saved},
};
use crate::{
    access,
    failure::{Failure, Result},
};

/// Each bad record that a job skipped, as a line of JSON. It is there only when there was one.
pub const FILE: &str = "shardscope.skipped.jsonl";
const MOST_REPORTED: usize = 1000;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tally {
    pub documents: u64,
    pub tokens: u64,
    pub empty: u64,
    pub bad: u64,
    pub mended: u64,
    pub spelled_specials: u64,
    pub unknown_tokens: u64,
}

impl Tally {
    pub fn add(&mut self, other: &Self) {
        self.documents += other.documents;
        self.tokens += other.tokens;
        self.empty += other.empty;
        self.bad += other.bad;
        self.mended += other.mended;
        self.spelled_specials += other.spelled_specials;
        self.unknown_tokens += other.unknown_tokens;
    }
}

#[derive(Debug, Serialize, Deserialize, TS)]
pub struct BadRecord {
    pub file: String,
    /// From 1. In Parquet and Arrow, the row.
    pub line: u64,
    pub cause: String,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct SavedLedger {
    pub tally: Tally,
    pub list: Option<Saved>,
}

#[derive(Default)]
pub struct Ledger {
    pub tally: Tally,
    list: Option<Log>,
}

impl Ledger {
    pub fn reopen(folder: &OutputFolder, saved: SavedLedger) -> Result<Self> {
        Ok(Self { tally: saved.tally, list: saved.list.map(|list| Log::reopen(folder, list)).transpose()? })
    }

    pub fn list(&mut self, folder: &mut OutputFolder, record: &BadRecord) -> Result<()> {
        let list = match &mut self.list {
            Some(list) => list,
            vacant => vacant.insert(Log::create(folder)?),
        };
        list.append((serde_json::to_string(record).map_err(Failure::internal)? + "\n").as_bytes())
    }

    pub fn save(&mut self) -> Result<SavedLedger> {
        Ok(SavedLedger { tally: self.tally, list: self.list.as_mut().map(Log::save).transpose()? })
    }
}

/// The first of a finished folder's bad records.
pub fn first_listed(folder: &Path) -> Vec<BadRecord> {
    let lines = access::open(folder.join(FILE)).into_iter().flat_map(|file| BufReader::new(file).lines());
    lines.map_while(|line| serde_json::from_str(&line.ok()?).ok()).take(MOST_REPORTED).collect()
}
