//! Runs each format's own checks of its indexes and sidecars.

use super::{Code, Finding, Report};
use crate::{
    dataset::{Dataset, Shard},
    failure::Result,
    formats::{Damage, Rows},
    parallel,
    task::Task,
};

pub fn run(dataset: &Dataset, sampled: bool, report: &mut Report, task: &Task) -> Result<()> {
    if dataset.shards.iter().all(|shard| matches!(shard.contents.rows, Rows::Undivided)) {
        report.skip(Code::IndexMismatch, "No shard has an index.");
    }
    // An index that opening found at fault would only be found so again.
    let is_due = |&(index, shard): &(usize, &Shard)| {
        shard.contents.audit.is_some() && !report.has_fault(Code::IndexMismatch, index)
    };
    let due: Vec<_> = dataset.shards.iter().enumerate().filter(is_due).collect();
    if sampled {
        report.limit(Code::IndexMismatch, "Only sizes were compared, since only samples were read.");
    }
    if sampled || due.is_empty() {
        return Ok(());
    }
    let audit = |(index, shard): (usize, &Shard)| {
        let damage = shard.contents.audit.as_ref().map_or(Ok(vec![]), |audit| audit.run(task))?;
        let place = |damage: Damage| {
            let token_offset = damage.token_offset.map(|offset| offset.min(shard.tokens()));
            Finding::from(Damage { token_offset, ..damage }).in_shard(index, shard)
        };
        Ok(damage.into_iter().map(place).collect())
    };
    let collect = |findings: Vec<Finding>| {
        findings.into_iter().for_each(|finding| report.add(finding));
        Ok(())
    };
    parallel::in_order(task, dataset.threads, due.into_iter().map(Ok), || &audit, collect)
}
