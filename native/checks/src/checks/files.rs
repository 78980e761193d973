//! Runs each format's audit of its indexes and sidecars, which reads whole files outside the token scan.

use base::{parallel, task::Task};
use dataset::{Dataset, Shard};
use formats::{Damage, Rows};

use super::prelude::*;

/// Most of these codes are raised when the dataset opens.
pub const CHECK: Check = Check { codes: Code::OF_FILES, thresholds: &[], start };

fn start<'a>(
    &Context { dataset, sampled, task, .. }: &'a Context<'a>,
    report: &mut Report,
) -> Result<Option<Started<'a>>> {
    if dataset.tokens == 0 {
        let has_floats = dataset.shards.iter().any(|shard| shard.elements() > 0);
        let reason = if has_floats { "The data is floats, not tokens." } else { "There are no tokens to check." };
        let of_tokens = crate::codes().into_iter().filter(|code| code.0.needs_tokens);
        of_tokens.for_each(|code| report.skip(code, SkipCause::NotApplicable, reason));
    }
    run_audits(dataset, sampled, report, task).map(|()| None)
}

fn run_audits(dataset: &Dataset, sampled: bool, report: &mut Report, task: &Task) -> Result<()> {
    if dataset.shards.iter().all(|shard| matches!(shard.contents.rows, Rows::Undivided)) {
        report.skip(Code::INDEX_MISMATCH, SkipCause::NotApplicable, "No shard has an index.");
    }
    // Skip an index that already has a finding from opening, which the audit would only repeat.
    let is_due = |&(index, shard): &(usize, &Shard)| {
        shard.contents.audit.is_some() && !report.has_fault(Code::INDEX_MISMATCH, index)
    };
    let due: Vec<_> = dataset.shards.iter().enumerate().filter(is_due).collect();
    if sampled {
        report.limit(Code::INDEX_MISMATCH, "Only sizes were compared, since only samples were read.");
    }
    if sampled || due.is_empty() {
        return Ok(());
    }
    let audit = |(index, shard): (usize, &Shard)| {
        let damage = shard.contents.audit.as_ref().map_or(Ok(vec![]), |audit| audit.run(task))?;
        let place = |damage: Damage| {
            let token_offset = damage.token_offset.map(|offset| offset.min(shard.tokens()));
            Finding::from(Damage { token_offset, ..damage }).in_shard(index, &shard.file)
        };
        Ok(damage.into_iter().map(place).collect())
    };
    let collect = |findings: Vec<Finding>| {
        findings.into_iter().for_each(|finding| report.add(finding));
        Ok(())
    };
    parallel::in_order(task, dataset.threads, due.into_iter().map(Ok), || &audit, collect)
}
