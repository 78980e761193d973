//! Compares a shard's sidecar files with the manifest.

use std::path::Path;

use base::{failure::Result, task::Task};
use storage::{FileReader, ReadMode};

use crate::Shard;

fn checksum(path: &Path, task: &Task) -> Result<String> {
    let (file, mut checksum) = (FileReader::open(path, ReadMode::Sequential)?, crc32fast::Hasher::new());
    file.for_each_block(0..file.size(), |block| task.check_cancelled().map(|()| checksum.update(block)))?;
    Ok(manifest::hex(checksum.finalize()))
}

/// Describes the first sidecar that is unreadable or has the wrong checksum.
pub fn changed_sidecar(shard: &Shard, task: &Task) -> Option<String> {
    shard.listed.as_ref()?.sidecars.iter().find_map(|listed| {
        let path = shard.path.with_file_name(&listed.file);
        match checksum(&path, task) {
            Ok(crc32) if crc32 == listed.crc32 => None,
            Ok(crc32) => Some(format!("the CRC-32 of {} is {crc32}, the manifest says {}.", listed.file, listed.crc32)),
            Err(failure) => {
                Some(format!("the manifest lists {} with it, which {}", listed.file, failure.cause_at(&path)))
            }
        }
    })
}
