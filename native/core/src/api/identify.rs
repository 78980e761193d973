//! Works out what was dropped on the window.

use std::path::{Path, PathBuf};

use serde::Serialize;
use ts_rs::TS;

use crate::{
    access,
    container::listing::is_listing,
    corpus::is_corpus_file,
    dataset::{is_container_shard, is_shard_file, is_tensor_file},
    failure::Result,
    formats::{self, Companion},
    memory::SourceFile,
    pack::is_sidecar,
    tokenizer::{is_tokenizer_file, model_in},
    walk::{self, Found, file_name},
};

#[derive(Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum DropKind {
    Shards,
    Corpus,
    Tokenizer,
}

/// So many of a folder's tables are asked for a column of ids. A corpus may have thousands.
const MOST_TABLES_ASKED: usize = 16;

/// A table of text may lie beside a NumPy array of the same name, such as its embeddings.
fn is_index(path: &Path) -> bool {
    match formats::companion(path) {
        Some(Companion::Of(data)) => !SourceFile::with_head(&data, 6).is_ok_and(|(_, head)| head == b"\x93NUMPY"),
        companion => companion.is_some(),
    }
}

pub fn identify(paths: &[PathBuf]) -> Result<DropKind> {
    if let [only] = paths
        && is_listing(only)
    {
        return identify(&[walk::absolute(only)?.with_file_name("")]);
    }
    if !paths.is_empty() && paths.iter().all(|path| access::is_file(path) && is_tokenizer_file(path)) {
        return Ok(DropKind::Tokenizer);
    }
    let files = walk::walk(paths, None)?.files;
    let head =
        |file: &Found| SourceFile::with_head(&file.path, formats::HEAD_BYTES).map(|(_, head)| head).unwrap_or_default();
    let is_real_shard = |file: &Found| {
        is_sidecar(&file_name(&file.path)) || is_index(&file.path) || formats::has_shard_magic(&head(file))
    };
    // Shards in a folder further down are likely to have been made from the corpus above them.
    let depth = |file: &Found| file.path.components().count();
    let relevant = files.iter().filter(|file| is_corpus_file(&file.path) || is_sidecar(&file_name(&file.path)));
    let top = relevant.clone().map(depth).min();
    let on_top = relevant.filter(|file| Some(depth(file)) == top);
    let has_container = || on_top.clone().take(MOST_TABLES_ASKED).any(|file| is_container_shard(&file.path));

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
