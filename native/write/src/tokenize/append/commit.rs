//! Moves an append's shards into its set. The renames are listed first and can be repeated, so the next append finishes
//! them if they are interrupted.

use std::{
    io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::json;

use base::{
    failure::{Failure, FailureCode, Result},
    model::Split,
};
use manifest::{
    APPEND_FOLDER, AppendRecord, Manifest, WrittenShard,
    sources::{self, Origin, Sources},
};
use storage::access;

use super::{FinishedSet, discard, job_folder};
use crate::{
    output::{AppendFile, OutputFolder, disk},
    tasks::{attempt, read_json},
};

const STEPS_FILE: &str = "steps.json";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Steps {
    /// Of the manifest that the append replaces. The steps are void under any other.
    manifest_crc32: u32,
    /// From the job's folder to the set's.
    moves: Vec<(String, String)>,
}

fn ready_folder(out: &Path) -> PathBuf {
    out.join(APPEND_FOLDER).join("ready")
}

fn manifest_crc32(out: &Path) -> Result<u32> {
    let path = out.join(manifest::FILE);
    access::read(&path).map(|json| crc32fast::hash(&json)).map_err(|error| Failure::reading(&path, &error))
}

/// The names of a split's new shards, which sort after those that it has.
fn new_names(FinishedSet { manifest, plan, .. }: &FinishedSet, split: Split) -> impl Iterator<Item = String> {
    let (format, name) = (plan.format, &plan.options.name);
    let files = || manifest.shards.iter().filter(move |shard| shard.split == split).map(|shard| &shard.file);
    let follows_sole_shard = files().any(|file| Some(file) == format.sole_name(split).as_ref());
    let after_highest = files().filter_map(|file| format.number_in(name, split, file)).max().map(|it| it + 1);
    (after_highest.unwrap_or(files().count())..).map(move |number| match follows_sole_shard {
        true => format!("{}_{number:06}{}", split.word(), format.convention().ending),
        false => format.shard_name(name, split, number),
    })
}

/// Writes the set's new manifest and records, without changing the set.
pub fn stage(set: &FinishedSet, added: &Manifest) -> Result<()> {
    let (mut shards, mut moves) = (Vec::new(), Vec::new());
    for split in [Split::Val, Split::Train] {
        let is_in_split = |shard: &&WrittenShard| shard.split == split;
        shards.extend(set.manifest.shards.iter().filter(is_in_split).cloned());
        for (mut shard, name) in added.shards.iter().filter(is_in_split).cloned().zip(new_names(set, split)) {
            // Sidecars move first, so that a shard never appears without them.
            moves.extend(set.plan.format.rename(&mut shard, name).into_iter().rev());
            shards.push(shard);
        }
    }
    let draft = set.out.join(APPEND_FOLDER).join("draft");
    attempt::discard(&draft)?;
    let mut folder = OutputFolder::lock(&draft)?;
    join_sources(set, added, &mut folder)?;
    if added.bad_records > 0 {
        join_bad_records(&set.out, &mut folder)?;
    }
    let steps = Steps { manifest_crc32: manifest_crc32(&set.out)?, moves };
    folder.publish_bytes(STEPS_FILE, json!(steps).to_string().as_bytes())?;
    folder.finish(&totals(&set.manifest, added, shards))?;
    attempt::publish(&draft, &ready_folder(&set.out))
}

fn totals(earlier: &Manifest, added: &Manifest, shards: Vec<WrittenShard>) -> Manifest {
    let mut all = Manifest { shards, ..earlier.clone() };
    all.add_counts(added);
    let field = |manifest: &Manifest| manifest.options.as_ref().map(|options| options.text_field.clone());
    all.inputs.extend(added.inputs.iter().cloned().map(|mut input| {
        input.field = input.field.or(field(added)).filter(|own| Some(own) != field(earlier).as_ref());
        input
    }));
    let &Manifest { documents, tokens, .. } = added;
    all.appends.push(AppendRecord { inputs: added.inputs.len(), documents, tokens, shards: added.shards.len() });
    all
}

/// A set that has no record of its sources gets none.
fn join_sources(set: &FinishedSet, added: &Manifest, folder: &mut OutputFolder) -> Result<()> {
    let Ok(earlier) = Sources::of_each_shard(&set.out, &set.manifest) else { return Ok(()) };
    let job = job_folder(&set.out);
    let damaged =
        |cause| Failure::at(FailureCode::CannotResume, &job, format!("{cause}."), "Delete it, and append again.");
    let new = Sources::of_each_shard(&job, added).map_err(damaged)?;
    let mut file = AppendFile::create(&folder.partials)?;
    file.append(sources::HEADER_IN_SET_ORDER)?;
    for split in [Split::Val, Split::Train] {
        for (manifest, all, first_input) in [(&set.manifest, &earlier, 0), (added, &new, set.manifest.inputs.len())] {
            for (shard, sources) in manifest.shards.iter().zip(all).filter(|(shard, _)| shard.split == split) {
                for number in 0..shard.documents {
                    let origin = sources.origin(number).ok_or_else(|| damaged(sources::damaged()))?;
                    let input = origin.input.saturating_add(first_input as u32);
                    file.append(bytemuck::bytes_of(&Origin { input, ..origin }))?;
                }
            }
        }
    }
    let partial = folder.partials.path(file.save()?.partial);
    drop(file);
    folder.publish_synced(partial, sources::FILE.into())
}

fn join_bad_records(out: &Path, folder: &mut OutputFolder) -> Result<()> {
    let mut all = folder.partials.create()?;
    for path in [out, &job_folder(out)].map(|it| it.join(manifest::SKIPPED_FILE)).iter().filter(|it| access::exists(it))
    {
        disk::change(&folder.path, || io::copy(&mut access::open(path)?, &mut all.file))?;
    }
    folder.publish(all, manifest::SKIPPED_FILE.into())
}

/// Does whatever renames are left. Returns whether an append was staged.
pub fn apply(out: &Path) -> Result<bool> {
    let ready = ready_folder(out);
    let Some(Steps { manifest_crc32: expected, moves }) = read_json(&ready.join(STEPS_FILE))? else { return Ok(false) };
    let is_sound = moves.iter().flat_map(|(from, to)| [from, to]).all(|name| manifest::is_file_name(name));
    if is_sound && manifest_crc32(out)? == expected {
        for (from, to) in moves {
            attempt::move_once(job_folder(out).join(from), out.join(to))?;
        }
        disk::sync_folder(out)?;
        for name in [manifest::SKIPPED_FILE, sources::FILE, manifest::FILE] {
            if access::exists(ready.join(name)) {
                attempt::move_once(ready.join(name), out.join(name))?;
            }
        }
    }
    disk::sync_folder(out)?;
    discard(out).map(|()| true)
}
