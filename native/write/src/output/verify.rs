//! Checks what an earlier run wrote before a job keeps it. Otherwise damage would end up in a set that looks whole.

use std::{
    ops::Range,
    path::{Path, PathBuf},
};

use crc32fast::Hasher;

use base::{
    failure::{Failure, FailureCode, Result},
    task::Task,
};
use dataset::{Dataset, OpenOptions};
use formats::{archive::Preset, tensor::read_sequentially};
use manifest::WrittenShard;
use storage::{FileReader, ReadMode, access};

use crate::plan::start_again;

pub fn lost(path: &Path) -> Failure {
    Failure::at(
        FailureCode::CannotResume,
        path,
        "this part of the job's output is missing or cut short.",
        start_again(),
    )
}

fn changed(path: &Path) -> Failure {
    let cause = "this part of the job's output has changed since it was written.";
    Failure::at(FailureCode::CannotResume, path, cause, start_again())
}

/// The checksum of a range of a file, which must equal `expected` if that is known.
pub fn saved_part(path: &Path, range: Range<u64>, expected: Option<u32>, task: &Task) -> Result<Hasher> {
    if range.start > range.end || !access::metadata(path).is_ok_and(|metadata| metadata.len() >= range.end) {
        return Err(lost(path));
    }
    let (file, mut checksum) = (FileReader::open(path, ReadMode::Sequential)?.with_cancellation(task), Hasher::new());
    task.add_total_bytes(range.end - range.start);
    file.for_each_block(range, |block| {
        task.advance(block.len() as u64, 0, 0);
        checksum.update(block);
        Ok(())
    })?;
    if expected.is_none_or(|crc32| crc32 == checksum.clone().finalize()) { Ok(checksum) } else { Err(changed(path)) }
}

/// An archive's checksum is that of the file that it was made from.
fn checksum_of_original(archive: &Path, task: &Task) -> Result<Hasher> {
    let options = OpenOptions { paths: vec![archive.into()], bypass_page_cache: Some(true), ..OpenOptions::default() };
    let dataset = Dataset::open(&options, &|_| Err(Failure::internal("no tokenizer is needed")), task)?;
    let (shard, mut checksum) = (dataset.shard(0)?, Hasher::new());
    checksum.update(shard.contents.origin.as_ref().map_or(&[], |origin| &origin.header));
    read_sequentially(&shard.tensor()?, &Preset::LowMemory.settings(), &mut |_| {}, |piece| {
        checksum.update(piece);
        task.check_cancelled()
    })?;
    Ok(checksum)
}

/// `place` gives the path of each of the shard's files, which may still have its partial name.
pub fn shard(shard: &WrittenShard, is_archive: bool, place: impl Fn(&str) -> PathBuf, task: &Task) -> Result<()> {
    let sidecars = shard.sidecars.iter().map(|sidecar| (&sidecar.file, &sidecar.crc32, false));
    for (name, crc32, is_archive) in sidecars.chain([(&shard.file, &shard.crc32, is_archive)]) {
        let path = place(name);
        let named = path.with_file_name(name);
        let bytes = access::metadata(&path).map_err(|_| lost(&named))?.len();
        let checksum =
            if is_archive { checksum_of_original(&path, task) } else { saved_part(&path, 0..bytes, None, task) };
        task.check_cancelled()?;
        if checksum.ok().is_none_or(|checksum| manifest::hex(checksum.finalize()) != *crc32) {
            return Err(changed(&named));
        }
    }
    Ok(())
}
