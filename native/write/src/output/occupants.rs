//! What an output folder may hold besides a job's own earlier output.

use std::path::{Path, PathBuf};

use base::{
    failure::{Failure, FailureCode, Result},
    text::{Opt, text},
    wording::{counted, quoted_list},
};
use dataset::{is_container_shard, is_shard_file, is_tensor_file};
use storage::{SourceFile, access, walk::file_name};

use super::{Journal, folder::replaced_by};

/// Fails unless a job can write to the folder without harm to anything but its earlier output. `is_ours` says whether
/// the job may write a file name.
pub fn ensure_free(folder: &Path, is_ours: &dyn Fn(&str) -> bool, inputs: &[PathBuf]) -> Result<()> {
    let mut replaced = replaced_by(folder, Journal::read(folder), is_ours);
    replaced.sort();
    ensure_inputs_stay(folder, &replaced, inputs)?;
    ensure_no_other_shards(folder, &replaced, inputs)
}

/// Refuses a folder with shards that the job would not replace: they would be read as a part of its set, with its
/// tokenizer. `replaced` is sorted. An input that is a table with ids beside its text is no obstacle.
fn ensure_no_other_shards(folder: &Path, replaced: &[String], inputs: &[PathBuf]) -> Result<()> {
    let is_shard = |path: &PathBuf| {
        let head = SourceFile::with_head(path, formats::HEAD_BYTES).map(|(_, head)| head);
        head.is_ok_and(|head| is_shard_file(path, &head) || is_tensor_file(path, &head))
            || (is_container_shard(path) && !inputs.contains(path))
    };
    let is_other = |name: &String| !name.starts_with('.') && replaced.binary_search(name).is_err();
    let files = access::list(folder).unwrap_or_default().into_iter().filter(|path| is_other(&file_name(path)));
    let others: Vec<_> =
        files.filter(|path| access::is_file(path) && is_shard(path)).map(|path| file_name(&path)).collect();
    if others.is_empty() {
        return Ok(());
    }
    let cause = format!(
        "holds {} that this job did not write, and that would be read as a part of its set: {}.",
        counted(others.len() as u64, "shard"),
        quoted_list(&others)
    );
    Err(Failure::at(
        FailureCode::BadOption,
        folder,
        cause,
        text!("Choose another folder with {}, or move them away.", Opt::Out),
    ))
}

/// Refuses a job that would replace one of its inputs, or a link by which it reaches one.
fn ensure_inputs_stay(folder: &Path, replaced: &[String], inputs: &[PathBuf]) -> Result<()> {
    let Some(folder) = access::canonicalize(folder).ok().filter(|_| !replaced.is_empty()) else { return Ok(()) };
    let is_replaced = |path: &Path| {
        replaced.binary_search(&file_name(path)).is_ok()
            && path.parent().and_then(|parent| access::canonicalize(parent).ok()).as_ref() == Some(&folder)
    };
    let endangered =
        |input: &&PathBuf| is_replaced(input) || access::canonicalize(input).is_ok_and(|real| is_replaced(&real));
    inputs.iter().find(endangered).map_or(Ok(()), |input| {
        let cause = "is an input, and the job's output would replace it. Inputs are never changed.";
        Err(Failure::at(FailureCode::BadOption, input, cause, text!("Choose another folder with {}.", Opt::Out)))
    })
}
