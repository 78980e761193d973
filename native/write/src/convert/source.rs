//! Reads a conversion's source sequentially, and verifies it against its manifest.

use std::ops::Range;

use crc32fast::Hasher;

use base::{
    failure::{Failure, FailureCode, Result},
    parallel,
    task::{Phase, Task},
    text::Text,
};
use dataset::{Dataset, Shard};
use formats::{
    ShardFormat,
    archive::{ArchiveSettings, Preset},
    tensor::{IdBuffer, read_sequentially_from},
};

use crate::output::verify;

const CHANGED: &str = "It changed after it was written. Copy it again, or move the manifest away to use it as it is.";

#[derive(Clone, Copy)]
pub(crate) struct SourceReader<'a> {
    pub dataset: &'a Dataset,
    pub settings: &'a ArchiveSettings,
    pub task: &'a Task,
}

/// The checksum of a part of a shard. The first part's also covers the header.
pub(crate) struct PartChecksum<'a> {
    shard: &'a Shard,
    elements: Range<u64>,
    pub checksum: Hasher,
}

/// Verifies a whole dataset, for a job that will not read it in order.
pub fn ensure_intact(dataset: &Dataset, task: &Task) -> Result<()> {
    let reader = SourceReader { dataset, settings: &Preset::LowMemory.settings(), task };
    let verify = |shard: &Shard| {
        reader.ensure_intact_sidecars(shard)?;
        let elements = 0..shard.elements();
        let part = match shard.layout.filter(|_| shard.listed.is_some()) {
            None => return Ok(()),
            Some(layout) if layout.format == ShardFormat::Stream => reader.read(shard, elements, |_, _| Ok(()))?,
            Some(_) => PartChecksum {
                shard,
                elements,
                checksum: verify::saved_part(&shard.path, 0..shard.bytes(), None, task)?,
            },
        };
        part.after(0).map(drop)
    };
    task.start_new_pass(Phase::Verifying, 0);
    parallel::in_order(task, dataset.threads, dataset.shards.iter().map(Ok), || &verify, Ok)
}

impl SourceReader<'_> {
    /// Calls `visit` with blocks of whole elements, both as stored bytes and as ids.
    pub fn read<'s>(
        self,
        shard: &'s Shard,
        elements: Range<u64>,
        mut visit: impl FnMut(&[u8], &IdBuffer) -> Result<()>,
    ) -> Result<PartChecksum<'s>> {
        let (mut tensor, mut checksum, mut pending) = (shard.tensor()?, Hasher::new(), bytes::BytesMut::new());
        if elements.start == 0 {
            checksum.update(&shard.header(&tensor)?);
        }
        let layout = tensor.layout;
        tensor.layout.elements = elements.end;
        read_sequentially_from(&tensor, elements.start, self.settings, &mut |_| {}, |piece| {
            self.task.check_cancelled()?;
            checksum.update(piece);
            pending.extend_from_slice(piece);
            let whole = pending.split_to(pending.len() - pending.len() % layout.dtype.width()).freeze();
            visit(&whole, &IdBuffer::new(whole.clone(), layout))
        })?;
        Ok(PartChecksum { shard, elements, checksum })
    }

    /// The first position of an id in a range of the stream. It reads sequentially, since a frame may be too large for
    /// the chunk cache.
    pub fn find(self, id: u32, range: Range<u64>) -> Result<Option<u64>> {
        let (mut at, mut found) = (range.start, None);
        for (shard, inside) in self.dataset.parts(range) {
            let outcome = self.read(shard, inside, |_, ids| {
                ids.tokens().find(id, |index| found = found.or(Some(at + index as u64)));
                at += ids.tokens().len() as u64;
                found.map_or(Ok(()), |_| Err(Failure::internal("read far enough")))
            });
            if found.is_some() {
                break;
            }
            outcome?;
        }
        Ok(found)
    }

    /// Call before first reading a shard. Otherwise a damaged sidecar would end up in a new, valid-looking index or
    /// manifest.
    pub fn ensure_intact_sidecars(self, shard: &Shard) -> Result<()> {
        let damaged = |cause: String, hint: Text| Err(Failure::at(FailureCode::DamagedInput, &shard.path, cause, hint));
        if let Some(change) = dataset::changed_sidecar(shard, self.task) {
            self.task.check_cancelled()?;
            return damaged(change, CHANGED.into());
        }
        let found = shard.contents.audit.iter().map(|audit| audit.run(self.task)).next().transpose()?;
        found.into_iter().flatten().next().map_or(Ok(()), |damage| damaged(damage.cause, damage.hint))
    }
}

impl PartChecksum<'_> {
    /// Combines this with the checksum of the earlier parts, and returns the result. After a shard's last part, it
    /// verifies the result against the manifest.
    pub fn after(&self, earlier: u32) -> Result<u32> {
        let mut checksum = Hasher::new_with_initial(if self.elements.start == 0 { 0 } else { earlier });
        checksum.combine(&self.checksum);
        let (crc32, is_whole) = (checksum.finalize(), self.elements.end == self.shard.elements());
        match self.shard.listed.as_ref().filter(|listed| is_whole && listed.crc32 != manifest::hex(crc32)) {
            Some(listed) => {
                let cause = format!("its CRC-32 is {}, the manifest says {}.", manifest::hex(crc32), listed.crc32);
                Err(Failure::at(FailureCode::DamagedInput, &self.shard.path, cause, CHANGED))
            }
            None => Ok(crc32),
        }
    }
}
