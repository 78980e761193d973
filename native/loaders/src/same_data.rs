//! Whether the open files are the ones that a log describes. One more file or document changes every step.

use std::path::Path;

use glob::Pattern;

use base::{
    failure::{Failure, Result},
    text::{Opt, text},
    wording::{counted, exact, quoted_list},
};
use storage::{access, walk::file_name};

use crate::{
    gpt::sequences_of,
    settings::{FILE_COUNT, FILES, Origin, SEQUENCE_COUNTS, TOKEN_COUNT},
    setup::{Setup, unknown_order},
};

fn other_data(message: String) -> Failure {
    let hint = text!("Open the files as the run had them, or name them with {}.", Opt::Files);
    unknown_order(message, hint)
}

/// The files that the log's pattern matches in a train file's folder, and that are not open.
fn left_out(setup: &Setup) -> Option<Vec<String>> {
    let names = setup.settings.get(FILES.name).filter(|names| names.origin == Origin::Log)?;
    let pattern = Pattern::new(names.value.trim().rsplit('/').next().filter(|last| last.contains(['*', '?']))?).ok()?;
    let is_open = |path: &Path| setup.dataset.shards.iter().any(|shard| shard.path == path);
    let beside = access::list(setup.shards().next()?.path.parent()?).ok()?;
    let names = beside.iter().filter(|path| !is_open(path)).map(|path| file_name(path));
    Some(names.filter(|name| pattern.matches(name)).collect())
}

pub fn ensure(setup: &Setup) -> Result<()> {
    let count = setup.files.len() as u64;
    if let Some(logged) = setup.get::<u64>(FILE_COUNT)?.filter(|&logged| logged != count) {
        return Err(other_data(format!(
            "The run had {}, and this dataset has {count}.",
            counted(logged, "train file")
        )));
    }
    if let Some(names) = left_out(setup).filter(|names| !names.is_empty()) {
        return Err(other_data(format!("The run's pattern also matches {}, which is not open.", quoted_list(&names))));
    }
    let tokens: u64 = setup.shards().map(|shard| shard.tokens()).sum();
    if let Some(bounds) = setup.get::<Vec<f64>>(TOKEN_COUNT)? {
        let (least, most) = (bounds[0] as u64, bounds[bounds.len() - 1] as u64);
        if !(least..=most).contains(&tokens) {
            let logged = format!("{}{}", if least < most { "about " } else { "" }, counted(least, "train token"));
            return Err(other_data(format!("The run had {logged}, and this dataset has {}.", exact(tokens))));
        }
    }
    // A log that has been cut may lack some.
    let logged = setup.get::<Vec<f64>>(SEQUENCE_COUNTS)?.filter(|logged| logged.len() >= setup.files.len());
    let Some(logged) = logged else { return Ok(()) };
    for shard in setup.shards() {
        // The loader's own demands say what is wrong with a file that has no sequences.
        let Ok(own) = sequences_of(shard).map(|sequences| sequences.count()) else { continue };
        if !logged.contains(&(own as f64)) {
            let nearest = logged.iter().map(|&count| count as u64).min_by_key(|count| count.abs_diff(own));
            let (own, nearest) = (counted(own, "sequence"), exact(nearest.unwrap_or(0)));
            return Err(other_data(format!("{} has {own}, and the log says {nearest}.", shard.file)));
        }
    }
    Ok(())
}
