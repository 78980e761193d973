//! Finds the shards under some paths, reads their headers and puts them in order.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
};

use super::{Dataset, Shard, ShardName};
use crate::{
    checks::{Code, Finding},
    failure::{Failure, FailureCode, Result},
    formats::{self, foreign},
    memory::SourceFile,
    pack::{UNFINISHED_MARKER, is_sidecar, manifest::Manifest},
    walk::{self, Found, file_name},
    wording::quoted_list,
};

/// A folder that holds shards of the set.
pub struct Folder {
    pub path: PathBuf,
    /// Its path from the folder that the whole set shares: empty, or ending in a separator.
    pub prefix: String,
    /// Whether all of it was asked for, and not only some of its files.
    pub whole: bool,
    pub manifest: Option<std::result::Result<Manifest, String>>,
    /// Whether a job began here and wrote no manifest.
    pub unfinished: bool,
}

impl Folder {
    pub fn manifest(&self) -> Option<&Manifest> {
        self.manifest.as_ref()?.as_ref().ok()
    }
}

fn has_shard_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bin"))
}

/// Whether a file is meant as a shard. The extension counts too, or a failed download would go unnoticed.
pub fn is_shard_file(path: &Path, head: &[u8]) -> bool {
    formats::has_shard_magic(head) || (has_shard_extension(path) && foreign::llmc_companion(head).is_none())
}

pub fn discover(paths: &[PathBuf]) -> Result<Dataset> {
    let mut opened = Vec::new();
    let mut whole_folders = BTreeSet::new();
    for Found { path, named } in walk::walk(paths, None)?.files {
        let folder = path.parent().unwrap_or(&path).to_owned();
        // Giving the manifest is giving its folder.
        if is_sidecar(&file_name(&path)) {
            if named && paths.len() == 1 {
                return discover(&[folder]);
            }
            whole_folders.extend((!named).then_some(folder));
            continue;
        }
        let head = SourceFile::with_head(&path, formats::HEAD_BYTES);
        if named || is_shard_file(&path, head.as_ref().map_or(&[], |(_, head)| head)) {
            whole_folders.extend((!named).then_some(folder));
            let head = if named { Ok(head?) } else { head };
            opened.push((
                ShardName::of(&path),
                path,
                head.map(|(source, head)| (formats::parse(&head, source.bytes), source)),
            ));
        }
    }
    opened.sort_by(|a, b| order(&a.0, &a.1).cmp(&order(&b.0, &b.1)));

    let mut folder_paths = whole_folders.clone();
    folder_paths.extend(opened.iter().filter_map(|(_, path, _)| Some(path.parent()?.to_owned())));
    let Some(root) = shared_folder(&folder_paths) else {
        let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
        let hint = "Give llm.c shards or their folder. To make shards of a corpus, run `shardscope tokenize`.";
        return Err(Failure::new(
            FailureCode::NotFound,
            format!("There is no shard in {}.", quoted_list(&names)),
            hint,
        ));
    };
    let relative = |path: &Path| path.strip_prefix(&root).unwrap_or(path).display().to_string();
    let folders: Vec<_> = folder_paths
        .into_iter()
        .map(|path| {
            let manifest = Manifest::read(&path);
            let unfinished = manifest.is_none() && path.join(UNFINISHED_MARKER).exists();
            let prefix = if path == root { String::new() } else { relative(&path) + std::path::MAIN_SEPARATOR_STR };
            Folder { prefix, whole: whole_folders.contains(&path), manifest, unfinished, path }
        })
        .collect();
    let listed: HashMap<_, _> = folders
        .iter()
        .flat_map(|folder| {
            folder.manifest().into_iter().flat_map(|it| &it.shards).map(|it| (folder.path.join(&it.file), it))
        })
        .collect();

    let (mut shards, mut damage, mut start) = (Vec::new(), Vec::new(), 0);
    for (name, path, header) in opened {
        let listed = listed.get(&path).map(|&entry| entry.clone());
        let mut shard = Shard { file: relative(&path), path, name, source: None, layout: None, listed, start };
        let found = match header {
            Ok((parsed, source)) => {
                (shard.source, shard.layout) = (Some(source), parsed.layout);
                parsed.damage.map(|damage| {
                    let (expected, actual) = damage.values.unzip();
                    let finding = Finding::new(damage.code, damage.cause, damage.hint);
                    Finding { token_offset: damage.token_offset, expected, actual, ..finding }
                })
            }
            Err(failure) => {
                let cause = failure.message.trim_start_matches(&format!("{}: ", shard.path.display())).to_owned();
                Some(Finding::new(Code::Unreadable, cause, failure.hint))
            }
        };
        damage.extend(found.map(|finding| finding.in_shard(shards.len(), &shard)));
        start = shard.end();
        shards.push(shard);
    }
    let paths = paths.iter().map(|path| walk::absolute(path)).collect::<Result<_>>()?;
    Ok(Dataset { paths, shards, folders, tokens: start, damage, ..Dataset::default() })
}

fn order<'a>(name: &'a ShardName, path: &'a Path) -> impl Ord + 'a {
    (name.split != Some(super::Split::Val), path.parent(), &name.series, name.number, path)
}

fn shared_folder(folders: &BTreeSet<PathBuf>) -> Option<PathBuf> {
    let shared = folders.first()?.ancestors().find(|above| folders.iter().all(|folder| folder.starts_with(above)));
    Some(shared.unwrap_or(Path::new("")).to_owned())
}
