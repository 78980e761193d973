//! From the paths that a person gave to the files under them.

use std::{
    collections::HashSet,
    path::{Component, Path, PathBuf},
};

use crate::{
    access,
    failure::{Failure, FailureCode, Result},
};

pub struct Found {
    /// Absolute.
    pub path: PathBuf,
    /// Named by itself, not met inside a folder.
    pub named: bool,
}

#[derive(Default)]
pub struct Walk {
    /// Each once, in the byte order of their paths.
    pub files: Vec<Found>,
    /// Files and folders that were left out, each with the reason.
    pub passed_over: Vec<(PathBuf, &'static str)>,
}

pub fn absolute(path: &Path) -> Result<PathBuf> {
    // Collecting the components drops a trailing slash.
    Ok(std::path::absolute(path).map_err(|error| Failure::reading(path, &error))?.components().collect())
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// Reads folders recursively, following links, and leaves out hidden entries and the folder `output`.
pub fn walk(paths: &[PathBuf], output: Option<&Path>) -> Result<Walk> {
    let output = output.and_then(|folder| access::canonicalize(folder).ok());
    let mut walk = Walk::default();
    for root in paths.iter().flat_map(|path| expand(path)) {
        let root = absolute(&root)?;
        let kind = access::metadata(&root).map_err(|error| Failure::reading(&root, &error))?;
        if kind.is_dir() {
            walk.enter(root, output.as_deref(), &mut Vec::new())?;
        } else if kind.is_file() {
            walk.files.push(Found { path: root, named: true });
        } else {
            let hint = "Save the data to a file, and give that.";
            return Err(Failure::at(FailureCode::UnsupportedInput, &root, "is a pipe or a device.", hint));
        }
    }
    walk.files.sort_by(|a, b| (a.path.as_os_str(), !a.named).cmp(&(b.path.as_os_str(), !b.named)));
    walk.files.dedup_by(|a, b| a.path == b.path);
    Ok(walk)
}

impl Walk {
    /// `above` has the real paths of the folders on the way here.
    fn enter(&mut self, folder: PathBuf, output: Option<&Path>, above: &mut Vec<PathBuf>) -> Result<()> {
        let unreadable = |error| Failure::reading(&folder, &error);
        let real = access::canonicalize(&folder).map_err(unreadable)?;
        if above.contains(&real) {
            self.passed_over.push((folder, "a link back to a folder above it"));
            return Ok(());
        }
        if !above.is_empty() && output == Some(&real) {
            self.passed_over.push((folder, "the output folder"));
            return Ok(());
        }
        above.push(real);
        for path in access::list(&folder).map_err(unreadable)? {
            match access::metadata(&path) {
                _ if is_hidden(&path) => self.passed_over.push((path, "hidden")),
                Ok(kind) if kind.is_dir() => self.enter(path, output, above)?,
                Ok(kind) if !kind.is_file() => self.passed_over.push((path, "not a regular file")),
                // Nobody would try to open it, so any amount of the data would go missing without a word.
                Err(error) if access::leads_out_to_folder(&path) => return Err(Failure::reading(&path, &error)),
                // A broken link is listed, so that whoever opens it says what is wrong with it.
                _ => self.files.push(Found { path, named: false }),
            }
        }
        above.pop();
        Ok(())
    }
}

/// A path that exists is itself, whatever its name holds. Otherwise it may be a pattern that no shell has expanded.
fn expand(path: &Path) -> Vec<PathBuf> {
    let is_there = |path: &PathBuf| access::symlink_metadata(path).is_ok();
    let mut matches = if is_there(&path.into()) { vec![] } else { vec![PathBuf::new()] };
    for part in path.components() {
        matches = matches.into_iter().flat_map(|folder| matches_in(folder, part)).collect();
    }
    matches.retain(is_there);
    if matches.is_empty() { vec![path.into()] } else { matches }
}

/// The `glob` crate's own search would list folders without going through [`access`].
fn matches_in(folder: PathBuf, part: Component) -> Vec<PathBuf> {
    let is_wild = |text: &&str| matches!(part, Component::Normal(_)) && text.contains(['*', '?', '[']);
    let Some(text) = part.as_os_str().to_str().filter(is_wild) else { return vec![folder.join(part)] };
    let entries = |folder: &Path| {
        let listed = access::list(Path::new(".").join(folder)).into_iter().flatten();
        listed.filter_map(|path| Some(folder.join(path.file_name()?))).collect::<Vec<_>>()
    };
    if text == "**" {
        let (mut folders, mut seen, mut next) = (vec![folder], HashSet::new(), 0);
        while let Some(folder) = folders.get(next) {
            let is_new = access::canonicalize(Path::new(".").join(folder)).is_ok_and(|real| seen.insert(real));
            if is_new {
                folders.extend(entries(folder).into_iter().filter(|path| !is_hidden(path) && access::is_dir(path)));
                next += 1;
            } else {
                folders.remove(next);
            }
        }
        return folders;
    }
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let Ok(pattern) = glob::Pattern::new(text) else { return vec![] };
    entries(&folder).into_iter().filter(|path| pattern.matches_with(&file_name(path), options)).collect()
}

fn is_hidden(path: &Path) -> bool {
    file_name(path).starts_with('.')
}
