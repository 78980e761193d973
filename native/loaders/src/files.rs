//! Which shards a run trains on, and in which order the loader lists them.

use std::path::Path;

use glob::Pattern;

use base::{
    failure::{Failure, FailureCode, Result},
    model::Severity,
    text::{Command, Opt, text},
    wording::quoted_list,
};
use dataset::{Dataset, Shard};
use storage::walk::file_name;

use crate::{
    same_data,
    settings::{FILES, Origin},
    setup::{Setup, bad_setting, unknown_order},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Listing {
    /// The loader sorts the train files by name.
    Sorted,
    /// Its configuration lists the train files.
    Files,
    /// Its configuration lists folders, of which it reads every file.
    Folders,
}

fn sorted(dataset: &Dataset, mut shards: Vec<usize>) -> Vec<usize> {
    shards.sort_by_key(|&index| dataset.shards[index].path.as_os_str().as_encoded_bytes());
    shards
}

/// How many names at their ends two paths share. The run may have been on another machine.
fn shared_tail(named: &str, path: &Path) -> usize {
    let names = named.rsplit(['/', '\\']).filter(|name| !name.is_empty());
    names.zip(path.iter().rev()).take_while(|(name, own)| name == own).count()
}

/// The shards that a name stands for: a pattern, or a path to a file, a Megatron prefix or a folder.
pub fn named(dataset: &Dataset, name: &str) -> Result<Vec<usize>> {
    let all = 0..dataset.shards.len();
    let last = name.rsplit('/').next().unwrap_or_default();
    if let Some(pattern) = Pattern::new(last).ok().filter(|_| last.contains(['*', '?'])) {
        return Ok(sorted(dataset, all.filter(|&it| pattern.matches(&file_name(&dataset.shards[it].path))).collect()));
    }
    let as_file = |shard: &Shard| shared_tail(name, &shard.path).max(shared_tail(name, &shard.path.with_extension("")));
    let as_folder = |shard: &Shard| shard.path.parent().map_or(0, |folder| shared_tail(name, folder));
    let is_file = dataset.shards.iter().any(|shard| as_file(shard) > 0);
    let scores: Vec<_> = dataset.shards.iter().map(|it| if is_file { as_file(it) } else { as_folder(it) }).collect();
    let best = scores.iter().copied().max().filter(|&best| best > 0);
    let found: Vec<_> = all.filter(|&index| Some(scores[index]) == best).collect();
    let shard = |index: usize| &dataset.shards[index];
    if found.iter().any(|&it| it != found[0] && (is_file || shard(it).path.parent() != shard(found[0]).path.parent())) {
        let files: Vec<_> = found.iter().map(|&index| shard(index).file.clone()).collect();
        let message = format!("\"{name}\" could be any of {}.", quoted_list(&files));
        return Err(bad_setting(message, text!("Give more of each path with {}.", Opt::Files)));
    }
    Ok(sorted(dataset, found))
}

/// Without names from the user or a log.
fn by_default(dataset: &Dataset, listing: Listing) -> Vec<usize> {
    let keeps_val = listing == Listing::Folders || dataset.shards.iter().all(Shard::is_val);
    let train = (0..dataset.shards.len()).filter(|&index| keeps_val || !dataset.shards[index].is_val());
    let mut files = sorted(dataset, train.collect());
    if listing != Listing::Sorted {
        let is_named = |shard: &Shard, path: &Path| {
            shard.path.starts_with(path) || shard.contents.sidecars.iter().any(|sidecar| sidecar.path == path)
        };
        let paths = &dataset.opened_as.paths;
        files.sort_by_cached_key(|&index| paths.iter().position(|path| is_named(&dataset.shards[index], path)));
    }
    files
}

fn from_names(setup: &mut Setup, names: &str) -> Result<Vec<usize>> {
    let names: Vec<_> = names.split(',').map(str::trim).filter(|name| !name.is_empty()).collect();
    let found = names.iter().map(|name| named(setup.dataset, name)).collect::<Result<Vec<_>>>()?;
    let missing: Vec<_> = names.iter().zip(&found).filter(|it| it.1.is_empty()).map(|it| it.0.to_string()).collect();
    if missing.is_empty() && !names.is_empty() {
        return Ok(found.concat());
    }
    let usual = by_default(setup.dataset, setup.loader.listing);
    // A copy under another name leaves no doubt, as long as no order of names has to be matched.
    let is_plain = setup.loader.listing != Listing::Files || usual.len() == 1;
    if names.len() == 1 && is_plain && setup.settings[FILES.name].origin == Origin::Log {
        setup.note(format!("The log names the data \"{}\". These files are taken to be a copy of it.", names[0]));
        return Ok(usual);
    }
    let message = format!("The run read {}, which the dataset lacks.", quoted_list(&missing));
    Err(unknown_order(message, text!("Open all of the run's files together, or name them with {}.", Opt::Files)))
}

/// Sets the setup's files. It fails if one is damaged, since the order depends on every file's length.
pub fn choose(setup: &mut Setup) -> Result<()> {
    let dataset = setup.dataset;
    setup.files = match setup.get::<String>(FILES)? {
        Some(names) => from_names(setup, &names)?,
        None => by_default(dataset, setup.loader.listing),
    };
    let damage = dataset.header_findings().into_iter().find(|finding| {
        finding.severity == Severity::Error && finding.shard.is_some_and(|shard| setup.files.contains(&shard))
    });
    match damage.and_then(|finding| Some((finding.shard?, finding.message))) {
        Some((index, cause)) => Err(Failure::at(
            FailureCode::UnknownOrder,
            &dataset.shards[index].path,
            text!("{} The order depends on the files as the run had them.", cause),
            text!("Restore the file. For more, see {}.", Command::Validate),
        )),
        None if dataset.tokens == 0 => Err(unknown_order("The dataset holds no tokens.", "Open the run's shards.")),
        None => same_data::ensure(setup),
    }
}
