//! What a set must be like for its documents to go into another.

use std::path::Path;

use base::{
    failure::{Failure, FailureCode, Result},
    text::Text,
};
use dataset::{Dataset, LoadTokenizer};
use write::convert;

/// Returns any doubt about its tokenizer.
pub fn ensure_usable(dataset: &Dataset, out: &Path, load: LoadTokenizer) -> Result<Option<Text>> {
    let doubt = convert::ensure_fit_source(dataset, out, load)?;
    cleaning::ensure_documents(dataset)?;
    if let Some(shard) = dataset.shards.iter().find(|shard| !shard.contents.masks.is_empty()) {
        let cause = "it has a loss mask, which the new set would lose.";
        let hint = "Use data without masks. If they do not matter, convert it first, which leaves them behind.";
        return Err(Failure::at(FailureCode::UnsupportedInput, &shard.path, cause, hint));
    }
    Ok(doubt)
}

/// Changes when its files do, or the way in which they are read.
pub fn identity(dataset: &Dataset) -> String {
    let tokenizer = dataset.tokenizer().map(|tokenizer| tokenizer.record().crc32);
    serde_json::json!([convert::input_checksum(dataset), dataset.separator(), tokenizer]).to_string()
}
