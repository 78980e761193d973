//! Each shard against its manifest. CRC-32 can be put together from parts, so one shard is summed on all cores.

use std::{collections::BTreeMap, sync::Mutex};

use crc32fast::Hasher;

use super::{Code, Finding, Probe, Report};
use crate::{
    dataset::Dataset,
    pack::manifest,
    scan::{Counts, InOrder, Observer, Seen},
    wording::exact,
};

struct Checksums<'a> {
    dataset: &'a Dataset,
    /// By shard and offset.
    parts: Mutex<BTreeMap<(usize, u64), Hasher>>,
}

pub fn start<'a>(dataset: &'a Dataset, report: &mut Report) -> Option<Box<dyn Probe + 'a>> {
    if dataset.folders.iter().all(|folder| folder.manifest().is_none()) {
        report.skip(Code::ChecksumMismatch, "There is no manifest, so a changed but legal id cannot be seen.");
        return None;
    }
    Some(Box::new(Checksums { dataset, parts: Mutex::default() }))
}

impl Observer for Checksums<'_> {
    fn shard(&self, _: usize, _: &Counts) {}

    fn segment(&self, &Seen { segment, .. }: &Seen) -> InOrder<'_> {
        if segment.shard.listed.is_some() {
            let mut part = Hasher::new();
            if segment.range.start == 0 {
                part.update(segment.header());
            }
            part.update(segment.tokens().as_bytes());
            self.parts.lock().unwrap().insert((segment.shard_index, segment.range.start), part);
        }
        Box::new(|| {})
    }
}

impl Probe for Checksums<'_> {
    fn finish(&mut self, report: &mut Report) {
        let parts = self.parts.get_mut().unwrap();
        for (index, shard) in self.dataset.shards.iter().enumerate().filter(|(_, shard)| !shard.damaged) {
            let changed = "It changed after it was written. Copy it again, or tokenize again.";
            let (message, hint) = match &shard.listed {
                Some(listed) if listed.tokens != shard.tokens() => (
                    format!("it holds {} tokens, the manifest says {}.", exact(shard.tokens()), exact(listed.tokens)),
                    changed,
                ),
                Some(listed) => {
                    let mut whole = Hasher::new();
                    parts.range((index, 0)..(index + 1, 0)).for_each(|(_, part)| whole.combine(part));
                    let actual = manifest::hex(whole.finalize());
                    if actual == listed.crc32 {
                        continue;
                    }
                    (format!("its CRC-32 is {actual}, the manifest says {}.", listed.crc32), changed)
                }
                None if self
                    .dataset
                    .folders
                    .iter()
                    .any(|it| it.whole && it.manifest().is_some() && shard.path.parent() == Some(&it.path)) =>
                {
                    (
                        "the manifest of its folder does not list it.".into(),
                        "Another run probably left it here, and a trainer would read it too. Move it away.",
                    )
                }
                None => continue,
            };
            report.add(Finding::new(Code::ChecksumMismatch, message, hint).in_shard(index, shard));
        }
    }
}
