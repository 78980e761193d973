//! Reads what is converted from start to end, and holds it against its manifest.

use std::ops::Range;

use crc32fast::Hasher;

use crate::{
    checks,
    dataset::{Dataset, Shard},
    failure::{Failure, FailureCode, Result},
    pack::manifest,
    stream::{StreamSettings, read_stream_from},
    task::Task,
    tensor::HeldIds,
};

const CHANGED: &str =
    "It changed after it was written. Copy it again, or move the manifest away to convert it as it is.";

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub dataset: &'a Dataset,
    pub settings: &'a StreamSettings,
    pub task: &'a Task,
}

/// The checksum of a part of a shard. One that starts the shard covers its header too.
pub(super) struct Sum<'a> {
    shard: &'a Shard,
    elements: Range<u64>,
    pub checksum: Hasher,
}

impl Reader<'_> {
    /// Visits whole elements: as they are stored, and as ids.
    pub fn read<'s>(
        self,
        shard: &'s Shard,
        elements: Range<u64>,
        mut visit: impl FnMut(&[u8], &HeldIds) -> Result<()>,
    ) -> Result<Sum<'s>> {
        let (mut tensor, mut checksum, mut pending) = (shard.tensor()?, Hasher::new(), bytes::BytesMut::new());
        if elements.start == 0 {
            checksum.update(&shard.header(&tensor)?);
        }
        let layout = tensor.layout;
        tensor.layout.elements = elements.end;
        read_stream_from(&tensor, elements.start, self.settings, &mut |_| {}, |piece| {
            self.task.proceed()?;
            checksum.update(piece);
            pending.extend_from_slice(piece);
            let whole = pending.split_to(pending.len() - pending.len() % layout.dtype.width()).freeze();
            visit(&whole, &HeldIds::new(whole.clone(), layout))
        })?;
        Ok(Sum { shard, elements, checksum })
    }

    /// The first place of an id in a range of the stream. A frame may be too large for the chunk cache, so this too
    /// reads in order.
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

    /// Before a shard is first read: a new index or manifest would vouch for damaged sidecars.
    pub fn expect_sound_sidecars(self, shard: &Shard) -> Result<()> {
        let damaged = |cause, hint| Err(Failure::at(FailureCode::DamagedInput, &shard.path, cause, hint));
        if let Some(change) = checks::changed_sidecar(shard, self.task) {
            self.task.proceed()?;
            return damaged(change, CHANGED);
        }
        let found = shard.contents.audit.iter().map(|audit| audit.run(self.task)).next().transpose()?;
        found.into_iter().flatten().next().map_or(Ok(()), |damage| damaged(damage.cause, damage.hint))
    }
}

impl Sum<'_> {
    /// Adds this to the checksum of the parts before it, and gives that of all. A shard that is then whole is verified.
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
