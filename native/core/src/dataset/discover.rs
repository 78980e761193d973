//! Finds the shards under some paths, reads their headers and puts them in order.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
};

use super::{Dataset, OpenOptions, Shard, ShardName};
use crate::{
    access,
    checks::{Code, Finding},
    failure::{Failure, FailureCode, Result},
    formats::{self, Contents, Parsed, ReadAs, foreign},
    memory::{Loader, Peek, SourceFile},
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

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| extensions.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// Whether a file is meant as a shard. The extension counts too, or a failed download would go unnoticed.
pub fn is_shard_file(path: &Path, head: &[u8]) -> bool {
    formats::has_shard_magic(head)
        || (has_extension(path, &["bin", "stream"]) && foreign::llmc_companion(head).is_none())
}

pub fn is_tensor_file(path: &Path, head: &[u8]) -> bool {
    formats::is_recognized(head) || has_extension(path, &["npy", "safetensors"])
}

/// Whether a file is meant as a shard, and its header; or `None` for a file that is neither shard nor tensor.
fn look_at(found: &Found, read_as: &ReadAs, traceless: bool) -> Option<(bool, Result<(Parsed, SourceFile)>)> {
    let start =
        Peek::open(&found.path, traceless).and_then(|file| Ok((file.read(0..formats::HEAD_BYTES as u64)?, file)));
    let head = start.as_ref().map_or(&[][..], |(head, _)| head);
    let is_shard = is_shard_file(&found.path, head);
    (found.named || is_shard || is_tensor_file(&found.path, head))
        .then(|| (is_shard, start.and_then(|(head, file)| Ok((formats::open(&file, &head, read_as)?, file.source)))))
}

pub fn discover(paths: &[PathBuf], options: &OpenOptions) -> Result<Dataset> {
    let (loader, read_as) =
        (Loader::new(options.loader.unwrap_or_default())?, options.read_as.clone().unwrap_or_default());
    let (mut opened, mut tensors) = (Vec::new(), Vec::new());
    let mut whole_folders = BTreeSet::new();
    for found in walk::walk(paths, None)?.files {
        let (path, named) = (&found.path, found.named);
        let folder = path.parent().unwrap_or(path).to_owned();
        // Giving the manifest is giving its folder.
        if is_sidecar(&file_name(path)) {
            if named && paths.len() == 1 {
                return discover(&[folder], options);
            }
            whole_folders.extend((!named).then_some(folder));
            continue;
        }
        if let Some((is_shard, header)) = look_at(&found, &read_as, options.traceless == Some(true)) {
            let header = if named { Ok(header?) } else { header };
            let list = if named || is_shard { &mut opened } else { &mut tensors };
            list.push((ShardName::of(path), found, header));
        }
    }
    // A checkpoint or a table that lies among shards is no part of them.
    if opened.iter().all(|(_, found, _)| found.named) {
        opened.append(&mut tensors);
    }
    whole_folders.extend(opened.iter().filter(|it| !it.1.named).filter_map(|it| Some(it.1.path.parent()?.to_owned())));
    let mut opened: Vec<_> = opened.into_iter().map(|(name, found, header)| (name, found.path, header)).collect();
    opened.sort_by(|a, b| order(&a.0, &a.1).cmp(&order(&b.0, &b.1)));

    let mut folder_paths = whole_folders.clone();
    folder_paths.extend(opened.iter().filter_map(|(_, path, _)| Some(path.parent()?.to_owned())));
    let Some(root) = shared_folder(&folder_paths) else {
        let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
        let hint = "Give shards, tensors or their folder. To make shards of a corpus, run `shardscope tokenize`.";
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
            let unfinished = manifest.is_none() && access::exists(path.join(UNFINISHED_MARKER));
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
        let (contents, loader) = (Contents::default(), loader.clone());
        let mut shard =
            Shard { file: relative(&path), path, name, source: None, layout: None, contents, loader, listed, start };
        let found = match header {
            Ok((parsed, source)) => {
                (shard.source, shard.layout, shard.contents) = (Some(source), parsed.layout, parsed.contents);
                expect_tensor(&shard, &read_as)?;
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
    Ok(Dataset { paths, shards, folders, tokens: start, damage, loader, ..Dataset::default() })
}

fn expect_tensor(Shard { path, contents: Contents { names, .. }, .. }: &Shard, read_as: &ReadAs) -> Result<()> {
    match read_as.tensor.as_ref().filter(|asked| !names.is_empty() && !names.contains(asked)) {
        Some(asked) => {
            let hint = format!("Give --tensor one of {}.", quoted_list(names));
            Err(Failure::at(FailureCode::BadOption, path, format!("there is no tensor \"{asked}\"."), hint))
        }
        None => Ok(()),
    }
}

fn order<'a>(name: &'a ShardName, path: &'a Path) -> impl Ord + 'a {
    (name.split != Some(super::Split::Val), path.parent(), &name.series, name.number, path)
}

fn shared_folder(folders: &BTreeSet<PathBuf>) -> Option<PathBuf> {
    let shared = folders.first()?.ancestors().find(|above| folders.iter().all(|folder| folder.starts_with(above)));
    Some(shared.unwrap_or(Path::new("")).to_owned())
}
