//! Files that no header and no sidecar explains. They are taken for bare ids only where nothing suggests that they
//! are damaged shards of another format.

use std::{collections::HashMap, path::Path};

use super::{Folder, discover::Opened};
use crate::{
    access,
    checks::Code,
    failure::Result,
    formats::{
        self, Dtype, Parsed, ShardFormat, raw,
        width::{self, Inferred},
    },
    memory::Peek,
    walk::file_name,
};

/// Files of one extension in one folder.
fn family(path: &Path) -> (Option<std::path::PathBuf>, Option<std::ffi::OsString>) {
    (path.parent().map(Into::into), path.extension().map(Into::into))
}

/// Megatron's preprocessing gives these names, and writes the index last.
fn format_by_name(path: &Path) -> Option<ShardFormat> {
    ["_document.bin", "_sentence.bin"].iter().any(|end| file_name(path).ends_with(end)).then_some(ShardFormat::Megatron)
}

pub(super) fn explain(files: &mut [Opened], folders: &[Folder], traceless: bool) -> Result<()> {
    let layout = |file: &Opened| file.header.as_ref().ok()?.0.layout;
    let known: HashMap<_, _> =
        files.iter().filter_map(|file| Some((family(&file.path), layout(file)?.format))).collect();
    let manifests = folders.iter().filter_map(|folder| Some((&folder.path, folder.manifest()?)));
    let listed: HashMap<_, _> = manifests
        .flat_map(|(folder, manifest)| manifest.shards.iter().map(move |shard| (folder.join(&shard.file), manifest)))
        .collect();

    let (mut unclear, mut widths) = (Vec::new(), HashMap::new());
    // Bare ids may start like text or like any magic number, so the manifest's word counts for more.
    let is_listed_bare =
        |file: &Opened| file.is_untold && listed.get(&file.path).is_some_and(|it| it.format == ShardFormat::Raw);
    for Opened { path, header, .. } in files.iter_mut().filter(|file| file.is_anonymous || is_listed_bare(file)) {
        let Ok((parsed, Some(source))) = header else { continue };
        let manifest = listed.get(path);
        let expected = manifest.map(|it| it.format).or(known.get(&family(path)).copied()).or(format_by_name(path));
        if let Some(format) = expected.filter(|&format| format != ShardFormat::Raw) {
            formats::without_index(format, path).into_iter().for_each(|lacking| *parsed = lacking);
            continue;
        }
        if file_name(path).starts_with("chunk-") && access::exists(path.with_file_name("index.json")) {
            let cause = "this is a LitData chunk, which Shardscope does not read.".into();
            *parsed = Parsed::unreadable(Code::NotAShard, cause, "Open the data that it was made from.");
            continue;
        }
        let inferred = match manifest {
            Some(manifest) => Inferred::Ids(manifest.dtype, "The manifest records it.".into()),
            None => width::infer(&width::sample(&Peek::open(path, traceless)?)?),
        };
        match inferred {
            Inferred::Ids(dtype, evidence) => {
                widths.entry(family(path)).or_insert(dtype);
                *parsed = raw::of_ids(dtype, evidence, source.bytes);
            }
            Inferred::Unclear => unclear.push((path, parsed, source.bytes)),
            Inferred::NotIds => {}
        }
    }
    for (path, parsed, bytes) in unclear {
        if let Some(&dtype) = widths.get(&family(path)) {
            *parsed = raw::of_ids(dtype, "A guess: the files beside it have this width.".into(), bytes);
        } else if access::exists(path.with_file_name("meta.pkl")) {
            *parsed = raw::of_ids(Dtype::Uint16, "A guess: nanoGPT's meta.pkl lies beside it.".into(), bytes);
        }
    }
    Ok(())
}
