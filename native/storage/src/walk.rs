//! Expands the paths that the user gave into a list of files.

use std::{
    collections::HashSet,
    env,
    path::{Component, Path, PathBuf},
};

use base::{
    failure::{Failure, FailureCode, Result},
    task::Task,
};

use crate::access;

pub struct FoundFile {
    /// Absolute.
    pub path: PathBuf,
    /// Whether the user named the file itself, rather than a folder that holds it.
    pub named: bool,
}

#[derive(Default)]
pub struct Walk {
    /// Without duplicates, sorted by the bytes of their paths.
    pub files: Vec<FoundFile>,
    /// Files and folders that were left out, each with the reason.
    pub skipped: Vec<(PathBuf, &'static str)>,
}

/// Expands a leading `~`, which a form does not, nor a shell after `=`.
pub fn absolute(path: &Path) -> Result<PathBuf> {
    let in_home = path.strip_prefix("~").ok().and_then(|rest| Some(env::home_dir()?.join(rest)));
    let whole =
        std::path::absolute(in_home.as_deref().unwrap_or(path)).map_err(|error| Failure::reading(path, &error))?;
    // Bytes that are not UTF-8 have become U+FFFD on their way here, so the path no longer names its file.
    let is_garbled = |path: &Path| file_name(path).contains(char::REPLACEMENT_CHARACTER) && !access::exists(path);
    if whole.to_str().is_none() || whole.ancestors().any(is_garbled) {
        let hint = "Rename it, or make a link to it with a UTF-8 name and give that.";
        return Err(Failure::at(FailureCode::BadOption, &whole, "the path is not UTF-8.", hint));
    }
    // Collecting the components drops a trailing slash.
    Ok(whole.components().collect())
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// Reads folders recursively, following links, and leaves out hidden entries and the folder `output`.
pub fn walk(paths: &[PathBuf], output: Option<&Path>, task: &Task) -> Result<Walk> {
    let output = output.and_then(|folder| access::canonicalize(absolute(folder).ok()?).ok());
    let mut walk = Walk::default();
    let paths = paths.iter().map(|path| if path.starts_with("~") { absolute(path) } else { Ok(path.clone()) });
    for root in paths.collect::<Result<Vec<_>>>()?.iter().flat_map(|path| expand(path)) {
        let root = absolute(&root)?;
        let kind = access::metadata(&root).map_err(|error| Failure::reading(&root, &error))?;
        if kind.is_dir() {
            walk.enter(root, output.as_deref(), &mut Vec::new(), task)?;
        } else if kind.is_file() {
            walk.files.push(FoundFile { path: root, named: true });
        } else {
            let hint = "Save the data to a file, and give that. A corpus can also come on standard input, as -.";
            return Err(Failure::at(FailureCode::UnsupportedInput, &root, "is a pipe or a device.", hint));
        }
    }
    walk.files.sort_by(|a, b| (a.path.as_os_str(), !a.named).cmp(&(b.path.as_os_str(), !b.named)));
    walk.files.dedup_by(|a, b| a.path == b.path);
    Ok(walk)
}

impl Walk {
    /// `ancestors` holds the canonical paths of the folders being walked, to detect link cycles.
    fn enter(
        &mut self,
        folder: PathBuf,
        output: Option<&Path>,
        ancestors: &mut Vec<PathBuf>,
        task: &Task,
    ) -> Result<()> {
        let unreadable = |error| Failure::reading(&folder, &error);
        let real = access::canonicalize(&folder).map_err(unreadable)?;
        if ancestors.contains(&real) {
            self.skipped.push((folder, "a link back to a folder above it"));
            return Ok(());
        }
        if !ancestors.is_empty() && output == Some(&real) {
            self.skipped.push((folder, "the output folder"));
            return Ok(());
        }
        ancestors.push(real);
        for path in access::list(&folder).map_err(unreadable)? {
            task.check_cancelled()?;
            match access::metadata(&path) {
                _ if is_hidden(&path) => self.skipped.push((path, "hidden")),
                Ok(kind) if kind.is_dir() => self.enter(path, output, ancestors, task)?,
                Ok(kind) if !kind.is_file() => self.skipped.push((path, "not a regular file")),
                // Fail on a link to a folder that is not served. Skipping it could silently drop any amount of data.
                Err(error) if access::leads_out_to_folder(&path) => return Err(Failure::reading(&path, &error)),
                // List a broken link too, so that opening it reports the error.
                _ => self.files.push(FoundFile { path, named: false }),
            }
        }
        ancestors.pop();
        Ok(())
    }
}

/// Expands a glob pattern that no shell has expanded. A path that exists is taken literally, even if it has wildcards.
fn expand(path: &Path) -> Vec<PathBuf> {
    let exists = |path: &PathBuf| access::symlink_metadata(path).is_ok();
    let mut matches = if exists(&path.into()) { vec![] } else { vec![PathBuf::new()] };
    for part in path.components() {
        matches = matches.into_iter().flat_map(|folder| matches_in(folder, part)).collect();
    }
    matches.retain(exists);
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
