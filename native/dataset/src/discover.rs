//! Finds the shards under some paths, reads their headers and puts them in order.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::{Path, PathBuf},
};

use base::{
    failure::{Failure, FailureCode, Result},
    model::{Code, Finding, Report, Split},
    task::Task,
    text::{Command, Opt, text},
    wording::quoted_list,
};
use formats::{
    Companion, Contents, Format, Parsed, ReadAs, Rows, ShardFormat, container::listing::is_listing, foreign,
};
use manifest::{Manifest, UNFINISHED_MARKER, is_own_file};
use storage::{
    FileReader, Loader, ReadMode, SourceFile, access,
    walk::{self, FoundFile, file_name},
};

use crate::{
    Dataset, OpenOptions, OpenedAs, Shard, ShardName,
    containers::{self, Containers},
    headerless,
};

/// A folder that holds shards of the set.
pub struct Folder {
    pub path: PathBuf,
    /// Its path relative to the set's root folder: empty, or ending in a path separator.
    pub prefix: String,
    /// Whether the whole folder was opened, not just some of its files.
    pub whole: bool,
    pub manifest: Option<std::result::Result<Manifest, String>>,
    /// Whether a job began here and wrote no manifest.
    pub unfinished: bool,
}

impl Folder {
    pub fn manifest(&self) -> Option<&Manifest> {
        self.manifest.as_ref()?.as_ref().ok()
    }

    /// Whether an append has begun here and not finished.
    pub fn is_appended_to(&self) -> bool {
        access::exists(self.path.join(manifest::APPEND_FOLDER))
    }
}

pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| extensions.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

fn is_named_by_any_format(path: &Path, extensions: fn(&Format) -> &'static [&'static str]) -> bool {
    ShardFormat::ALL.iter().any(|format| has_extension(path, extensions(format.describe())))
}

/// Whether a file is meant as a shard. The extension counts too, or a failed download would go unnoticed.
pub fn is_shard_file(path: &Path, head: &[u8]) -> bool {
    formats::has_shard_magic(head)
        || (is_named_by_any_format(path, |it| it.shard_extensions)
            && foreign::trainer_file(head).is_none()
            && !is_model_file(path))
}

/// A model's folder has these, with the extension of shards.
fn is_model_file(path: &Path) -> bool {
    let name = file_name(path);
    let stems = ["pytorch_model", "adapter_model", "openvino_model", "training_args"];
    stems.iter().any(|stem| name.starts_with(stem)) || ["optimizer.bin", "scheduler.bin"].contains(&&*name)
}

pub fn is_tensor_file(path: &Path, head: &[u8]) -> bool {
    formats::is_recognized(head) || is_named_by_any_format(path, |it| it.tensor_extensions)
}

/// Opens a file for its header.
pub(crate) type OpenFile<'a> = &'a (dyn Fn(&Path) -> Result<FileReader> + Sync);

/// A file whose header has been read.
pub(super) struct OpenedFile {
    pub path: PathBuf,
    pub named: bool,
    /// Whether it is meant as a shard, and not as a tensor.
    pub is_shard: bool,
    /// Whether it may be headerless ids, since nothing identifies it as anything else.
    pub may_be_bare_ids: bool,
    /// Whether the user gave no format, offset or element type for it.
    pub has_no_read_as: bool,
    /// The source is `None` if the file is missing.
    pub header: Result<(Parsed, Option<SourceFile>)>,
}

