//! Works out what was dropped on the window.

use std::path::{Path, PathBuf};

use serde::Serialize;
use ts_rs::TS;

use base::{failure::Result, task::Task};
use corpus::is_corpus_file;
use dataset::{holds_bare_ids, is_bare_data, is_container_shard, is_shard_file, is_tensor_file};
use formats::{Companion, container::listing::is_listing};
use manifest::is_own_file;
use storage::{
    FileReader, ReadMode, SourceFile, access,
    walk::{self, FoundFile, file_name},
};
use tokenizer::{is_tokenizer_file, model_in};

#[derive(Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum DropKind {
    Shards,
    Corpus,
    Tokenizer,
    /// A folder with both weights and a tokenizer.
    Model,
}

/// At most this many of a folder's files are searched for ids. A corpus may have thousands.
const MAX_FILES_SEARCHED: usize = 16;

/// A table of text may lie beside a NumPy array of the same name, such as its embeddings.
fn is_index(path: &Path) -> bool {
    match formats::companion(path) {
        Some(Companion::Of(data)) => !SourceFile::with_head(&data, 6).is_ok_and(|(_, head)| head == b"\x93NUMPY"[..]),
        companion => companion.is_some(),
    }
}

pub fn identify(paths: &[PathBuf], task: &Task) -> Result<DropKind> {
    let paths = &paths.iter().map(|path| walk::absolute(path)).collect::<Result<Vec<_>>>()?[..];
    if let [only] = paths
        && is_listing(only)
    {
        return identify(&[only.with_file_name("")], task);
    }
    if !paths.is_empty() && paths.iter().all(|path| access::is_file(path) && is_tokenizer_file(path)) {
        return Ok(DropKind::Tokenizer);
    }
    let files = walk::walk(paths, None, task)?.files;
    let head = |file: &FoundFile| {
        SourceFile::with_head(&file.path, formats::HEAD_BYTES).map(|(_, head)| head).unwrap_or_default()
    };
    let is_real_shard = |file: &FoundFile| {
        is_own_file(&file_name(&file.path)) || is_index(&file.path) || formats::has_shard_magic(&head(file))
    };
    // Shards in a folder further down are likely to have been made from the corpus above them.
    let depth = |file: &FoundFile| file.path.components().count();
    let relevant = files.iter().filter(|file| is_corpus_file(&file.path) || is_own_file(&file_name(&file.path)));
    let top = relevant.clone().map(depth).min();
    let on_top = relevant.filter(|file| Some(depth(file)) == top);
    let has_container = || on_top.clone().take(MAX_FILES_SEARCHED).any(|file| is_container_shard(&file.path));

    let has_weights = || on_top.clone().any(|file| file.path.extension().is_some_and(|it| it == "safetensors"));
    let has_config = || on_top.clone().any(|file| file_name(&file.path).ends_with("config.json"));
    // A corpus may have a stray binary file, so bare data has to be most of the bytes.
    let is_mostly_bare = || {
        let (bare, others): (Vec<_>, Vec<_>) = on_top.clone().partition(|file| is_bare_data(&file.path, &head(file)));
        let bytes = |files: &[&FoundFile]| -> u64 {
            files.iter().filter_map(|file| access::metadata(&file.path).ok()).map(|it| it.len()).sum()
        };
        let can_open = |file: &&FoundFile| {
            file.named || FileReader::open(&file.path, ReadMode::Scattered).is_ok_and(|file| holds_bare_ids(&file))
        };
        bare.iter().take(MAX_FILES_SEARCHED).any(can_open) && bytes(&bare) > bytes(&others)
    };

    Ok(if on_top.clone().any(is_real_shard) || has_container() {
        DropKind::Shards
    } else if matches!(paths, [only] if model_in(only).is_some_and(|file| is_tokenizer_file(&file))) {
        if has_weights() { DropKind::Model } else { DropKind::Tokenizer }
    } else if on_top.clone().any(|file| is_shard_file(&file.path, &head(file)))
        || (top.is_some() && on_top.clone().all(|file| is_tensor_file(&file.path, &head(file))))
        || (has_weights() && has_config())
        || is_mostly_bare()
    {
        DropKind::Shards
    } else {
        DropKind::Corpus
    })
}
