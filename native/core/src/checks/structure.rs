//! The checks that need only names, headers and manifests.

use std::collections::{BTreeMap, HashSet};

use super::{Code, Finding, Report, containers};
use crate::{
    access,
    dataset::{Dataset, Folder, Shard},
    formats::ShardFormat,
    pack::{array, manifest},
    wording::{counted, exact},
};

pub fn from_headers(dataset: &Dataset) -> Report {
    let mut report = Report::new(dataset);
    dataset.damage.iter().for_each(|finding| report.add(finding.clone()));
    mixed_formats(dataset, &mut report);
    mixed_settings(dataset, &mut report);
    for folder in &dataset.folders {
        against_manifest(folder, &mut report);
    }
    containers::from_headers(dataset, &mut report);
    gaps_in_numbering(dataset, &mut report);
    if dataset.folders.iter().all(|folder| folder.manifest.is_none()) {
        report.skip(Code::BadManifest, "There is no manifest.");
        report.skip(Code::Unfinished, "There is no manifest to say how the shards were written.");
    }
    report
}

fn mixed_formats(dataset: &Dataset, report: &mut Report) {
    let Some(usual) = dataset.usual_layout() else { return };
    for (index, shard) in dataset.shards.iter().enumerate() {
        let Some(layout) = shard.layout.filter(|it| (it.format, it.dtype) != (usual.format, usual.dtype)) else {
            continue;
        };
        let [expected, actual] = [usual, layout].map(|it| match it.format {
            ShardFormat::Llmc if layout.format == usual.format => format!("{}-bit ids", it.dtype.bits()),
            format => format!("{} in {} format", it.dtype.name(), format!("{format:?}").to_lowercase()),
        });
        let message = format!("it holds {actual}, where the set holds {expected}.");
        report.add(Finding::of(Code::MixedFormats, message).in_shard(index, shard).values(expected, actual));
    }
}

/// nanotron and lit-gpt read one file's settings, and take them for those of all.
fn mixed_settings(dataset: &Dataset, report: &mut Report) {
    let setting = |Shard { layout, contents, .. }: &Shard| match layout.map(|layout| layout.format)? {
        ShardFormat::Litgpt => Some(format!("chunks of {}", counted(*contents.shape.first()?, "token"))),
        _ => Some(format!("the tokenizer \"{}\"", contents.tokenizer_name.as_ref()?)),
    };
    let settings: Vec<_> = dataset.shards.iter().map(setting).collect();
    let mut counts = BTreeMap::new();
    settings.iter().flatten().for_each(|setting| *counts.entry(setting).or_insert(0) += 1);
    let Some(usual) = settings.iter().flatten().rev().max_by_key(|setting| counts[setting]) else { return };
    for (index, (shard, setting)) in dataset.shards.iter().zip(&settings).enumerate() {
        let is_damaged =
            [Code::MixedFormats, Code::Truncated, Code::TrailingBytes].iter().any(|&it| report.has_fault(it, index));
        if let Some(actual) = setting.as_ref().filter(|&setting| setting != usual && !is_damaged) {
            let message = format!("it was written with {actual}, and the set with {usual}.");
            report.add(Finding::of(Code::MixedFormats, message).in_shard(index, shard).values(usual, actual));
        }
    }
}

fn against_manifest(folder: &Folder, report: &mut Report) {
    let file = |name: &str| format!("{}{name}", folder.prefix);
    match &folder.manifest {
        None if folder.unfinished => {
            let finding = match array::what_is_left(&folder.path) {
                Some((message, hint)) => Finding::new(Code::Unfinished, message, hint),
                None => Finding::of(
                    Code::Unfinished,
                    "the job that wrote this folder has not finished, so shards are missing.",
                ),
            };
            report.add(finding.values("a manifest", "none").in_file(file(crate::pack::UNFINISHED_MARKER)));
        }
        Some(Err(cause)) => {
            let message = format!("the manifest {cause}, so the shards cannot be compared with it.");
            report.add(Finding::of(Code::BadManifest, message).in_file(file(manifest::FILE)));
        }
        Some(Ok(manifest)) if folder.whole => {
            for shard in
                manifest.shards.iter().filter(|shard| access::symlink_metadata(folder.path.join(&shard.file)).is_err())
            {
                let message =
                    format!("the manifest lists this shard of {} tokens, and it is not here.", exact(shard.tokens));
                report.add(
                    Finding::of(Code::MissingShard, message).values("a shard", "no file").in_file(file(&shard.file)),
                );
            }
        }
        _ => {}
    }
}

fn gaps_in_numbering(dataset: &Dataset, report: &mut Report) {
    // Other trainers' files are often named by hand, where a number may be a year or a size. Counters are padded.
    let always_counted =
        dataset.usual_layout().is_none_or(|it| matches!(it.format, ShardFormat::Llmc | ShardFormat::Stream));
    let mut counters = HashSet::new();
    for (index, shard) in dataset.shards.iter().enumerate() {
        let (name, path) = (&shard.name, shard.path.parent());
        let Some(folder) = dataset.folders.iter().find(|folder| Some(folder.path.as_path()) == path) else { continue };
        let Some(number) = name.number.filter(|_| !(folder.whole && folder.manifest().is_some())) else { continue };
        let series = (path, &name.series, &name.ending);
        counters.extend((name.is_padded() || (always_counted && name.words_after().is_empty())).then_some(series));
        if !counters.contains(&series) || (folder.whole && containers::is_counted_elsewhere(dataset, shard)) {
            continue;
        }
        let previous = dataset.shards[..index].last().filter(|other| {
            other.path.parent() == path && (&other.name.series, &other.name.ending) == (&name.series, &name.ending)
        });
        let expected = match previous.and_then(|previous| previous.name.number) {
            Some(previous) => previous.saturating_add(1),
            // llm.c gives number 0 to validation and starts train at 1.
            None if folder.whole && name.split.is_some() && shard.contents.container.is_none() => 1,
            None => continue,
        };
        // A shard that lies there and was not asked for is not missing.
        if expected < number && !access::exists(folder.path.join(name.sibling(expected))) {
            let missing = match number - expected {
                1 => "this shard is missing".into(),
                count => format!("this shard and the next {} are missing", exact(count - 1)),
            };
            let message = format!("{missing}: the numbering goes on at {}.", name.sibling(number));
            let file = format!("{}{}", folder.prefix, name.sibling(expected));
            report.add(Finding::of(Code::MissingShard, message).values("a shard", "no file").in_file(file));
        }
    }
}
