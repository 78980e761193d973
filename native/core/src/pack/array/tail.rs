//! Each task ends in a train shard of any size. Of a thousand, some would be smaller than a batch, which llm.c
//! refuses. So a task joins a very small last shard to the one before, and the merge need not touch either.

use std::path::PathBuf;

use super::{
    attempt,
    piece::{Assembly, END_FILE, Share},
    record::Array,
};
use crate::{
    access,
    dataset::Split,
    failure::Result,
    pack::{OutputFolder, ledger, manifest},
    task::Task,
};

/// A shard is very small under this part of `--shard-tokens`. One of a billion tokens still ends before the 2 GiB
/// that llm.c can seek to.
const PARTS: u64 = 20;

/// Returns the folder to publish: the given one, or a new one.
pub fn absorb_small_tail(array: &Array, index: u32, folder: PathBuf, task: &Task) -> Result<PathBuf> {
    let (share, plan) = (Share::read(array, index, folder)?, &array.record.plan);
    let train: Vec<_> = share.pieces(Split::Train).collect();
    let most = plan.format.convention().most_tokens.min(u32::MAX.into());
    let Some((kept, last)) = train.split_last_chunk().filter(|(_, [before, tail])| {
        tail.shard.tokens < plan.options.shard_tokens / PARTS && before.shard.tokens + tail.shard.tokens <= most
    }) else {
        return Ok(share.folder.clone());
    };

    let own = array.attempts(index).begin()?;
    let mut assembly = Assembly::new(OutputFolder::lock(&own)?, plan.style())?;
    let mut files: Vec<_> = [END_FILE, ledger::FILE, manifest::TOKENIZER_FILE].map(String::from).into();
    files.retain(|file| access::exists(share.folder.join(file)));
    for piece in share.pieces(Split::Val).chain(kept.iter().copied()) {
        files.extend(assembly.keep(piece, piece.shard.file.clone())?.into_iter().map(|(file, _)| file));
    }
    files.iter().try_for_each(|file| attempt::link(&share.folder.join(file), &own.join(file)))?;
    assembly.join(last, u64::MAX, &|_, _| last[0].shard.file.clone(), task)?;
    assembly.finish(share.manifest.clone()).map(|()| own)
}
