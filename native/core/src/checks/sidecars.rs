//! The files that a format keeps beside a shard, against the manifest.

use std::{
    io::{self, Read},
    path::Path,
};

use crate::{access, dataset::Shard, pack::manifest, task::Task};

fn checksum(path: &Path, task: &Task) -> io::Result<String> {
    let (mut file, mut buffer, mut checksum) = (access::open(path)?, vec![0; 256 << 10], crc32fast::Hasher::new());
    while let length @ 1.. = file.read(&mut buffer)? {
        task.proceed().map_err(|_| io::ErrorKind::Interrupted)?;
        checksum.update(&buffer[..length]);
    }
    Ok(manifest::hex(checksum.finalize()))
}

/// What has become of the first one that is not as it was written.
pub fn changed_sidecar(shard: &Shard, task: &Task) -> Option<String> {
    shard.listed.as_ref()?.sidecars.iter().find_map(|listed| {
        match checksum(&shard.path.with_file_name(&listed.file), task) {
            Ok(crc32) if crc32 == listed.crc32 => None,
            Ok(crc32) => Some(format!("the CRC-32 of {} is {crc32}, the manifest says {}.", listed.file, listed.crc32)),
            Err(error) => Some(format!("the manifest lists {} with it, which cannot be read ({error}).", listed.file)),
        }
    })
}
