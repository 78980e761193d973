//! Works out what was dropped on the window.

use std::path::{Path, PathBuf};

use serde::Serialize;
use ts_rs::TS;

use base::{failure::Result, task::Task};
use corpus::is_corpus_file;
use dataset::{is_container_shard, is_shard_file, is_tensor_file};
use formats::{Companion, container::listing::is_listing};
use manifest::is_own_file;
use storage::{
    SourceFile, access,
    walk::{self, FoundFile, file_name},
};
use tokenizer::{is_tokenizer_file, model_in};

#[derive(Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum DropKind {
    Shards,
    Corpus,
    Tokenizer,
}

/// At most this many of a folder's tables are checked for a column of ids. A corpus may have thousands.
const MAX_TABLES_CHECKED: usize = 16;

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
    let has_container = || on_top.clone().take(MAX_TABLES_CHECKED).any(|file| is_container_shard(&file.path));

    Ok(if on_top.clone().any(is_real_shard) || has_container() {
        DropKind::Shards
    } else if matches!(paths, [only] if model_in(only).is_some_and(|file| is_tokenizer_file(&file))) {
        DropKind::Tokenizer
    } else if on_top.clone().any(|file| is_shard_file(&file.path, &head(file)))
        || (top.is_some() && on_top.clone().all(|file| is_tensor_file(&file.path, &head(file))))
    {
        DropKind::Shards
    } else {
        DropKind::Corpus
    })
}
