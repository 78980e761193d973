//! Finds the shards under some paths, reads their headers and puts them in order.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::{Path, PathBuf},
};

use super::{
    Dataset, OpenOptions, Shard, ShardName,
    containers::{self, Containers},
    headerless,
};
use crate::{
    access,
    checks::{Code, Finding},
    container::listing::is_listing,
    failure::{Failure, FailureCode, Result},
    formats::{self, Companion, Contents, Parsed, ReadAs, Rows, ShardFormat, foreign},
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
        || (has_extension(path, &["bin", "ds", "stream"]) && foreign::llmc_companion(head).is_none())
}

pub fn is_tensor_file(path: &Path, head: &[u8]) -> bool {
    formats::is_recognized(head) || has_extension(path, &["npy", "safetensors"])
}

/// A file whose header has been read.
pub(super) struct Opened {
    pub path: PathBuf,
    pub named: bool,
    /// Whether it is meant as a shard, and not as a tensor.
    pub is_shard: bool,
    /// Whether it may be bare ids, since nothing says what else it is.
    pub is_anonymous: bool,
    /// Whether the person has said nothing of how to read it.
    pub is_untold: bool,
    /// No source stands for a file that is not there.
    pub header: Result<(Parsed, Option<SourceFile>)>,
}

impl Opened {
    /// `None` for a file that is neither shard nor tensor.
    fn of(Found { path, named }: Found, read_as: &ReadAs, traceless: bool) -> Option<Self> {
        let start = Peek::open(&path, traceless).and_then(|file| Ok((file.read(0..formats::HEAD_BYTES as u64)?, file)));
        let head = start.as_ref().map_or(&[][..], |(head, _)| head);
        let is_shard = is_shard_file(&path, head);
        if !(named || is_shard || is_tensor_file(&path, head)) {
            return None;
        }
        let is_told = read_as.format.is_some_and(|format| format != ShardFormat::Raw) || read_as.offset.is_some();
        let may_be_bare = !is_told && formats::is_anonymous(head) && !has_extension(&path, &["stream", "safetensors"]);
        let header = start.and_then(|(head, file)| Ok((formats::open(&file, &head, read_as)?, Some(file.source))));
        let parsed = header.as_ref().ok().map(|(parsed, _)| parsed);
        let has_sidecars = parsed.is_some_and(|parsed| !parsed.contents.sidecars.is_empty());
        let is_anonymous = may_be_bare && !has_sidecars && parsed.is_some_and(|parsed| parsed.layout.is_none());
        let is_untold = !is_told && read_as.dtype.is_none();
        Some(Self { path, named, is_shard, is_anonymous, is_untold, header })
    }

    fn missing(path: PathBuf, index: &Found) -> Self {
        let cause = format!("its index, {}, is here, and this file is not.", file_name(&index.path));
        let hint = "Fetch it. If it came in pieces, as Pythia's data does, join them in order.";
        let header = Ok((Parsed::unreadable(Code::MissingShard, cause, hint), None));
        Self { path, named: index.named, is_shard: true, is_anonymous: false, is_untold: false, header }
    }
}

pub fn discover(paths: &[PathBuf], options: &OpenOptions) -> Result<Dataset> {
    let (loader, read_as) =
        (Loader::new(options.loader.unwrap_or_default())?, options.read_as.clone().unwrap_or_default());
    let traceless = options.traceless == Some(true);
    let (mut opened, mut wanted, mut whole_folders) = (Vec::new(), BTreeMap::new(), BTreeSet::new());
    for found in walk::walk(paths, None)?.files {
        let (path, named) = (&found.path, found.named);
        let (folder, name) = (path.parent().unwrap_or(path).to_owned(), file_name(path));
        // Giving the manifest, or nanoGPT's table of characters, is giving its folder.
        if is_sidecar(&name) || name == "meta.pkl" {
            if named && paths.len() == 1 {
                return discover(&[folder], options);
            }
            whole_folders.extend((!named && is_sidecar(&name)).then_some(folder));
            continue;
        }
        if named && paths.len() == 1 && is_listing(path) {
            return discover(&[folder], options);
        }
        match formats::companion(path) {
            Some(Companion::Of(data)) => *wanted.entry(data).or_default() |= named,
            Some(Companion::Orphan(data)) => opened.push(Opened::missing(data, &found)),
            // datatrove's merger writes its totals to a file of this kind that has no data.
            None if name.ends_with(".ds.metadata") => {}
            None => *wanted.entry(found.path).or_default() |= named,
        }
    }
    let containers = Containers::take(&mut wanted, &read_as, options)?;
    for file in wanted.into_iter().filter_map(|(path, named)| Opened::of(Found { path, named }, &read_as, traceless)) {
        opened.push(if file.named { Opened { header: Ok(file.header?), ..file } } else { file });
    }
    let listings = containers.join(&mut opened);
    // A checkpoint or a table that lies among shards is no part of them.
    if opened.iter().any(|file| file.is_shard && !file.named) {
        opened.retain(|file| file.is_shard || file.named);
    }
    whole_folders.extend(opened.iter().filter(|it| !it.named).filter_map(|it| Some(it.path.parent()?.to_owned())));

    let mut folder_paths = whole_folders.clone();
    folder_paths.extend(opened.iter().filter_map(|file| Some(file.path.parent()?.to_owned())));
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

    headerless::explain(&mut opened, &folders, traceless)?;
    let mut opened: Vec<_> = opened.into_iter().map(|it| (ShardName::of(&it.path), it.path, it.header)).collect();
    opened.sort_by(|a, b| order(&a.0, &a.1).cmp(&order(&b.0, &b.1)));

    let (mut shards, mut damage, mut start) = (Vec::new(), Vec::new(), 0);
    for (name, path, header) in opened {
        let listed = listed.get(&path).map(|&entry| entry.clone());
        let (contents, loader) = (Contents::default(), loader.clone());
        let mut shard =
            Shard { file: relative(&path), path, name, source: None, layout: None, contents, loader, listed, start };
        let found = match header {
            Ok((parsed, source)) => {
                (shard.source, shard.layout, shard.contents) = (source, parsed.layout, parsed.contents);
                expect_tensor(&shard, &read_as)?;
                parsed.damage.map(Finding::from)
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
    if !traceless {
        containers::tell_packed_rows(&mut shards);
    }
    let has_index = |shard: &Shard| shard.tokens() == 0 || matches!(shard.contents.rows, Rows::Documents(_));
    let indexed = start > 0 && shards.iter().all(has_index);
    Ok(Dataset { paths, shards, folders, listings, tokens: start, indexed, damage, loader, ..Dataset::default() })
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
    (name.split != Some(super::Split::Val), path.parent(), &name.series, name.words_after(), name.number, path)
}

fn shared_folder(folders: &BTreeSet<PathBuf>) -> Option<PathBuf> {
    let shared = folders.first()?.ancestors().find(|above| folders.iter().all(|folder| folder.starts_with(above)));
    Some(shared.unwrap_or(Path::new("")).to_owned())
}
