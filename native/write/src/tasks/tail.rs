//! A task's last train shard can have any size, and llm.c refuses a shard that is smaller than a batch. So each task
//! joins a very small last shard to the previous one, which saves the merge from rewriting either.

use std::path::PathBuf;

use base::{failure::Result, model::Split, task::Task};
use storage::access;

use super::{
    assembly::{Assembly, END_FILE, TaskOutput},
    attempt,
    record::TaskArray,
};
use crate::output::OutputFolder;

/// A shard is very small below the shard size divided by this. Joined to a shard of a billion tokens, it still fits the
/// 2 GiB that llm.c can seek in.
const SMALL_TAIL_DIVISOR: u64 = 20;

/// Returns the folder to publish: the given one, or a new one.
pub fn absorb_small_tail(array: &TaskArray, index: u32, folder: PathBuf, task: &Task) -> Result<PathBuf> {
    let (output, plan) = (TaskOutput::read(array, index, folder)?, &array.record.plan);
    let train: Vec<_> = output.task_shards(Split::Train).collect();
    let max_tokens = plan.format.convention().max_shard_tokens.min(u32::MAX.into());
    let Some((kept, last)) = train.split_last_chunk().filter(|(_, [before, tail])| {
        tail.shard.tokens < plan.options.shard_tokens / SMALL_TAIL_DIVISOR
            && before.shard.tokens + tail.shard.tokens <= max_tokens
    }) else {
        return Ok(output.folder.clone());
    };

    let own = array.attempts(index).begin()?;
    let mut assembly = Assembly::new(OutputFolder::lock(&own)?, plan.style())?;
    let mut files: Vec<_> = [END_FILE, manifest::SKIPPED_FILE, manifest::TOKENIZER_FILE].map(String::from).into();
    files.retain(|file| access::exists(output.folder.join(file)));
    for task_shard in output.task_shards(Split::Val).chain(kept.iter().copied()) {
        files.extend(assembly.keep(task_shard, task_shard.shard.file.clone())?.into_iter().map(|(file, _)| file));
    }
    files.iter().try_for_each(|file| attempt::link(&output.folder.join(file), &own.join(file)))?;
    assembly.join(last, u64::MAX, &|_, _| last[0].shard.file.clone(), task)?;
    assembly.finish(output.manifest.clone()).map(|()| own)
}
