//! MDS, Parquet and Arrow shards against the files that list them and against one another.

use std::{collections::HashSet, path::Path};

use super::{Code, Finding, Report, Severity};
use crate::{
    access,
    container::{
        self, Column, Container, RowReader,
        listing::{Entry, Listed, Listing, MDS_INDEX},
    },
    dataset::{Dataset, Shard},
    failure::{FailureCode, Result},
    formats::ShardFormat,
    task::Task,
    walk::file_name,
    wording::{counted, exact},
};

const FETCH_BOTH: &str = "The shard and its index come from different runs. Fetch or write them again.";

pub fn from_headers(dataset: &Dataset, report: &mut Report) {
    let containers = dataset
        .shards
        .iter()
        .enumerate()
        .filter_map(|(index, it)| Some((index, it, &**it.contents.container.as_ref()?)));
    let Some((_, first, usual)) = containers.clone().next() else {
        for code in [Code::NullValues, Code::UnevenColumns] {
            report.skip(code, "No shard has columns.");
        }
        return missing_shards(dataset, report);
    };
    for (index, shard, container) in containers {
        container.damage.iter().for_each(|damage| report.add(Finding::from(damage.clone()).in_shard(index, shard)));
        let is_cut = [Code::Truncated, Code::TrailingBytes].iter().any(|&code| report.has_fault(code, index));
        let listed = match dataset.listings.of(&shard.path) {
            Some(listed) => against_entry(shard, container, listed).filter(|_| !is_cut),
            None => unlisted(dataset, shard),
        };
        let columns = other_columns(container, usual, first).filter(|_| !report.has_fault(Code::MixedFormats, index));
        listed.into_iter().chain(columns).for_each(|finding| report.add(finding.in_shard(index, shard)));
    }
    missing_shards(dataset, report);
}

/// A path as findings give it: from the folder that the whole set shares.
fn in_set(dataset: &Dataset, path: &Path) -> String {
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
                for Entry { paths, .. } in
                    entries.iter().filter(|entry| !entry.paths.iter().any(|it| access::symlink_metadata(it).is_ok()))
                {
                    let file = in_set(dataset, &paths[paths.len() - 1]);
                    let finding =
                        Finding::of(Code::MissingShard, format!("{name} lists this file, and it is not here."));
                    if reported.insert(file.clone()) {
                        report.add(finding.values("a file", "none").in_file(file));
                    }
                }
            }
            // Other tools have files of these names too.
            Err(why) if is_beside_its_shards(dataset, path) => {
                let message = format!("it cannot be read ({why}), so no trainer can load the shards beside it.");
                let hint = "Fetch it again from where the shards were made.";
                report.add(Finding::new(Code::IndexMismatch, message, hint).in_file(in_set(dataset, path)));
            }
            _ => {}
        }
    }
    let is_listed = |shard: &Shard| dataset.listings.of(&shard.path).is_some();
    for folder in dataset.folders.iter().filter(|folder| folder.whole) {
        let index = folder.path.join(MDS_INDEX);
        let mut inside = dataset.shards.iter().filter(|shard| shard.path.parent() == Some(&folder.path));
        if is_beside_its_shards(dataset, &index) && !access::exists(&index) && !inside.any(is_listed) {
            let message = "the MDS shards have no index, which the writer adds last and a trainer reads first.";
            let finding = Finding::new(Code::IndexMismatch, message, "Fetch it, or write the shards again.");
            report.add(
                finding
                    .graded(Severity::Warning)
                    .values("an index", "no file")
                    .in_file(folder.prefix.clone() + MDS_INDEX),
            );
        }
    }
}

/// Whether a listing or its name says how many shards there are, which is surer than a gap in the numbers.
pub fn is_counted_elsewhere(dataset: &Dataset, shard: &Shard) -> bool {
    dataset.listings.of(&shard.path).is_some()
        || (container::by_name(&shard.path).is_some() && shard.file.contains("-of-"))
}

