//! Notices that a dataset's files have changed since it was opened.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    path::Path,
};

use base::{failure::Result, task::Task};
use formats::container::listing::LISTING_NAMES;
use storage::{access, walk};

use crate::Dataset;

/// A hash of the names, sizes and times of the files that opening would look at.
#[derive(Debug, PartialEq)]
pub struct DiskState(u64);

/// Reports, exported tables and logs are often saved beside the shards.
fn is_report(file: &Path) -> bool {
    let name = walk::file_name(file).to_lowercase();
    let is_read = manifest::is_own_file(&name) || LISTING_NAMES.contains(&&*name) || name.contains("tokenizer");
    !is_read && [".html", ".log", ".csv", ".json", ".md", ".png", ".svg"].iter().any(|ending| name.ends_with(ending))
}

impl Dataset {
    pub fn disk_state(&self, task: &Task) -> Result<DiskState> {
        let mut hasher = DefaultHasher::new();
        let found =
            walk::walk(&self.opened_as.paths, None, task).unwrap_or_default().files.into_iter().map(|file| file.path);
        // The sidecars and the manifest of a file that was named by itself are not among those.
        let contents = self.shards.iter().map(|shard| &shard.contents);
        let sidecars = contents.flat_map(|it| it.sidecars.iter().chain(it.masks.iter().map(|mask| &mask.source)));
        let manifests = self.folders.iter().map(|folder| folder.path.join(manifest::FILE));
        for file in found.filter(|file| !is_report(file)).chain(sidecars.map(|file| file.path.clone())).chain(manifests)
        {
            (&file, access::metadata(&file).ok().map(|it| (it.len(), it.modified().ok()))).hash(&mut hasher);
        }
        // A file that was replaced can have the size and the time of the old one.
        self.shards.iter().for_each(|shard| shard.ensure_unchanged().is_ok().hash(&mut hasher));
        task.check_cancelled().map(|()| DiskState(hasher.finish()))
    }
}
