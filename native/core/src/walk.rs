//! From the paths that a person gave to the files under them.

use std::{
    fs,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use crate::failure::{Failure, FailureCode, Result};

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
    let output = output.and_then(|folder| fs::canonicalize(folder).ok());
    let mut walk = Walk::default();
    for root in paths.iter().flat_map(|path| expand(path)) {
        let root = absolute(&root)?;
        let mut entries = WalkDir::new(&root).follow_links(true).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let path = error.path().unwrap_or(&root).to_owned();
                    match error.io_error() {
                        None => walk.passed_over.push((path, "a link back to a folder above it")),
                        Some(_) if error.depth() > 0 && is_hidden(&path) => walk.passed_over.push((path, "hidden")),
                        // A broken link is listed, so that whoever opens it says what is wrong with it.
                        Some(_) if error.depth() > 0 && !path.is_dir() => walk.files.push(Found { path, named: false }),
                        Some(cause) => return Err(Failure::reading(&path, cause)),
                    }
                    continue;
                }
            };
            let (named, kind) = (entry.depth() == 0, entry.file_type());
            let path = entry.into_path();
            let reason = if named {
                None
            } else if is_hidden(&path) {
                Some("hidden")
            } else if kind.is_dir() && output.is_some() && fs::canonicalize(&path).ok() == output {
                Some("the output folder")
            } else {
                (!kind.is_dir() && !kind.is_file()).then_some("not a regular file")
            };
            if let Some(reason) = reason {
                if kind.is_dir() {
                    entries.skip_current_dir();
                }
                walk.passed_over.push((path, reason));
            } else if kind.is_file() {
                walk.files.push(Found { path, named });
            } else if !kind.is_dir() {
                let hint = "Save the data to a file, and give that.";
                return Err(Failure::at(FailureCode::UnsupportedInput, &path, "is a pipe or a device.", hint));
            }
        }
    }
    walk.files.sort_by(|a, b| (a.path.as_os_str(), !a.named).cmp(&(b.path.as_os_str(), !b.named)));
    walk.files.dedup_by(|a, b| a.path == b.path);
    Ok(walk)
}

/// A path that exists is itself, whatever its name holds. Otherwise it may be a pattern that no shell has expanded.
fn expand(path: &Path) -> Vec<PathBuf> {
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let pattern = path.to_str().filter(|_| path.symlink_metadata().is_err());
    let matches: Vec<_> =
        pattern.and_then(|pattern| glob::glob_with(pattern, options).ok()).into_iter().flatten().flatten().collect();
    if matches.is_empty() { vec![path.into()] } else { matches }
}

fn is_hidden(path: &Path) -> bool {
    file_name(path).starts_with('.')
}
