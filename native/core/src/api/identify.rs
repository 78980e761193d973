//! Works out what was dropped on the window.

use std::path::{Path, PathBuf};

use jiter::{Jiter, JiterError, Peek};
use serde::Serialize;
use ts_rs::TS;

use crate::{
    corpus::is_corpus_file,
    dataset::is_shard_file,
    failure::Result,
    formats,
    memory::SourceFile,
    pack::is_sidecar,
    walk::{self, Found, file_name},
};

/// Enough to reach `model` past the added tokens of any usual `tokenizer.json`.
const TOKENIZER_HEAD_BYTES: usize = 4 << 20;

#[derive(Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum DropKind {
    Shards,
    Corpus,
    Tokenizer,
}

pub fn identify(paths: &[PathBuf]) -> Result<DropKind> {
    if let [only] = paths
        && is_tokenizer(only)
    {
        return Ok(DropKind::Tokenizer);
    }
    let files = walk::walk(paths, None)?.files;
    let head =
        |file: &Found| SourceFile::with_head(&file.path, formats::HEAD_BYTES).map(|(_, head)| head).unwrap_or_default();
    let is_real_shard = |file: &Found| is_sidecar(&file_name(&file.path)) || formats::has_shard_magic(&head(file));
    // Shards in a folder further down are likely to have been made from the corpus above them.
    let depth = |file: &Found| file.path.components().count();
    let relevant = files.iter().filter(|file| is_corpus_file(&file.path) || is_sidecar(&file_name(&file.path)));
    let top = relevant.clone().map(depth).min();
    let on_top = relevant.filter(|file| Some(depth(file)) == top);

    Ok(if on_top.clone().any(is_real_shard) {
        DropKind::Shards
    } else if matches!(paths, [only] if is_tokenizer(&only.join("tokenizer.json"))) {
        DropKind::Tokenizer
    } else if on_top.clone().any(|file| is_shard_file(&file.path, &head(file))) {
        DropKind::Shards
    } else {
        DropKind::Corpus
    })
}

/// A JSON object whose `model` is an object, after some other stage of a tokenizer.
fn is_tokenizer(path: &Path) -> bool {
    let has_model = |head: &[u8]| -> std::result::Result<bool, JiterError> {
        let mut parser = Jiter::new(head.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(head));
        let (mut key, mut stages, mut model) = (parser.next_object()?, false, false);
        while let Some(name) = key {
            stages |= matches!(name, "pre_tokenizer" | "added_tokens" | "normalizer");
            model |= name == "model" && parser.peek()? == Peek::Object;
            if stages && model {
                return Ok(true);
            }
            parser.next_skip()?;
            key = parser.next_key()?;
        }
        Ok(false)
    };
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
        && SourceFile::with_head(path, TOKENIZER_HEAD_BYTES).is_ok_and(|(_, head)| has_model(&head).unwrap_or(false))
}
