//! As nanoGPT's `data/openwebtext/prepare.py` writes: ids with no header, in `train.bin` and `val.bin`.

use super::{Convention, DEFAULTS, Manifest};

pub const CONVENTION: Convention = Convention { separator_trails: true, names_sole_shard: true, advice, ..DEFAULTS };

fn advice(manifest: &Manifest) -> Option<String> {
    let is_read = |file: &str| matches!(file, "train.bin" | "val.bin");
    let unread = manifest.shards.iter().rfind(|shard| !is_read(&shard.file))?;
    let split = unread.split.word();
    Some(format!(
        "nanoGPT reads only train.bin and val.bin. For it, join the {split} shards with `cat` as {split}.bin."
    ))
}
