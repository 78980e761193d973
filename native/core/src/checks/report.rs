//! Collects findings into a verdict.

use std::collections::BTreeMap;

use serde::Serialize;
use ts_rs::TS;

use super::{Code, Finding, Severity};
use crate::{dataset::Dataset, scan::Stats};

/// More than this many of one code are counted and not listed.
const MOST_LISTED: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Ok,
    Warning,
    Error,
}

impl From<Severity> for Verdict {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Error => Self::Error,
            Severity::Warning => Self::Warning,
            Severity::Note => Self::Ok,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum CheckStatus {
    Passed,
    Failed,
    Skipped,
}

#[derive(Debug, Serialize, TS)]
pub struct CheckResult {
    #[ts(type = "string")]
    pub code: Code,
    pub title: String,
    pub status: CheckStatus,
    /// Why it was skipped.
    pub reason: Option<String>,
    /// The true total, listed or not.
    pub findings: u64,
}

#[derive(Debug, Serialize, TS)]
pub struct Validation {
    pub verdict: Verdict,
    pub findings: Vec<Finding>,
    pub checks: Vec<CheckResult>,
    /// One for each of the dataset's shards.
    pub verdicts: Vec<Verdict>,
    /// From the same pass over the data, with the 100 most frequent tokens.
    pub stats: Stats,
}

pub struct Report {
    findings: BTreeMap<Code, Vec<Finding>>,
    skipped: BTreeMap<Code, String>,
    verdicts: Vec<Verdict>,
}

impl Report {
    pub fn new(dataset: &Dataset) -> Self {
        Self { findings: BTreeMap::new(), skipped: BTreeMap::new(), verdicts: vec![Verdict::Ok; dataset.shards.len()] }
    }

    pub fn add(&mut self, finding: Finding) {
        if let Some(shard) = finding.shard {
            self.verdicts[shard] = self.verdicts[shard].max(finding.severity.into());
        }
        self.findings.entry(finding.code).or_default().push(finding);
    }

    pub fn skip(&mut self, code: Code, reason: impl Into<String>) {
        self.skipped.insert(code, reason.into());
    }

    /// The gravest first.
    pub fn into_findings(self) -> Vec<Finding> {
        let mut listed = Vec::new();
        for mut findings in self.findings.into_values() {
            findings.sort_by_key(|finding| finding.severity);
            listed.extend(findings.into_iter().take(MOST_LISTED));
        }
        listed.sort_by_key(|finding| finding.severity);
        listed
    }

    pub fn conclude(mut self, stats: Stats) -> Validation {
        let checks = Code::ALL.iter().map(|&code| {
            let findings = self.findings.get(&code).map_or(&[][..], Vec::as_slice);
            let reason = self.skipped.remove(&code);
            let status = match reason {
                _ if findings.iter().any(|finding| finding.severity != Severity::Note) => CheckStatus::Failed,
                Some(_) => CheckStatus::Skipped,
                None => CheckStatus::Passed,
            };
            CheckResult { code, title: code.title().into(), status, reason, findings: findings.len() as u64 }
        });
        let (checks, verdicts) = (checks.collect(), std::mem::take(&mut self.verdicts));
        let findings = self.into_findings();
        let verdict = findings.first().map_or(Verdict::Ok, |finding| finding.severity.into());
        Validation { verdict, findings, checks, verdicts, stats }
    }
}
