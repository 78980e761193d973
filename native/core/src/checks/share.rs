//! Checks of the form "too much of it". Each shard is judged by itself, so that one bad shard in a hundred is not
//! averaged away, and then the set. A little of it is a note, since every real dataset has some.

use super::{Code, Finding, Place, Report, Severity, probe::Subject};
use crate::{
    dataset::Dataset,
    wording::{exact, percent},
};

/// Positions are in the stream.
#[derive(Debug, Clone, Copy)]
pub struct Example {
    pub at: u64,
    pub tokens: u64,
    pub other: Option<u64>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Share {
    pub count: u64,
    pub total: u64,
    /// The longest, and the first among equals.
    pub example: Option<Example>,
}

impl Share {
    pub fn note(&mut self, count: u64, example: Example) {
        self.add(Self { count, total: 0, example: Some(example) });
    }

    pub fn add(&mut self, other: Self) {
        self.count += other.count;
        self.total += other.total;
        let length = |example: Option<Example>| example.map(|example| example.tokens);
        if length(other.example) > length(self.example) {
            self.example = other.example;
        }
    }

    pub fn fraction(&self) -> f64 {
        self.count as f64 / self.total.max(1) as f64
    }
}

pub struct ShareCheck<'a> {
    pub dataset: &'a Dataset,
    pub code: Code,
    pub limit: f64,
    /// A smaller total is not judged.
    pub fewest: u64,
    /// What is counted, in the plural.
    pub noun: &'static str,
    /// Completes "12 of the shard's 300 documents (4%)". `{tokens}` stands for the length of the example.
    pub predicate: &'static str,
}

impl ShareCheck<'_> {
    /// Returns whether the shard counts towards the set, which it does not when another finding explains it.
    pub fn shard(&self, index: usize, share: Share, report: &mut Report) -> bool {
        if let Some(finding) = self.finding(share, "shard").filter(|_| self.is_over(share)) {
            report.add(finding);
        }
        !report.explains(self.code, index)
    }

    /// Judges the shard whose share has been gathering in `state`, and adds it to the set's.
    pub fn close_shard(&self, state: &mut Shares, subject: &Subject, report: &mut Report) {
        let share = std::mem::take(&mut state.shard);
        if self.shard(subject.index, share, report) {
            state.set.add(share);
        } else {
            state.explained = true;
        }
    }

    pub fn set(&self, state: &Shares, report: &mut Report) {
        let (share, faults) = (state.set, report.faults_of(self.code));
        if share.total < self.fewest.max(1) && state.explained {
            report.skip(self.code, "Another finding accounts for what it would report.");
        } else if share.total < self.fewest {
            report.skip(self.code, format!("There are fewer than {} {} to judge by.", self.fewest, self.noun));
        }
        match self.finding(share, "set") {
            // With one shard at fault, its own finding says it better.
            Some(finding) if self.is_over(share) && faults != 1 => report.add_for_set(finding),
            Some(finding) if faults == 0 => report.add(finding.graded(Severity::Note)),
            _ => {}
        }
    }

    pub fn is_over(&self, share: Share) -> bool {
        share.total >= self.fewest && share.fraction() > self.limit
    }

    pub fn finding(&self, share: Share, scope: &str) -> Option<Finding> {
        let example = share.example.filter(|_| share.count > 0)?;
        let (count, total, actual) = (exact(share.count), exact(share.total), percent(share.fraction()));
        let predicate = self.predicate.replace("{tokens}", &exact(example.tokens));
        let message = format!("{count} of the {scope}'s {total} {} ({actual}) {predicate}.", self.noun);
        let finding = Finding::of(self.code, message).values(format!("at most {}", percent(self.limit)), actual);
        let other = example.other.map(|at| Place::of(self.dataset, at));
        Some(Finding { other, ..finding.at_place(Place::of(self.dataset, example.at), example.tokens) })
    }
}

#[derive(Default)]
pub struct Shares {
    /// Of the shard that is being read.
    pub shard: Share,
    pub set: Share,
    /// Whether any shard was left out of the set's share.
    pub explained: bool,
}
