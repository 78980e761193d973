//! Compares each shard with its manifest and with the other shards. CRC-32s of parts can be combined, so all cores work
//! on one shard.

use std::{
    collections::HashMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use crc32fast::Hasher;

use dataset::{Shard, changed_sidecar};

use super::prelude::*;

/// The codes that this check does not raise itself are raised when the dataset opens.
pub const CHECK: Check = Check {
    codes: &[
        Code::NO_TOKENS,
        Code::MISSING_SHARD,
        DUPLICATE_SHARD,
        Code::MIXED_FORMATS,
        Code::CHECKSUM_MISMATCH,
        Code::UNFINISHED,
        Code::BAD_MANIFEST,
    ],
    thresholds: &[],
    start,
};

pub const DUPLICATE_SHARD: Code = Code(&CodeInfo {
    name: "duplicate-shard",
    severity: Severity::Error,
    title: "Duplicate shards",
    when: "Two shards hold the same tokens.",
    hint: || "A copy was saved under the wrong name, or two workers did the same part. Replace or remove one.".into(),
    explained_by: &[],
    needs_tokens: true,
});

/// Shards that have every id equally often are also compared at this many offsets, since their order may differ.
const PLACES_COMPARED: u64 = 16;
/// Each epoch of a set may be stored as a shard, in another order. A shard is compared with this many of those.
const MAX_SHARDS_COMPARED: usize = 16;

struct Checksums<'a> {
    context: &'a Context<'a>,
    has_manifest: bool,
}

#[derive(Default)]
pub struct ChecksumState {
    header: Hasher,
    payload: Hasher,
    /// The shards, by a hash of their counts.
    by_counts: HashMap<u64, Vec<usize>>,
}

fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let manifest = context.dataset.folders.iter().find_map(|folder| folder.manifest());
    let is_hashed = |shard: &Shard| shard.contents.has_checksum;
    report.require(
        (manifest.is_some() || context.dataset.shards.iter().any(is_hashed)).then_some(()),
        &[Code::CHECKSUM_MISMATCH],
        SkipCause::CannotCheck,
        "There is no manifest, so a change from one valid id to another cannot be detected.",
    );
    context.whole_data_for(&[Code::CHECKSUM_MISMATCH], report);
    Checksums { context, has_manifest: manifest.is_some() }.started()
}

/// `None` if a file's checksum is the one that the manifest lists.
pub fn crc_mismatch(code: Code, listed: &str, actual: &str) -> Option<Finding> {
    let message = || format!("its CRC-32 is {actual}, the manifest says {listed}.");
    (actual != listed).then(|| Finding::of(code, message()).values(listed, actual))
}

fn crc_of(bytes: &[u8]) -> Hasher {
    let mut hasher = Hasher::new();
    hasher.update(bytes);
    hasher
}

impl Probe for Checksums<'_> {
    /// `None` for a shard that no manifest lists.
    type SegmentResult = Option<(Option<Hasher>, Hasher)>;
    type State = ChecksumState;

    fn scan_segment(&self, ScannedSegment { segment, .. }: &ScannedSegment) -> Self::SegmentResult {
        segment.shard.listed.as_ref()?;
        Some(((segment.range.start == 0).then(|| crc_of(segment.header())), crc_of(segment.stored())))
    }

    fn merge(&self, state: &mut ChecksumState, sums: Self::SegmentResult) {
        let Some((header, payload)) = sums else { return };
        if let Some(header) = header {
            (state.header, state.payload) = (header, Hasher::new());
        }
        state.payload.combine(&payload);
    }

    fn shard(&self, state: &mut ChecksumState, scanned: &ScannedShard, report: &mut Report) {
        let (dataset, tokens) = (self.context.dataset, scanned.shard.tokens());
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((tokens, &scanned.counts.ids));
        let alike = state.by_counts.entry(hash).or_default();
        let mut earlier = alike.iter().take(MAX_SHARDS_COMPARED).map(|&index| &dataset.shards[index]);
        let original = earlier.find(|original| self.samples_match(original, scanned.shard));
        alike.extend(original.is_none().then_some(scanned.index));
        if let Some(original) = original {
            let message = format!("it holds the same {} as {}.", counted(tokens, "token"), original.file);
            let finding = scanned.finding(DUPLICATE_SHARD, message).at(0, tokens);
            let other = Some(dataset.place(original.start));
            report
                .add(Finding { other, ..finding.values("tokens of its own", format!("a copy of {}", original.file)) });
        }
        state.header.combine(&state.payload);
        if let Some(finding) = self.against_manifest(scanned, manifest::hex(state.header.clone().finalize())) {
            report.add(finding);
        }
    }
}

impl Checksums<'_> {
    fn samples_match(&self, first: &Shard, second: &Shard) -> bool {
        let sample = |shard: &Shard, at| {
            self.context.dataset.ids(shard.start + at..shard.end().min(shard.start + at + 256)).ok()
        };
        let mut places = (0..first.tokens()).step_by(first.tokens().div_ceil(PLACES_COMPARED) as usize);
        places.all(|at| sample(first, at) == sample(second, at))
    }

    fn against_manifest(&self, scanned: &ScannedShard, crc32: String) -> Option<Finding> {
        let (shard, mismatch) = (scanned.shard, |message| scanned.finding(Code::CHECKSUM_MISMATCH, message));
        let Some(listed) = &shard.listed else {
            let mut folders = self.context.dataset.folders.iter().filter(|_| self.has_manifest);
            let folder =
                folders.find(|it| it.whole && it.manifest().is_some() && shard.path.parent() == Some(&it.path))?;
            let hint = match folder.is_appended_to() {
                true => "An append stopped while it moved its shards in. Run it again, and it finishes.",
                false => "Another run probably left it here, and a trainer would read it too. Move it away.",
            };
            let finding = mismatch("the manifest of its folder does not list it.".into());
            return Some(finding.with_hint(hint).values("a listed shard", "an unlisted one"));
        };
        if listed.tokens != shard.tokens() {
            let (expected, actual) = (exact(listed.tokens), exact(shard.tokens()));
            return Some(
                mismatch(format!("it holds {actual} tokens, the manifest says {expected}.")).values(expected, actual),
            );
        }
        if scanned.counts.tokens != shard.tokens() {
            return None;
        }
        if let Some(finding) = crc_mismatch(Code::CHECKSUM_MISMATCH, &listed.crc32, &crc32) {
            return Some(finding.in_shard(scanned.index, &shard.file));
        }
        let change = changed_sidecar(shard, self.context.task)?;
        Some(mismatch(change).values("the sidecar that was written", "another, or none"))
    }
}
