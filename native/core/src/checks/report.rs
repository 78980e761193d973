//! Collects findings into a verdict, so that one cause is reported once.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use ts_rs::TS;

use super::{Code, Finding, Severity, probe::Context, thresholds::Threshold, trainers::TrainerReport};
use crate::{dataset::Dataset, scan::Stats, wording::exact};

/// More than this many of one code are counted and not listed.
pub const MOST_LISTED: usize = 100;
/// When every shard has one of these, the cause is in the set, and one finding says so.
const SHARED_CAUSES: &[Code] = &[Code::WrongWidth, Code::VocabExceedsWidth, Code::TokenizerMismatch, Code::LowEntropy];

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
    /// A note does not fail a check.
    pub status: CheckStatus,
    /// Why it was skipped, or how it fell short of reading everything.
    pub reason: Option<String>,
    /// The true total, listed or not.
    pub findings: u64,
}

#[derive(Debug, Serialize, TS)]
pub struct Validation {
    pub verdict: Verdict,
    /// Whether only headers and samples were read.
    pub sampled: bool,
    pub findings: Vec<Finding>,
    pub checks: Vec<CheckResult>,
    /// One for each of the dataset's shards.
    pub verdicts: Vec<Verdict>,
    pub thresholds: Vec<Threshold>,
    pub trainer: Option<TrainerReport>,
    /// From the same pass over the data, with the 100 most frequent tokens.
    pub stats: Stats,
}

#[derive(Default)]
pub struct Report {
    findings: BTreeMap<Code, Vec<Finding>>,
    /// The errors and warnings of each shard, and of the set where the shard is `None`.
    faults: HashSet<(Code, Option<usize>)>,
    skipped: BTreeMap<Code, String>,
    limited: BTreeMap<Code, String>,
    verdicts: Vec<Verdict>,
    pub(super) trainer: Option<TrainerReport>,
}

impl Report {
    pub fn new(dataset: &Dataset) -> Self {
        Self { verdicts: vec![Verdict::Ok; dataset.shards.len()], ..Self::default() }
    }

    /// Whether another finding already accounts for whatever `code` would find in a shard.
    pub fn explains(&self, code: Code, shard: usize) -> bool {
        code.check().explained_by.iter().any(|&cause| self.has_fault(cause, shard))
    }

    /// Whether a shard has this error or warning, by itself or as a part of the set.
    pub fn has_fault(&self, code: Code, shard: usize) -> bool {
        [Some(shard), None].iter().any(|&scope| self.faults.contains(&(code, scope)))
    }

    pub fn add(&mut self, finding: Finding) {
        if finding.shard.is_some_and(|shard| self.explains(finding.code, shard)) {
            self.skip(finding.code, "Another finding accounts for what it would report.");
            return;
        }
        if let Some(shard) = finding.shard.filter(|_| finding.severity != Severity::Note) {
            self.verdicts[shard] = self.verdicts[shard].max(finding.severity.into());
            self.faults.insert((finding.code, Some(shard)));
        }
        self.findings.entry(finding.code).or_default().push(finding);
    }

    /// Puts one finding about the set in place of those about its shards, which keep their verdicts.
    pub fn add_for_set(&mut self, finding: Finding) {
        self.faults.insert((finding.code, None));
        let findings = self.findings.entry(finding.code).or_default();
        findings.retain(|other| other.severity == Severity::Note);
        findings.push(finding);
    }

    /// Takes back what a shard's header seemed to show, once its tokens have shown the real cause.
    pub fn withdraw(&mut self, code: Code, shard: usize) {
        if self.faults.contains(&(code, Some(shard))) {
            self.findings.entry(code).or_default().retain(|finding| finding.shard != Some(shard));
            self.skip(code, "Another finding accounts for what it would report.");
        }
    }

    pub fn faults_of(&self, code: Code) -> usize {
        self.findings.get(&code).into_iter().flatten().filter(|finding| finding.severity != Severity::Note).count()
    }

    pub fn skip(&mut self, code: Code, reason: impl Into<String>) {
        self.skipped.entry(code).or_insert_with(|| reason.into());
    }

    /// Passes `needed` on, and skips the checks if it is missing.
    pub fn require<T>(&mut self, needed: Option<T>, codes: &[Code], reason: &str) -> Option<T> {
        codes.iter().filter(|_| needed.is_none()).for_each(|&code| self.skip(code, reason));
        needed
    }

    /// Says that a check ran on less than all of the data.
    pub fn limit(&mut self, code: Code, how: impl Into<String>) {
        self.limited.insert(code, how.into());
    }

    /// The gravest first.
    pub fn listed(&self) -> Vec<Finding> {
        let mut listed = Vec::new();
        for findings in self.findings.values() {
            let mut findings: Vec<_> = findings.iter().collect();
            findings.sort_by_key(|finding| finding.severity);
            listed.extend(findings.into_iter().take(MOST_LISTED).cloned());
        }
        listed.sort_by_key(|finding| finding.severity);
        listed
    }

    pub(super) fn conclude(mut self, context: &Context, stats: Stats) -> Validation {
        let readable = context.dataset.shards.iter().filter(|shard| shard.tokens() > 0).count();
        // Under the wrong tokenizer, unknown ids in every shard are one cause too.
        let unknown_ids = (self.faults_of(Code::TokenizerMismatch) == readable).then_some(&Code::IdOutOfRange);
        for &code in SHARED_CAUSES.iter().chain(unknown_ids) {
            if readable > 1 && self.faults_of(code) == readable {
                let mut first = self.findings[&code][0].clone();
                first.message += &format!(" All {} shards have this fault.", exact(readable as u64));
                self.add_for_set(first);
            }
        }
        let checks = Code::ALL.iter().map(|&code| self.result_of(code)).collect();
        let findings = self.listed();
        Validation {
            verdict: findings.first().map_or(Verdict::Ok, |finding| finding.severity.into()),
            sampled: context.sampled,
            findings,
            checks,
            verdicts: self.verdicts,
            thresholds: context.thresholds.list(),
            trainer: self.trainer,
            stats,
        }
    }

    fn result_of(&self, code: Code) -> CheckResult {
        let (status, reason) = match self.skipped.get(&code) {
            _ if self.faults_of(code) > 0 => (CheckStatus::Failed, self.limited.get(&code)),
            Some(reason) => (CheckStatus::Skipped, Some(reason)),
            None => (CheckStatus::Passed, self.limited.get(&code)),
        };
        let findings = self.findings.get(&code).map_or(0, Vec::len) as u64;
        CheckResult { code, title: code.check().title.into(), status, reason: reason.cloned(), findings }
    }
}