impl OpenedFile {
    /// `None` for a file that is neither shard nor tensor. `is_shard` says that it is one, whatever its name.
    fn of(FoundFile { path, named }: FoundFile, is_shard: bool, read_as: &ReadAs, open: OpenFile) -> Option<Self> {
        let start = open(&path).and_then(|file| Ok((file.read_up_to(0..formats::HEAD_BYTES as u64)?, file)));
        let head = start.as_ref().map_or(&[][..], |(head, _)| &head[..]);
        let is_shard = is_shard || is_shard_file(&path, head);
        if !(named || is_shard || is_tensor_file(&path, head)) {
            return None;
        }
        let has_read_as = read_as.format.is_some_and(|format| format != ShardFormat::Raw) || read_as.offset.is_some();
        let may_be_headerless =
            !has_read_as && formats::may_be_bare_ids(head) && !has_extension(&path, &["stream", "safetensors"]);
        let header = start.and_then(|(head, file)| {
            let parsed = formats::open(&file, &head, read_as)?;
            let is_weights = read_as.tensor.is_none()
                && parsed.contents.names.len() > 1
                && (file_name(&path).starts_with("model") || access::is_file(path.with_file_name("config.json")));
            Ok((if is_weights { first_floats(&file, &head, parsed)? } else { parsed }, Some(file.source)))
        });
        let parsed = header.as_ref().ok().map(|(parsed, _)| parsed);
        let has_sidecars = parsed.is_some_and(|parsed| !parsed.contents.sidecars.is_empty());
        let may_be_bare_ids =
            may_be_headerless && !has_sidecars && parsed.is_some_and(|parsed| parsed.layout.is_none());
        let has_no_read_as = !has_read_as && read_as.dtype.is_none();
        Some(Self { path, named, is_shard, may_be_bare_ids, has_no_read_as, header })
    }

    fn missing(path: PathBuf, index: &FoundFile) -> Self {
        let cause = format!("its index, {}, is here, and this file is not.", file_name(&index.path));
        let hint = "Fetch it. If it came in pieces, as Pythia's data does, join them in order.";
        let header = Ok((Parsed::unreadable(Code::MISSING_SHARD, cause, hint), None));
        Self { path, named: index.named, is_shard: true, may_be_bare_ids: false, has_no_read_as: false, header }
    }
}

/// A model's first tensor may be a table of positions, which would be taken for tokens.
fn first_floats(file: &FileReader, head: &[u8], first: Parsed) -> Result<Parsed> {
    const MAX_TRIED: usize = 16;
    let holds_floats = |parsed: &Parsed| parsed.layout.is_some_and(|layout| !layout.dtype.is_integer());
    for name in first.contents.names.iter().take(if holds_floats(&first) { 0 } else { MAX_TRIED }) {
        let parsed = formats::open(file, head, &ReadAs { tensor: Some(name.clone()), ..ReadAs::default() })?;
        if holds_floats(&parsed) {
            return Ok(parsed);
        }
    }
    Ok(first)
}

