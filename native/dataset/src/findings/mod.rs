//! The checks of a whole set that need only names, headers and manifests.

mod listings;
mod sidecars;

pub use sidecars::changed_sidecar;

use std::collections::{BTreeMap, HashSet};

use base::{
    model::{Code, Finding, Report, SkipCause, Verdict},
    text::{Command, text},
    wording::exact,
};
use formats::ShardFormat;
use manifest::tasks::TaskFolder;
use storage::access;

use crate::{Dataset, Folder, LoadTokenizer, Shard, interpretation::tokenizer::recorded_in};

/// Returns the findings of each file's header, plus those about the set as a whole.
pub fn check_set(dataset: &Dataset) -> Report {
    let mut report = dataset.header_report.clone();
    mixed_formats(dataset, &mut report);
    mixed_settings(dataset, &mut report);
    for folder in &dataset.folders {
        against_manifest(folder, &mut report);
    }
    listings::check(dataset, &mut report);
    gaps_in_numbering(dataset, &mut report);
    if dataset.folders.iter().all(|folder| folder.manifest.is_none()) {
        report.skip(Code::BAD_MANIFEST, SkipCause::NotApplicable, "There is no manifest.");
        report.skip(
            Code::UNFINISHED,
            SkipCause::NotApplicable,
            "There is no manifest to say how the shards were written.",
        );
    }
    no_tokens(dataset, &mut report);
    report
}

fn no_tokens(dataset: &Dataset, report: &mut Report) {
    if dataset.shards.iter().any(|shard| shard.elements() > 0) {
        return;
    }
    if report.verdicts().contains(&Verdict::Error)
        || report.faults_of(Code::UNFINISHED) + report.faults_of(Code::MISSING_SHARD) > 0
    {
        return report.skip_as_explained(Code::NO_TOKENS);
    }
    report.add(Finding::of(Code::NO_TOKENS, "the set holds no tokens.").values("at least 1", 0));
}

/// Two files can hold one tokenizer, so those with different checksums are compared by their tokens.
pub fn mixed_tokenizers(Dataset { folders, shards, header_report, .. }: &mut Dataset, load: LoadTokenizer) {
    let mut recorded = folders.iter().filter_map(|folder| Some((folder, folder.manifest()?.tokenizer.as_ref()?)));
    let Some((first, usual)) = recorded.next() else { return };
    let has_same_tokens =
        |other| Some(recorded_in(first, load)?.vocabulary.has_same_tokens(&recorded_in(other, load)?.vocabulary));
    for (other, record) in
        recorded.filter(|(other, it)| it.crc32 != usual.crc32 && has_same_tokens(other) != Some(true))
    {
        let [expected, actual] = [usual, record].map(|it| format!("{} ({} ids)", it.name, exact(it.vocab_size.into())));
        let message =
            format!("it names the tokenizer {actual}, and {}{} names {expected}.", first.prefix, manifest::FILE);
        let hint = "One id means different text in each. Train on one of them, or tokenize both with one tokenizer.";
        let finding = Finding::new(Code::MIXED_FORMATS, message, hint).values(expected, actual);
        let inside = (0..shards.len()).filter(|&index| shards[index].path.parent() == Some(&other.path));
        header_report.add_in_shards(inside, finding.in_file(format!("{}{}", other.prefix, manifest::FILE)));
    }
}

fn mixed_formats(dataset: &Dataset, report: &mut Report) {
    let Some(usual) = dataset.main_layout() else { return };
    for (index, shard) in dataset.shards.iter().enumerate() {
        let Some(layout) = shard.layout.filter(|it| (it.format, it.dtype) != (usual.format, usual.dtype)) else {
            continue;
        };
        // The files of a checkpoint hold different tensors, each of its own type.
        let is_other_tensor = |other: &Shard| other.contents.name != shard.contents.name;
        let are_weights =
            [layout, usual].iter().all(|it| it.format == ShardFormat::Safetensors && !it.dtype.is_integer());
        if are_weights && dataset.shards.iter().any(is_other_tensor) {
            continue;
        }
        let only_width_differs = layout.format == usual.format
            && layout.dtype.is_integer()
            && usual.dtype.is_integer()
            && layout.dtype.bits() != usual.dtype.bits();
        let [expected, actual] = [usual, layout].map(|it| match only_width_differs {
            true => format!("{}-bit ids", it.dtype.bits()),
            false => format!("{} in {} format", it.dtype.name(), format!("{:?}", it.format).to_lowercase()),
        });
        let message = format!("it holds {actual}, where the set holds {expected}.");
        report.add(Finding::of(Code::MIXED_FORMATS, message).in_shard(index, &shard.file).values(expected, actual));
    }
}

