//! Lists a folder, for a window that cannot use the system's file dialog.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::{
    failure::{Failure, NotServed, Result},
    task::Task,
};
use storage::{
    access,
    walk::{self, file_name},
};

use crate::Engine;

/// Each entry costs a round trip on a cluster's file system.
const MAX_ENTRIES: usize = 1000;

#[derive(Deserialize, TS)]
pub struct ListFolderOptions {
    path: PathBuf,
    /// Only the names that hold this, in any case. Hidden ones are left out unless it starts with a dot.
    filter: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
enum EntryKind {
    Folder,
    File,
    NotServed,
    Unreadable,
}

#[derive(Serialize, TS)]
struct FolderEntry {
    name: String,
    path: String,
    kind: EntryKind,
    bytes: Option<u64>,
}

#[derive(Serialize, TS)]
pub struct FolderListing {
    /// Folders first.
    entries: Vec<FolderEntry>,
    /// How many further names match.
    more: usize,
}

fn describe(path: &Path) -> FolderEntry {
    let (kind, bytes) = match access::metadata(path) {
        // A client could not send back a path that is not UTF-8.
        _ if path.to_str().is_none() => (EntryKind::Unreadable, None),
        Ok(metadata) if metadata.is_dir() => (EntryKind::Folder, None),
        Ok(metadata) if metadata.is_file() => (EntryKind::File, Some(metadata.len())),
        Err(error) if NotServed::behind(&error).is_some() => (EntryKind::NotServed, None),
        _ => (EntryKind::Unreadable, None),
    };
    FolderEntry { name: file_name(path), path: path.display().to_string(), kind, bytes }
}

pub fn list_folder(_: &Engine, options: ListFolderOptions, _: &Task) -> Result<FolderListing> {
    let (folder, filter) = (walk::absolute(&options.path)?, options.filter.to_lowercase());
    let mut paths = access::list(&folder).map_err(|error| Failure::reading(&folder, &error))?;
    paths.retain(|path| {
        let name = file_name(path).to_lowercase();
        name.contains(&filter) && (!name.starts_with('.') || filter.starts_with('.'))
    });
    // Names with no extension are the likely folders, which must not be crowded out by a thousand shards.
    paths.sort_by_key(|path| path.extension().is_some());
    let mut entries: Vec<_> = paths.iter().take(MAX_ENTRIES).map(|path| describe(path)).collect();
    entries.sort_by_cached_key(|entry| (entry.kind != EntryKind::Folder, entry.name.to_lowercase()));
    Ok(FolderListing { more: paths.len() - entries.len(), entries })
}