pub fn discover(paths: &[PathBuf], options: &OpenOptions, task: &Task) -> Result<Dataset> {
    let (loader, read_as) =
        (Loader::new(options.loader.unwrap_or_default())?, options.read_as.clone().unwrap_or_default());
    let open: OpenFile = &|path| {
        task.check_cancelled()?;
        Ok(FileReader::open(path, options.read_mode())?.with_cancellation(task))
    };
    let (mut opened, mut wanted, mut whole_folders) = (Vec::new(), BTreeMap::new(), BTreeSet::new());
    for found in walk::walk(paths, None, task)?.files {
        task.check_cancelled()?;
        let (path, named) = (&found.path, found.named);
        let (folder, name) = (path.parent().unwrap_or(path).to_owned(), file_name(path));
        // Opening the manifest, or nanoGPT's `meta.pkl`, opens its folder.
        if is_own_file(&name) || name == "meta.pkl" {
            if named && paths.len() == 1 {
                return discover(&[folder], options, task);
            }
            whole_folders.extend((!named && is_own_file(&name)).then_some(folder));
            continue;
        }
        if named && paths.len() == 1 && is_listing(path) {
            return discover(&[folder], options, task);
        }
        match formats::companion(path).or_else(|| formats::shard_of_mask(path).map(Companion::Of)) {
            Some(Companion::Of(data)) => {
                *wanted.entry(formats::shard_of_mask(&data).unwrap_or(data)).or_default() |= named
            }
            Some(Companion::Orphan(data)) => opened.push(OpenedFile::missing(data, &found)),
            // datatrove's merger writes its totals to a file of this kind that has no data.
            None if name.ends_with(".ds.metadata") => {}
            None => *wanted.entry(found.path).or_default() |= named,
        }
    }
    let containers = Containers::take(&mut wanted, &read_as, options, open, task)?;
    let mut passed_over = Vec::new();
    for (path, named) in wanted {
        match OpenedFile::of(FoundFile { path: path.clone(), named }, false, &read_as, open) {
            Some(file) if named => opened.push(OpenedFile { header: Ok(file.header?), ..file }),
            Some(file) => opened.push(file),
            None => passed_over.push(path),
        }
    }
    task.check_cancelled()?;
    let listings = containers.join(&mut opened);
    if opened.is_empty() {
        let bare = headerless::by_content(passed_over, read_as.dtype.is_some(), open).into_iter();
        opened.extend(bare.filter_map(|path| OpenedFile::of(FoundFile { path, named: false }, true, &read_as, open)));
    }
    // A checkpoint or a table in a folder of shards is not part of the set.
    if opened.iter().any(|file| file.is_shard && !file.named) {
        opened.retain(|file| file.is_shard || file.named);
    }
    whole_folders.extend(opened.iter().filter(|it| !it.named).filter_map(|it| Some(it.path.parent()?.to_owned())));

    let mut folder_paths = whole_folders.clone();
    folder_paths.extend(opened.iter().filter_map(|file| Some(file.path.parent()?.to_owned())));
    let Some(root) = shared_folder(&folder_paths) else {
        let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
        let hint =
            text!("Give shards, tensors or their folder. To make shards of a corpus, use {}.", Command::Tokenize);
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

    headerless::infer_formats(&mut opened, &folders, open)?;
    let with_mask = |OpenedFile { path, header, .. }| {
        let header = header.and_then(|mut it| formats::add_mask_file(&path, &mut it.0, open).map(|()| it));
        (ShardName::of(&path), path, header)
    };
    let mut opened: Vec<_> = opened.into_iter().map(with_mask).collect();
    opened.sort_by(|a, b| order(&a.0, &a.1).cmp(&order(&b.0, &b.1)));

    let (mut shards, mut header_report, mut start) = (Vec::new(), Report::new(opened.len()), 0);
    for (name, path, header) in opened {
        let listed = listed.get(&path).map(|&entry| entry.clone());
        let (contents, loader) = (Contents::default(), loader.clone());
        let mut shard =
            Shard { file: relative(&path), path, name, source: None, layout: None, contents, loader, listed, start };
        let found = match header {
            Ok((parsed, source)) => {
                (shard.source, shard.layout, shard.contents) = (source, parsed.layout, parsed.contents);
                ensure_tensor(&shard, &read_as)?;
                parsed.damage.map(Finding::from)
            }
            Err(failure) => Some(Finding::new(Code::UNREADABLE, failure.cause_at(&shard.path), failure.hint)),
        };
        found.into_iter().for_each(|finding| header_report.add(finding.in_shard(shards.len(), &shard.file)));
        start = shard.end();
        shards.push(shard);
    }
    let paths = paths.iter().map(|path| walk::absolute(path)).collect::<Result<_>>()?;
    if options.read_mode() != ReadMode::BypassPageCache {
        containers::detect_packed_rows(&mut shards, task)?;
    }
    let has_index = |shard: &Shard| shard.tokens() == 0 || matches!(shard.contents.rows, Rows::Documents(_));
    let indexed = start > 0 && shards.iter().all(has_index);
    Ok(Dataset {
        opened_as: OpenedAs { paths, tokenizer: None, separator: options.separator.clone(), read_as },
        shards,
        folders,
        listings,
        tokens: start,
        indexed,
        header_report,
        loader,
        ..Dataset::default()
    })
}

fn ensure_tensor(Shard { path, contents: Contents { names, .. }, .. }: &Shard, read_as: &ReadAs) -> Result<()> {
    match read_as.tensor.as_ref().filter(|asked| !names.is_empty() && !names.contains(asked)) {
        Some(asked) => {
            let hint = text!("Choose one with {}: {}.", Opt::Tensor, quoted_list(names));
            Err(Failure::at(FailureCode::BadOption, path, format!("there is no tensor \"{asked}\"."), hint))
        }
        None => Ok(()),
    }
}

fn order<'a>(name: &'a ShardName, path: &'a Path) -> impl Ord + 'a {
    (name.split != Some(Split::Val), path.parent(), &name.series, name.words_after(), name.number, path)
}

fn shared_folder(folders: &BTreeSet<PathBuf>) -> Option<PathBuf> {
    let shared = folders.first()?.ancestors().find(|above| folders.iter().all(|folder| folder.starts_with(above)));
    Some(shared.unwrap_or(Path::new("")).to_owned())
}
