//! What the scan of tokens cannot check: compressed frames that fail to decompress, and tensors of floats.

use super::{Code, Finding, Report};
use crate::{
    dataset::{Dataset, Shard},
    failure::{FailureCode, Result},
    pack::manifest,
    stream::{Preset, read_stream},
    task::Task,
};

/// The checks that mean something for data without tokens.
const OF_ANY_FILE: &[Code] = &[
    Code::Unreadable,
    Code::NotAShard,
    Code::BadHeader,
    Code::Truncated,
    Code::TrailingBytes,
    Code::CorruptFrame,
    Code::MissingShard,
    Code::MixedFormats,
    Code::ChecksumMismatch,
    Code::Unfinished,
    Code::BadManifest,
];

/// Decompresses each frame that nobody has yet.
pub fn damaged_frames(index: usize, shard: &Shard, task: &Task) -> Result<Vec<Finding>> {
    let Some(frames) = shard.contents.frames.as_ref().filter(|_| shard.elements() > 0) else { return Ok(vec![]) };
    let (tensor, mut findings) = (shard.tensor()?, Vec::new());
    for (number, frame) in frames.frames.iter().enumerate() {
        task.proceed()?;
        if let Err(why) = tensor.verify(frames, number)? {
            let damage = frame.corrupt(&why);
            let finding = Finding::new(damage.code, damage.cause, damage.hint).in_shard(index, shard);
            findings.push(Finding { token_offset: Some(frame.content.start / shard.bytes_of(1)), ..finding });
        }
    }
    Ok(findings)
}

pub fn floats(dataset: &Dataset, sampled: bool, report: &mut Report, task: &Task) -> Result<()> {
    for (index, shard) in dataset.shards.iter().enumerate().filter(|(_, shard)| shard.tokens() < shard.elements()) {
        if dataset.tokens == 0 {
            let of_tokens = Code::ALL.iter().filter(|code| !OF_ANY_FILE.contains(code));
            of_tokens.for_each(|&code| report.skip(code, "The data is floats, not tokens."));
        }
        if sampled {
            report.skip(Code::CorruptFrame, "It needs all of the data, and only headers were read.");
            continue;
        }
        match (checksum(shard, task), &shard.listed) {
            (Err(failure), _) if failure.code == FailureCode::CorruptFrame => {
                damaged_frames(index, shard, task)?.into_iter().for_each(|finding| report.add(finding));
            }
            (Err(failure), _) => return Err(failure),
            (Ok(crc32), Some(listed)) if crc32 != listed.crc32 => {
                let message = format!("its CRC-32 is {crc32}, the manifest says {}.", listed.crc32);
                let finding = Finding::of(Code::ChecksumMismatch, message).values(&listed.crc32, crc32);
                report.add(finding.in_shard(index, shard));
            }
            _ => {}
        }
    }
    Ok(())
}

fn checksum(shard: &Shard, task: &Task) -> Result<String> {
    let (tensor, mut sum) = (shard.tensor()?, crc32fast::Hasher::new());
    task.expect_bytes(tensor.layout.data_bytes());
    sum.update(&shard.header(&tensor)?);
    read_stream(&tensor, &Preset::Fast.settings(), &mut |_| {}, |bytes| {
        sum.update(bytes);
        task.advance(bytes.len() as u64, 0, 0);
        task.proceed()
    })?;
    Ok(manifest::hex(sum.finalize()))
}
