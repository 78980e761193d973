//! Checks that read whole files outside the token scan: each format's audit of its indexes and sidecars, and the
//! checksums of float tensors.

use base::{failure::FailureCode, parallel, task::Task};
use dataset::{Dataset, Shard};
use formats::{Damage, Rows, archive::Preset, tensor::read_sequentially};

use super::prelude::*;

/// Most of these codes are raised when the dataset opens.
pub const CHECK: Check = Check { codes: Code::OF_FILES, thresholds: &[], start };

fn start<'a>(
    &Context { dataset, quick, task, .. }: &'a Context<'a>,
    report: &mut Report,
) -> Result<Option<Started<'a>>> {
    check_floats(dataset, quick, report, task)?;
    run_audits(dataset, quick, report, task).map(|()| None)
}

fn run_audits(dataset: &Dataset, sampled: bool, report: &mut Report, task: &Task) -> Result<()> {
    if dataset.shards.iter().all(|shard| matches!(shard.contents.rows, Rows::Undivided)) {
        report.skip(Code::INDEX_MISMATCH, "No shard has an index.");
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

fn check_floats(dataset: &Dataset, sampled: bool, report: &mut Report, task: &Task) -> Result<()> {
    for (index, shard) in dataset.shards.iter().enumerate().filter(|(_, shard)| shard.tokens() < shard.elements()) {
        if dataset.tokens == 0 {
            let of_tokens = crate::codes().into_iter().filter(|code| code.0.needs_tokens);
            of_tokens.for_each(|code| report.skip(code, "The data is floats, not tokens."));
        }
        if sampled {
            report.skip(Code::CORRUPT_FRAME, "It needs all of the data, and only headers were read.");
            continue;
        }
        match (checksum(shard, task), &shard.listed) {
            (Err(failure), _) if failure.code == FailureCode::CorruptFrame => {
                crate::undecodable(index, shard, task)?.into_iter().for_each(|finding| report.add(finding));
            }
            (Err(failure), _) => return Err(failure),
            (Ok(crc32), Some(listed)) if crc32 != listed.crc32 => {
                let message = format!("its CRC-32 is {crc32}, the manifest says {}.", listed.crc32);
                let finding = Finding::of(Code::CHECKSUM_MISMATCH, message).values(&listed.crc32, crc32);
                report.add(finding.in_shard(index, &shard.file));
            }
            _ => {}
        }
    }
    Ok(())
}

fn checksum(shard: &Shard, task: &Task) -> Result<String> {
    let (tensor, mut sum) = (shard.tensor()?, crc32fast::Hasher::new());
    task.add_total_bytes(tensor.layout.data_bytes());
    sum.update(&shard.header(&tensor)?);
    read_sequentially(&tensor, &Preset::Fast.settings(), &mut |_| {}, |bytes| {
        sum.update(bytes);
        task.advance(bytes.len() as u64, 0, 0);
        task.check_cancelled()
    })?;
    Ok(manifest::hex(sum.finalize()))
}
