//! Tensors of floats, which the token scan leaves out: their values and their checksums.

use base::{failure::FailureCode, task::Task};
use dataset::Shard;
use formats::{
    archive::Preset,
    tensor::{TensorStats, read_sequentially, summarize},
};

use super::{checksum::crc_mismatch, prelude::*};

pub const CHECK: Check = Check { codes: &[NON_FINITE_VALUES], thresholds: &[], start };

pub const NON_FINITE_VALUES: Code = Code(&CodeInfo {
    name: "non-finite-values",
    severity: Severity::Error,
    title: "Non-finite values",
    when: "A tensor of floats holds NaN. Infinities alone are a warning, since an additive mask has them.",
    hint: || "The computation that wrote it overflowed or divided by zero. Find where, and write it again.".into(),
    explained_by: &[],
    needs_tokens: false,
});

fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let mut floats =
        context.dataset.shards.iter().enumerate().filter(|(_, shard)| shard.tokens() < shard.elements()).peekable();
    if report.require(floats.peek(), &[NON_FINITE_VALUES], SkipCause::NotApplicable, "No file holds floats.").is_none()
        || context.whole_data_for(&[Code::CORRUPT_FRAME, NON_FINITE_VALUES], report).is_none()
    {
        return Ok(None);
    }
    for (index, shard) in floats {
        let findings = match check(context, shard) {
            Err(failure) if failure.code == FailureCode::CorruptFrame => {
                crate::undecodable(index, shard, context.task)?
            }
            findings => findings?,
        };
        findings.into_iter().for_each(|finding| report.add(finding.in_shard(index, &shard.file)));
    }
    Ok(None)
}

fn check(&Context { dataset, task, .. }: &Context, shard: &Shard) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    let TensorStats { elements, nan_count, infinity_count, .. } = summarize(&shard.tensor()?, dataset.threads, task)?;
    if nan_count + infinity_count > 0 {
        let [nans, infinities] = [counted(nan_count, "NaN"), counted(infinity_count, "infinite value")];
        let message = format!("it has {nans} and {infinities} among {}.", counted(elements, "value"));
        let finding = Finding::of(NON_FINITE_VALUES, message).values(0, exact(nan_count + infinity_count));
        findings.push(if nan_count > 0 { finding } else { finding.with_severity(Severity::Warning) });
    }
    if let Some(listed) = &shard.listed {
        findings.extend(crc_mismatch(Code::CHECKSUM_MISMATCH, &listed.crc32, &checksum(shard, task)?));
    }
    Ok(findings)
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
