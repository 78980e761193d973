//! Checks that limit a share, such as that of empty documents. Each shard is checked separately, so that one bad shard
//! in a hundred is not averaged away, and then the whole set. A share under the limit is only a note, since every real
//! dataset has some.

use base::{
    model::{Code, Finding, Report, Severity, SkipCause},
    wording::{exact, percent},
};

use crate::probe::{Context, ScannedShard};

/// A share of documents is checked only if there are at least this many.
pub const MIN_DOCUMENTS: u64 = 100;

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
    pub fn record(&mut self, count: u64, example: Example) {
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
    pub context: &'a Context<'a>,
    pub code: Code,
    pub limit: f64,
    /// A share of a smaller total is not checked.
    pub min_total: u64,
    /// What is counted, in the plural.
    pub noun: &'static str,
    /// Completes "12 of the shard's 300 documents (4%)". `{tokens}` stands for the length of the example.
    pub predicate: &'static str,
}

impl ShareCheck<'_> {
    /// Reports the shard if it is over the limit. Returns whether it counts towards the set's share, which it does
    /// unless another finding explains it.
    pub fn check_shard(&self, index: usize, share: Share, report: &mut Report) -> bool {
        if let Some(finding) = self.finding(share, "shard").filter(|_| self.is_over(share)) {
            report.add(finding);
        }
        !report.explains(self.code, index)
    }

    /// Checks the shard whose share has accumulated in `state`, and adds that to the set's.
    pub fn close_shard(&self, state: &mut Shares, scanned: &ScannedShard, report: &mut Report) {
        let share = std::mem::take(&mut state.shard);
        self.add_shard(state, scanned.index, share, report);
    }

    /// Checks a shard, and adds its share to the set's.
    pub fn add_shard(&self, state: &mut Shares, index: usize, share: Share, report: &mut Report) {
        if self.check_shard(index, share, report) {
            state.set.add(share);
        } else {
            state.explained = true;
        }
    }

    pub fn check_set(&self, state: &Shares, report: &mut Report) {
        let (share, faults) = (state.set, report.faults_of(self.code));
        if share.total < self.min_total.max(1) && state.explained {
            report.skip_as_explained(self.code);
        } else if share.total < self.min_total {
            report.skip(
                self.code,
                SkipCause::CannotCheck,
                format!("There are fewer than {} {}, too few to check.", self.min_total, self.noun),
            );
        }
        match self.finding(share, "set") {
            // If exactly one shard is over the limit, its own finding is more precise.
            Some(finding) if self.is_over(share) && faults != 1 => report.add_for_set(finding),
            Some(finding) if faults == 0 => report.add(finding.with_severity(Severity::Note)),
            _ => {}
        }
    }

    pub fn is_over(&self, share: Share) -> bool {
        share.total >= self.min_total && share.fraction() > self.limit
    }

    pub fn finding(&self, share: Share, scope: &str) -> Option<Finding> {
        let example = share.example.filter(|_| share.count > 0)?;
        let (count, total, actual) = (exact(share.count), exact(share.total), percent(share.fraction()));
        let predicate = self.predicate.replace("{tokens}", &exact(example.tokens));
        let whole = match self.context.sampled && scope != "sample" {
            true => format!("{total} {} sampled from the {scope}", self.noun),
            false => format!("the {scope}'s {total} {}", self.noun),
        };
        let message = format!("{count} of {whole} ({actual}) {predicate}.");
        let finding = Finding::of(self.code, message).values(format!("at most {}", percent(self.limit)), actual);
        let other = example.other.map(|at| self.context.dataset.place(at));
        Some(Finding { other, ..finding.at_place(self.context.dataset.place(example.at), example.tokens) })
    }
}

#[derive(Default)]
pub struct Shares {
    /// The current shard's share.
    pub shard: Share,
    pub set: Share,
    /// Whether any shard was left out of the set's share.
    pub explained: bool,
}
