//! Where a job may write: what its folder may hold besides its own earlier output.

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
};

use base::{
    failure::{Failure, FailureCode, Result},
    text::{Opt, text},
    wording::{counted, exact, quoted_list},
};
use dataset::{is_container_shard, is_shard_file, is_tensor_file};
use formats::llmc;
use storage::{
    SourceFile, access,
    walk::{self, file_name},
};

use super::{Journal, folder::replaced_by};

/// A form asks on every keystroke, and its path may so far be that of a whole drive.
const MAX_ENTRIES_SEARCHED: usize = 2000;

/// Checks the folder, the name and the shard size that the user chose.
pub fn check_choices(out: &Path, name: &str, shard_tokens: u64) -> Result<()> {
    let bad = |message: String, hint| Err(Failure::new(FailureCode::BadOption, message, hint));
    if out.as_os_str().is_empty() {
        bad("There is no output folder.".into(), text!("Choose one with {}.", Opt::Out))
    } else if name.is_empty() || name.len() > 200 || name.starts_with('.') || name.contains(['/', '\\', '\0']) {
        let hint = text!(
            "Give {} a short file name with no slash and no leading dot. The folder goes in {}.",
            Opt::Name,
            Opt::Out
        );
        bad(format!("\"{name}\" cannot begin the name of a shard."), hint)
    } else if !(1..=llmc::MAX_TOKENS).contains(&shard_tokens) {
        let hint = text!("Give {} a number from 1 to {}.", Opt::ShardTokens, exact(llmc::MAX_TOKENS));
        bad(format!("A shard cannot hold {} tokens.", exact(shard_tokens)), hint)
    } else {
        access::ensure_served(walk::absolute(out)?).map_err(|error| Failure::writing(out, &error))
    }
}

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
    let mut others: Vec<_> =
        files.filter(|path| access::is_file(path) && is_shard(path)).map(|path| file_name(&path)).collect();
    others.extend(shards_below(folder));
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

/// Opening a folder also reads those inside it. One with a manifest says what its shards are, so it is left out.
fn shards_below(folder: &Path) -> Vec<String> {
    let visible = |folder: &Path| {
        let entries = access::list(folder).unwrap_or_default();
        entries.into_iter().filter(|path| !file_name(path).starts_with('.'))
    };
    let (mut pending, mut found): (VecDeque<_>, _) = (visible(folder).collect(), Vec::new());
    for _ in 0..MAX_ENTRIES_SEARCHED {
        let Some(path) = pending.pop_front() else { break };
        if access::is_dir(&path) {
            let has_manifest = access::exists(path.join(manifest::FILE));
            pending.extend(visible(&path).filter(|_| !has_manifest));
        } else if path.parent() != Some(folder)
            && is_shard_file(&path, &[])
            && SourceFile::with_head(&path, formats::HEAD_BYTES).is_ok_and(|(_, head)| is_shard_file(&path, &head))
        {
            found.push(path.strip_prefix(folder).unwrap_or(&path).display().to_string());
        }
    }
    found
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
