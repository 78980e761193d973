//! Each shard against its manifest and against the other shards. CRC-32 can be put together from parts, so one
//! shard is summed on all cores.

use std::collections::HashMap;

use crc32fast::Hasher;

use super::prelude::*;
use crate::{checks::changed_sidecar, dataset::Shard, pack::manifest};

/// Shards with equal checksums are compared at this many places, since 20,000 shards give a chance collision.
const PLACES_COMPARED: u64 = 16;

struct Checksums<'a> {
    context: &'a Context<'a>,
    has_manifest: bool,
}

#[derive(Default)]
pub struct Sums {
    header: Hasher,
    payload: Hasher,
    /// By token count and payload checksum, the first shard that had them.
    first_with: HashMap<(u64, u32), usize>,
}

pub fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let manifest = context.dataset.folders.iter().find_map(|folder| folder.manifest());
    let is_hashed = |shard: &Shard| shard.contents.container.is_some() && shard.contents.audit.is_some();
    report.require(
        (manifest.is_some() || context.dataset.shards.iter().any(is_hashed)).then_some(()),
        &[Code::ChecksumMismatch],
        "There is no manifest, so a changed but legal id cannot be seen.",
    );
    context.whole_data_for(&[Code::ChecksumMismatch], report);
    Checksums { context, has_manifest: manifest.is_some() }.started()
}

fn sum(bytes: &[u8]) -> Hasher {
    let mut hasher = Hasher::new();
    hasher.update(bytes);
    hasher
}

impl Probe for Checksums<'_> {
    type Look = (Option<Hasher>, Hasher);
    type State = Sums;

    fn look(&self, Seen { segment, .. }: &Seen) -> Self::Look {
        ((segment.range.start == 0).then(|| sum(segment.header())), sum(segment.stored()))
    }

    fn merge(&self, sums: &mut Sums, (header, payload): Self::Look) {
        if let Some(header) = header {
            (sums.header, sums.payload) = (header, Hasher::new());
        }
        sums.payload.combine(&payload);
    }

    fn shard(&self, sums: &mut Sums, subject: &Subject, report: &mut Report) {
        let (dataset, tokens) = (self.context.dataset, subject.shard.tokens());
        let first = *sums.first_with.entry((tokens, sums.payload.clone().finalize())).or_insert(subject.index);
        let original = &dataset.shards[first];
        if first != subject.index && self.look_alike(original, subject.shard) {
            let message = format!("it holds the same {} as {}.", counted(tokens, "token"), original.file);
            let finding = subject.finding(Code::DuplicateShard, message).at(0, tokens);
            let other = Some(Place::of(dataset, original.start));
            report
                .add(Finding { other, ..finding.values("tokens of its own", format!("a copy of {}", original.file)) });
        }
        sums.header.combine(&sums.payload);
        if let Some(finding) = self.against_manifest(subject, manifest::hex(sums.header.clone().finalize())) {
            report.add(finding);
        }
    }
}

impl Checksums<'_> {
    fn look_alike(&self, first: &Shard, second: &Shard) -> bool {
        let sample = |shard: &Shard, at| {
            self.context.dataset.ids(shard.start + at..shard.end().min(shard.start + at + 256)).ok()
        };
        let mut places = (0..first.tokens()).step_by(first.tokens().div_ceil(PLACES_COMPARED) as usize);
        places.all(|at| sample(first, at) == sample(second, at))
    }

    fn against_manifest(&self, subject: &Subject, crc32: String) -> Option<Finding> {
        let (shard, mismatch) = (subject.shard, |message| subject.finding(Code::ChecksumMismatch, message));
        let Some(listed) = &shard.listed else {
            let mut folders = self.context.dataset.folders.iter().filter(|_| self.has_manifest);
            folders.find(|it| it.whole && it.manifest().is_some() && shard.path.parent() == Some(&it.path))?;
            let hint = "Another run probably left it here, and a trainer would read it too. Move it away.";
            let finding = mismatch("the manifest of its folder does not list it.".into());
            return Some(finding.with_hint(hint).values("a listed shard", "an unlisted one"));
        };
        if listed.tokens != shard.tokens() {
            let (expected, actual) = (exact(listed.tokens), exact(shard.tokens()));
            return Some(
                mismatch(format!("it holds {actual} tokens, the manifest says {expected}.")).values(expected, actual),
            );
        }
        if subject.counts.tokens != shard.tokens() {
            return None;
        }
        if crc32 != listed.crc32 {
            let message = format!("its CRC-32 is {crc32}, the manifest says {}.", listed.crc32);
            return Some(mismatch(message).values(&listed.crc32, crc32));
        }
        let change = changed_sidecar(shard, self.context.task)?;
        Some(mismatch(change).values("the sidecar that was written", "another, or none"))
    }
}
