//! As nanoGPT's `data/openwebtext/prepare.py` writes: bare ids, in `train.bin` and `val.bin`.

use super::{Convention, Manifest, PLAIN};

pub const CONVENTION: Convention = Convention { separator_trails: true, names_sole_shard: true, advice, ..PLAIN };

fn advice(manifest: &Manifest) -> Option<String> {
    let is_read = |file: &str| matches!(file, "train.bin" | "val.bin");
    let unread = manifest.shards.iter().rfind(|shard| !is_read(&shard.file))?;
    let split = unread.split.word();
    Some(format!(
        "nanoGPT reads only train.bin and val.bin. For it, join the {split} shards with `cat` as {split}.bin."
    ))
}
