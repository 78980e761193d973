//! Compares containers with their listing files and with each other.

use std::{collections::HashSet, path::Path};

use base::{
    model::{Code, Finding, Report, SkipCause},
    wording::counted,
};
use formats::container::{
    self,
    listing::{self, Listing, ListingEntry},
};
use storage::{access, walk::file_name};

use crate::{Dataset, Shard};

pub fn check(dataset: &Dataset, report: &mut Report) {
    let containers = dataset
        .shards
        .iter()
        .enumerate()
        .filter_map(|(index, it)| Some((index, it, &**it.contents.container.as_ref()?)));
    let Some((_, first, usual)) = containers.clone().next() else {
        for code in [Code::NULL_VALUES, Code::UNEVEN_COLUMNS] {
            report.skip(code, SkipCause::NotApplicable, "No shard has columns.");
        }
        return missing_shards(dataset, report);
    };
    for (index, shard, container) in containers {
        container
            .damage
            .iter()
            .for_each(|damage| report.add(Finding::from(damage.clone()).in_shard(index, &shard.file)));
        let has_wrong_size = [Code::TRUNCATED, Code::TRAILING_BYTES].iter().any(|&code| report.has_fault(code, index));
        let listed = match dataset.listings.of(&shard.path) {
            Some(listed) => {
                container.against_listing(shard.bytes(), listed).filter(|_| !has_wrong_size).map(Finding::from)
            }
            None => unlisted(dataset, shard),
        };
        let columns = container
            .against_columns(usual, &first.file)
            .map(Finding::from)
            .filter(|_| !report.has_fault(Code::MIXED_FORMATS, index));
        listed.into_iter().chain(columns).for_each(|finding| report.add(finding.in_shard(index, &shard.file)));
    }
    missing_shards(dataset, report);
}

/// A path relative to the set's root folder, as findings show it.
fn relative_to_set(dataset: &Dataset, path: &Path) -> String {
    let root = dataset
        .shards
        .first()
        .and_then(|shard| shard.path.ancestors().nth(Path::new(&shard.file).components().count()));
    let inside = root.into_iter().flat_map(Path::ancestors).find_map(|folder| path.strip_prefix(folder).ok());
    inside.unwrap_or(path).display().to_string()
}

fn missing_shards(dataset: &Dataset, report: &mut Report) {
    missing_by_name(dataset, report);
    let mut reported = HashSet::new();
    for Listing { path, whole, entries } in &dataset.listings.all {
        let name = file_name(path);
        match entries {
            Ok(entries) if *whole => {
                for ListingEntry { paths, .. } in
                    entries.iter().filter(|entry| !entry.paths.iter().any(|it| access::symlink_metadata(it).is_ok()))
                {
                    let file = relative_to_set(dataset, &paths[paths.len() - 1]);
                    let finding =
                        Finding::of(Code::MISSING_SHARD, format!("{name} lists this file, and it is not here."));
                    if reported.insert(file.clone()) {
                        report.add(finding.values("a file", "none").in_file(file));
                    }
                }
            }
            // Other tools use these file names too, so report it only beside shards of its format.
            Err(why) if is_beside_its_shards(dataset, path) => {
                let message = format!("it cannot be read ({why}), so no trainer can load the shards beside it.");
                let hint = "Fetch it again from where the shards were made.";
                report.add(Finding::new(Code::INDEX_MISMATCH, message, hint).in_file(relative_to_set(dataset, path)));
            }
            _ => {}
        }
    }
    let is_listed = |shard: &Shard| dataset.listings.of(&shard.path).is_some();
    for folder in dataset.folders.iter().filter(|folder| folder.whole) {
        let inside = dataset.shards.iter().filter(|shard| shard.path.parent() == Some(&folder.path));
        let formats: HashSet<_> = inside.clone().filter_map(|shard| Some(shard.layout?.format)).collect();
        let missing = formats.into_iter().find_map(|format| listing::missing_from(&folder.path, format));
        if let Some((name, damage)) = missing.filter(|_| !inside.clone().any(is_listed)) {
            report.add(Finding::from(damage).in_file(folder.prefix.clone() + name));
        }
    }
}

/// Whether a listing or the shard's name gives the shard count, which is more reliable than gaps in the numbering.
pub fn has_declared_count(dataset: &Dataset, shard: &Shard) -> bool {
    dataset.listings.of(&shard.path).is_some()
        || (container::by_name(&shard.path).is_some() && shard.file.contains("-of-"))
}

/// The Hub has no listing, but its names count the shards, as in `train-00003-of-00008.parquet`.
fn missing_by_name(dataset: &Dataset, report: &mut Report) {
    let mut seen = HashSet::new();
    for shard @ Shard { name, path, .. } in dataset.shards.iter().filter(|shard| has_declared_count(dataset, shard)) {
        let folder = dataset.folders.iter().find(|folder| folder.whole && Some(&*folder.path) == path.parent());
        let (Some(folder), Some(total), None) = (folder, name.total(), dataset.listings.of(&shard.path)) else {
            continue;
        };
        if !seen.insert((&folder.path, &name.series, total)) {
            continue;
        }
        let is_here = |number| access::symlink_metadata(folder.path.join(name.sibling(number))).is_ok();
        // Some writers count from 1.
        if let Some(number) = (u64::from(is_here(total))..total).find(|&number| !is_here(number)) {
            let message = format!(
                "the other file names say that there are {}, and this is the first one missing.",
                counted(total, "shard")
            );
            let file = folder.prefix.clone() + &name.sibling(number);
            report.add(Finding::of(Code::MISSING_SHARD, message).values("a shard", "no file").in_file(file));
        }
    }
}

fn is_beside_its_shards(dataset: &Dataset, listing: &Path) -> bool {
    let is_listed_format =
        |shard: &Shard| shard.layout.is_some_and(|layout| listing::belongs_to(listing, layout.format));
    dataset.shards.iter().any(|shard| is_listed_format(shard) && shard.path.parent() == listing.parent())
}

fn unlisted(dataset: &Dataset, shard: &Shard) -> Option<Finding> {
    let lists_others = |it: &&Listing| it.whole && it.entries.is_ok() && it.path.parent() == shard.path.parent();
    let listing = dataset.listings.all.iter().find(lists_others)?;
    let message = format!("{} does not list it, so a trainer would not read it.", file_name(&listing.path));
    let hint = "Another run probably left it here. Move it away.";
    Some(Finding::new(Code::INDEX_MISMATCH, message, hint).values("a listed shard", "an unlisted one"))
}