/// The Hub has no listing, but its names count the shards, as in `train-00003-of-00008.parquet`.
fn missing_by_name(dataset: &Dataset, report: &mut Report) {
    let mut seen = HashSet::new();
    for shard @ Shard { name, path, .. } in dataset.shards.iter().filter(|shard| is_counted_elsewhere(dataset, shard)) {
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
                "the names beside it count {}, and this is the first that is not here.",
                counted(total, "shard")
            );
            let file = folder.prefix.clone() + &name.sibling(number);
            report.add(Finding::of(Code::MissingShard, message).values("a shard", "no file").in_file(file));
        }
    }
}

fn is_beside_its_shards(dataset: &Dataset, listing: &Path) -> bool {
    let format = if file_name(listing) == MDS_INDEX { ShardFormat::Mds } else { ShardFormat::Arrow };
    let is_its = |shard: &Shard| shard.layout.is_some_and(|layout| layout.format == format);
    dataset.shards.iter().any(|shard| is_its(shard) && shard.path.parent() == listing.parent())
}

fn unlisted(dataset: &Dataset, shard: &Shard) -> Option<Finding> {
    let lists_others = |it: &&Listing| it.whole && it.entries.is_ok() && it.path.parent() == shard.path.parent();
    let listing = dataset.listings.all.iter().find(lists_others)?;
    let message = format!("{} does not list it, so a trainer would not read it.", file_name(&listing.path));
    let hint = "Another run probably left it here. Move it away.";
    Some(Finding::new(Code::IndexMismatch, message, hint).values("a listed shard", "an unlisted one"))
}

fn against_entry(shard: &Shard, container: &Container, listed: Listed) -> Option<Finding> {
    let (entry, file, declared) = (listed.entry.mds.as_ref()?, listed.mds_file()?, container.declared.as_ref()?);
    let mismatch = |message| Finding::new(Code::IndexMismatch, message, FETCH_BOTH);
    let counts = [
        ("it holds", "sample", entry.samples, declared.samples),
        ("it has", "byte", file.bytes, shard.bytes()),
        ("its offsets end after", "byte", entry.raw_data.bytes, declared.bytes),
    ];
    if let Some((verb, noun, expected, actual)) = counts.into_iter().find(|(.., expected, actual)| expected != actual) {
        let message = format!("{verb} {}, {MDS_INDEX} says {}.", counted(actual, noun), exact(expected));
        return Some(mismatch(message).values(exact(expected), exact(actual)));
    }
    (entry.settings != declared.settings)
        .then(|| mismatch(format!("its columns are not those that {MDS_INDEX} gives it.")))
}

fn other_columns(container: &Container, usual: &Container, first: &Shard) -> Option<Finding> {
    let spelled = |column: &Column| format!("\"{}\" ({})", column.name, column.kind);
    let only_in = |a: &Container, b: &Container| a.columns.iter().find(|it| !b.columns.contains(it)).map(spelled);
    let [own, others] = [only_in(container, usual), only_in(usual, container)];
    let message = match (&own, &others) {
        (None, None) => return None,
        (Some(own), Some(others)) => format!("it has the column {own}, where {} has {others}.", first.file),
        (Some(own), None) => format!("it has the column {own}, which {} lacks.", first.file),
        (None, Some(others)) => format!("it lacks the column {others}, which {} has.", first.file),
    };
    Some(Finding::of(Code::MixedFormats, message).values(others.unwrap_or("none".into()), own.unwrap_or("none".into())))
}

/// Decodes each piece, to find what stopped a scan.
pub fn damaged_pieces(index: usize, shard: &Shard, task: &Task) -> Result<Vec<Finding>> {
    let Some(container) = shard.contents.container.clone() else { return Ok(vec![]) };
    let (reader, mut findings) = (RowReader { container, tensor: shard.tensor()? }, Vec::<Finding>::new());
    for (number, piece) in reader.container.pieces.iter().enumerate() {
        task.proceed()?;
        match reader.rows_of(number) {
            Err(failure) if failure.code == FailureCode::CorruptFrame => {
                let cause = failure.message.trim_start_matches(&format!("{}: ", shard.path.display()));
                if findings.last().is_none_or(|last| last.message != cause) {
                    let finding = Finding::new(Code::CorruptFrame, cause, failure.hint).in_shard(index, shard);
                    findings.push(Finding { token_offset: Some(piece.tokens.start), ..finding });
                }
            }
            outcome => outcome.map(drop)?,
        }
    }
    Ok(findings)
}
