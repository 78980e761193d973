//! Files with no known header and no sidecar. They are read as raw ids only if nothing suggests that they are damaged
//! shards of another format.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use base::{failure::Result, model::Dtype};
use formats::{
    Evidence, ShardFormat, foreign, llmc, raw,
    width::{self, Inferred},
};
use storage::{FileReader, access, walk::file_name};

use crate::{
    Folder,
    discover::{OpenFile, OpenedFile, has_extension},
};

/// Files of one extension in one folder.
fn family(path: &Path) -> (Option<PathBuf>, Option<std::ffi::OsString>) {
    (path.parent().map(Into::into), path.extension().map(Into::into))
}

/// A file with one of these names is a corpus, even if its encoding or its damage makes it look binary.
const CORPUS_EXTENSIONS: &[&str] =
    &["txt", "text", "md", "json", "jsonl", "ndjson", "csv", "tsv", "parquet", "arrow", "gz", "zst", "zstd"];

/// Whether a file can only be elements with no header, whatever its name.
pub fn is_bare_data(path: &Path, head: &[u8]) -> bool {
    foreign::is_unknown_binary(head) && !has_extension(path, CORPUS_EXTENSIONS)
}

/// Whether it is bare data, and its values look like ids.
pub fn holds_bare_ids(file: &FileReader) -> bool {
    let is_bare = |head: &[u8]| is_bare_data(&file.source.path, head);
    file.read_up_to(0..formats::HEAD_BYTES as u64).is_ok_and(|head| is_bare(&head))
        && width::sample(file).is_ok_and(|sample| matches!(width::infer(&sample), Inferred::Ids(..)))
}

/// For a folder in which no name or header shows a shard: the files that hold ids, and the others of their families,
/// so that a damaged one is reported. With `has_dtype`, any bare data counts.
pub(super) fn by_content(files: Vec<PathBuf>, has_dtype: bool, open: OpenFile) -> Vec<PathBuf> {
    let head = |path: &Path| open(path).and_then(|file| file.read_up_to(0..formats::HEAD_BYTES as u64));
    let mut families = HashSet::new();
    for path in &files {
        let is_data = || match has_dtype {
            true => head(path).is_ok_and(|head| is_bare_data(path, &head)),
            false => open(path).is_ok_and(|file| holds_bare_ids(&file)),
        };
        if !families.contains(&family(path)) && is_data() {
            families.insert(family(path));
        }
    }
    // A README has no extension either.
    let is_note = |path: &Path| path.extension().is_none() && head(path).is_ok_and(|head| foreign::is_text(&head));
    files.into_iter().filter(|path| families.contains(&family(path)) && !is_note(path)).collect()
}

/// Megatron's preprocessing gives these names, and writes the index last.
fn format_by_name(path: &Path) -> Option<ShardFormat> {
    ["_document.bin", "_sentence.bin"].iter().any(|end| file_name(path).ends_with(end)).then_some(ShardFormat::Megatron)
}

pub(super) fn infer_formats(files: &mut [OpenedFile], folders: &[Folder], open: OpenFile) -> Result<()> {
    let layout = |file: &OpenedFile| file.header.as_ref().ok()?.0.layout;
    let known: HashMap<_, _> =
        files.iter().filter_map(|file| Some((family(&file.path), layout(file)?.format))).collect();
    let manifests = folders.iter().filter_map(|folder| Some((&folder.path, folder.manifest()?)));
    let listed: HashMap<_, _> = manifests
        .flat_map(|(folder, manifest)| manifest.shards.iter().map(move |shard| (folder.join(&shard.file), manifest)))
        .collect();

    let (mut unclear, mut widths) = (Vec::new(), HashMap::new());
    // Raw ids can look like text or like any magic number, so the manifest takes precedence.
    let is_listed_as_raw = |file: &OpenedFile| {
        file.has_no_read_as && listed.get(&file.path).is_some_and(|it| it.format == ShardFormat::Raw)
    };
    for OpenedFile { path, header, .. } in
        files.iter_mut().filter(|file| file.may_be_bare_ids || is_listed_as_raw(file))
    {
        let Ok((parsed, Some(source))) = header else { continue };
        let manifest = listed.get(path);
        let expected = manifest.map(|it| it.format).or(known.get(&family(path)).copied()).or(format_by_name(path));
        if let Some(format) = expected.filter(|&format| format != ShardFormat::Raw) {
            formats::without_index(format, path).into_iter().for_each(|lacking| *parsed = lacking);
            continue;
        }
        let inferred = match manifest {
            Some(manifest) => Inferred::Ids(manifest.dtype, "The manifest records it.".into()),
            None => match width::sample(&open(path)?).map(|sample| (width::infer(&sample), sample))? {
                // An llm.c header whose start was overwritten still has most of its zero padding.
                (inferred, sample) if inferred != Inferred::Zeros && llmc::is_padded(&sample, 64) => continue,
                (inferred, _) => inferred,
            },
        };
        match inferred {
            Inferred::Ids(dtype, evidence) => {
                widths.entry(family(path)).or_insert(dtype);
                *parsed = raw::of_ids(dtype, evidence, source.bytes);
            }
            Inferred::Unclear | Inferred::Zeros => {
                unclear.push((path, parsed, source.bytes, inferred == Inferred::Zeros))
            }
            Inferred::NotIds => {}
        }
    }
    for (path, parsed, bytes, is_zeros) in unclear {
        if let Some(&dtype) = widths.get(&family(path)) {
            *parsed = raw::of_ids(dtype, Evidence::guess("the files beside it have this width."), bytes);
        } else if access::exists(path.with_file_name("meta.pkl")) {
            *parsed = raw::of_ids(Dtype::Uint16, Evidence::guess("nanoGPT's meta.pkl lies beside it."), bytes);
        } else if is_zeros {
            *parsed =
                raw::of_ids(Dtype::Uint16, Evidence::guess("it is nearly all zeros, which fit any width."), bytes);
        }
    }
    Ok(())
}
