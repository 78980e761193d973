//! Collects findings, so that one cause is reported once.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use ts_rs::TS;

use super::{Code, Finding, Severity};
use crate::{text::Text, wording::exact};

/// The most findings listed for one code. The rest are only counted.
pub const MAX_LISTED: usize = 100;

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

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum SkipCause {
    /// The data cannot have this fault.
    NotApplicable,
    /// Another finding has the same cause.
    Explained,
    NeedsTokenizer,
    /// Something other than a tokenizer is lacking, such as a manifest or enough data.
    CannotCheck,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CheckResult {
    #[ts(type = "string")]
    pub code: Code,
    pub title: String,
    /// A note does not fail a check.
    pub status: CheckStatus,
    /// Null unless the check was skipped.
    pub skip_cause: Option<SkipCause>,
    /// Why the check was skipped, or why it covered only part of the data.
    pub reason: Option<Text>,
    /// The total, including findings that are not listed.
    pub findings: u64,
}

#[derive(Clone, Default)]
pub struct Report {
    findings: HashMap<Code, Vec<Finding>>,
    /// The errors and warnings raised, by code and shard. A shard of `None` means the whole dataset.
    faults: HashSet<(Code, Option<usize>)>,
    skipped: HashMap<Code, (SkipCause, Text)>,
    limited: HashMap<Code, Text>,
    verdicts: Vec<Verdict>,
}

impl Report {
    pub fn new(shards: usize) -> Self {
        Self { verdicts: vec![Verdict::Ok; shards], ..Self::default() }
    }

    /// Whether the shard already has a finding that explains whatever `code` would report.
    pub fn explains(&self, code: Code, shard: usize) -> bool {
        code.0.explained_by.iter().any(|&cause| self.has_fault(cause, shard))
    }

    /// Whether this error or warning was raised for the shard, or for the whole dataset.
    pub fn has_fault(&self, code: Code, shard: usize) -> bool {
        [Some(shard), None].iter().any(|&scope| self.faults.contains(&(code, scope)))
    }

    pub fn add(&mut self, finding: Finding) {
        if finding.shard.is_some_and(|shard| self.explains(finding.code, shard)) {
            return self.skip_as_explained(finding.code);
        }
        self.add_in_shards(finding.shard, finding);
    }

    /// Adds one finding that is a fault of each of these shards.
    pub fn add_in_shards(&mut self, shards: impl IntoIterator<Item = usize>, finding: Finding) {
        for shard in shards.into_iter().filter(|_| finding.severity != Severity::Note) {
            self.verdicts[shard] = self.verdicts[shard].max(finding.severity.into());
            self.faults.insert((finding.code, Some(shard)));
        }
        self.findings.entry(finding.code).or_default().push(finding);
    }

    /// Replaces a code's per-shard errors and warnings with one finding about the dataset. Shards keep their verdicts.
    pub fn add_for_set(&mut self, finding: Finding) {
        self.faults.insert((finding.code, None));
        let findings = self.findings.entry(finding.code).or_default();
        findings.retain(|other| other.severity == Severity::Note);
        findings.push(finding);
    }

    /// Removes a finding that was based on a shard's header, once its tokens have shown the real cause.
    pub fn withdraw(&mut self, code: Code, shard: usize) {
        if self.faults.contains(&(code, Some(shard))) {
            self.withdraw_if(code, |finding| finding.shard == Some(shard));
        }
    }

    /// Removes the findings that a later check has found the real cause of.
    pub fn withdraw_if(&mut self, code: Code, is_explained: impl Fn(&Finding) -> bool) {
        let findings = self.findings.entry(code).or_default();
        if findings.extract_if(.., |finding| is_explained(finding)).count() > 0 {
            self.skip_as_explained(code);
        }
    }

    pub fn set_hint_if(&mut self, code: Code, hint: &str, fits: impl Fn(&Finding) -> bool) {
        self.findings.entry(code).or_default().iter_mut().filter(|it| fits(it)).for_each(|it| it.hint = hint.into());
    }

    pub fn faults_of(&self, code: Code) -> usize {
        self.findings.get(&code).into_iter().flatten().filter(|finding| finding.severity != Severity::Note).count()
    }

    /// Of several causes, the first in [`SkipCause`] is kept, so a check that does not apply never asks for a tokenizer.
    pub fn skip(&mut self, code: Code, cause: SkipCause, reason: impl Into<Text>) {
        if self.skipped.get(&code).is_none_or(|&(known, _)| cause < known) {
            self.skipped.insert(code, (cause, reason.into()));
        }
    }

    pub fn skip_as_explained(&mut self, code: Code) {
        self.skip(code, SkipCause::Explained, "Another finding accounts for what it would report.");
    }

    /// Returns `needed`. If it is `None`, marks the checks in `codes` as skipped.
    pub fn require<T>(
        &mut self,
        needed: Option<T>,
        codes: &[Code],
        cause: SkipCause,
        reason: impl Into<Text>,
    ) -> Option<T> {
        let reason = reason.into();
        codes.iter().filter(|_| needed.is_none()).for_each(|&code| self.skip(code, cause, reason.clone()));
        needed
    }

    /// Records that a check covered only part of the data.
    pub fn limit(&mut self, code: Code, how: impl Into<Text>) {
        self.limited.insert(code, how.into());
    }

    /// The findings, sorted by severity and then in the order of `codes`, which must include every code raised.
    pub fn listed(&self, codes: &[Code]) -> Vec<Finding> {
        assert!(self.findings.keys().all(|code| codes.contains(code)), "a check raised a code that it does not list");
        let mut listed = Vec::new();
        for findings in codes.iter().filter_map(|code| self.findings.get(code)) {
            let mut findings: Vec<_> = findings.iter().collect();
            findings.sort_by_key(|finding| finding.severity);
            listed.extend(findings.into_iter().take(MAX_LISTED).cloned());
        }
        listed.sort_by_key(|finding| finding.severity);
        listed
    }

    /// If every one of the `shards` has this fault, the cause is dataset-wide, so report it once.
    pub fn merge_if_in_all(&mut self, code: Code, shards: usize) {
        if shards > 1 && self.faults_of(code) == shards {
            let mut first = self.findings[&code][0].clone();
            first.message.push(format!(" All {} shards have this fault.", exact(shards as u64)));
            self.add_for_set(first);
        }
    }

    /// One verdict per shard.
    pub fn verdicts(&self) -> &[Verdict] {
        &self.verdicts
    }

    pub fn result_of(&self, code: Code) -> CheckResult {
        let (status, skip_cause, reason) = match self.skipped.get(&code) {
            _ if self.faults_of(code) > 0 => (CheckStatus::Failed, None, self.limited.get(&code)),
            Some((cause, reason)) => (CheckStatus::Skipped, Some(*cause), Some(reason)),
            None => (CheckStatus::Passed, None, self.limited.get(&code)),
        };
        let findings = self.findings.get(&code).map_or(0, Vec::len) as u64;
        CheckResult { code, title: code.0.title.into(), status, skip_cause, reason: reason.cloned(), findings }
    }
}