fn mixed_settings(dataset: &Dataset, report: &mut Report) {
    let settings: Vec<_> = dataset.shards.iter().map(|shard| shard.contents.shared_setting.clone()).collect();
    let mut counts = BTreeMap::new();
    settings.iter().flatten().for_each(|setting| *counts.entry(setting).or_insert(0) += 1);
    let Some(usual) = settings.iter().flatten().rev().max_by_key(|setting| counts[setting]) else { return };
    for (index, (shard, setting)) in dataset.shards.iter().zip(&settings).enumerate() {
        let is_damaged =
            [Code::MIXED_FORMATS, Code::TRUNCATED, Code::TRAILING_BYTES].iter().any(|&it| report.has_fault(it, index));
        if let Some(actual) = setting.as_ref().filter(|&setting| setting != usual && !is_damaged) {
            let message = format!("it was written with {actual}, and the set with {usual}.");
            report.add(Finding::of(Code::MIXED_FORMATS, message).in_shard(index, &shard.file).values(usual, actual));
        }
    }
}

fn against_manifest(folder: &Folder, report: &mut Report) {
    let file = |name: &str| format!("{}{name}", folder.prefix);
    match &folder.manifest {
        None if folder.unfinished => {
            let finding = match TaskFolder::read(&folder.path).map(|tasks| tasks.describe_unfinished()) {
                Some(Some((message, hint))) => Finding::new(Code::UNFINISHED, message, hint),
                Some(None) => Finding::new(
                    Code::UNFINISHED,
                    "every task has finished, but they are not merged.",
                    text!("Run {} on this folder.", Command::Merge),
                ),
                None => Finding::of(
                    Code::UNFINISHED,
                    "the job that wrote this folder has not finished, so shards are missing.",
                ),
            };
            report.add(finding.values("a manifest", "none").in_file(file(manifest::UNFINISHED_MARKER)));
        }
        Some(Err(cause)) => {
            let message = format!("the manifest {cause}, so the shards cannot be compared with it.");
            report.add(Finding::of(Code::BAD_MANIFEST, message).in_file(file(manifest::FILE)));
        }
        Some(Ok(manifest)) if folder.whole => {
            for shard in
                manifest.shards.iter().filter(|shard| access::symlink_metadata(folder.path.join(&shard.file)).is_err())
            {
                let message =
                    format!("the manifest lists this shard of {} tokens, and it is not here.", exact(shard.tokens));
                report.add(
                    Finding::of(Code::MISSING_SHARD, message).values("a shard", "no file").in_file(file(&shard.file)),
                );
            }
        }
        _ => {}
    }
}

fn gaps_in_numbering(dataset: &Dataset, report: &mut Report) {
    // In a name chosen by hand, a number may be a year or a size. Only a zero-padded one is surely a counter.
    let always_counted = dataset.main_layout().is_none_or(|it| it.format.describe().always_numbered);
    let mut counters = HashSet::new();
    for (index, shard) in dataset.shards.iter().enumerate() {
        let (name, path) = (&shard.name, shard.path.parent());
        let Some(folder) = dataset.folders.iter().find(|folder| Some(folder.path.as_path()) == path) else { continue };
        let Some(number) = name.number.filter(|_| !(folder.whole && folder.manifest().is_some())) else { continue };
        let series = (path, &name.series, &name.ending);
        counters.extend((name.is_padded() || (always_counted && name.words_after().is_empty())).then_some(series));
        if !counters.contains(&series) || (folder.whole && listings::has_declared_count(dataset, shard)) {
            continue;
        }
        let in_series = |other: &&Shard| (other.path.parent(), &other.name.series, &other.name.ending) == series;
        let previous = dataset.shards[..index].last().filter(in_series);
        let expected = match previous.and_then(|previous| previous.name.number) {
            Some(previous) => previous.saturating_add(1),
            None if name.is_part_of_word() && dataset.shards.get(index + 1).filter(in_series).is_none() => continue,
            // llm.c gives number 0 to validation and starts train at 1.
            None if folder.whole && name.split.is_some() && shard.contents.container.is_none() => 1,
            None => continue,
        };
        // A shard that exists but was not opened is not missing.
        if expected < number && !access::exists(folder.path.join(name.sibling(expected))) {
            let missing = match number - expected {
                1 => "this shard is missing".into(),
                count => format!("this shard and the next {} are missing", exact(count - 1)),
            };
            let message = format!("{missing}: the numbering resumes at {}.", name.sibling(number));
            let file = format!("{}{}", folder.prefix, name.sibling(expected));
            report.add(Finding::of(Code::MISSING_SHARD, message).values("a shard", "no file").in_file(file));
        }
    }
}
