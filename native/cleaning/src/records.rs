//! The files beside a cleaned set: what was removed, and where what was kept came from.

use serde::Serialize;

use base::{failure::Result, task::Task, text::Text};
use dataset::SourceFinder;
use manifest::{
    Manifest,
    sources::{self, Origin},
};
use storage::access;
use write::convert::{Append, RecordFiles};

use crate::{
    Cleaning,
    listing::{DocumentRow, row},
};

/// Its numbers count in the parent set.
#[derive(Serialize)]
struct Removed {
    #[serde(flatten)]
    row: DocumentRow,
    reason: &'static str,
}

/// Returns notes for the report.
pub fn write(cleaning: &Cleaning, manifest: &Manifest, files: &mut RecordFiles, task: &Task) -> Result<Vec<Text>> {
    let &Cleaning { dataset, table, .. } = cleaning;
    files.write(manifest::REMOVED_FILE, |append| {
        let mut finder = SourceFinder::new(dataset);
        for (document, reason) in cleaning.removed() {
            task.check_cancelled()?;
            let removed = Removed { row: row(dataset, table, document, &mut finder), reason };
            append((serde_json::to_string(&removed).unwrap_or_default() + "\n").as_bytes())?;
        }
        Ok(true)
    })?;
    let had_sources = dataset.folders.iter().any(|folder| access::exists(folder.path.join(sources::FILE)));
    // Each folder numbers its inputs for itself.
    let is_kept = had_sources
        && dataset.folders.len() == 1
        && files.write(sources::FILE, |append| write_sources(cleaning, manifest, append, task))?;
    let note = "The record of sources was left behind: the set has several folders, or separators inside documents.";
    Ok(Vec::from_iter((had_sources && !is_kept).then(|| note.into())))
}

/// Returns whether the kept documents fill the new shards exactly, and each has a source.
fn write_sources(cleaning: &Cleaning, manifest: &Manifest, append: Append, task: &Task) -> Result<bool> {
    let (documents, mut finder) = (&cleaning.table.documents, SourceFinder::new(cleaning.dataset));
    let mut kept = (0..documents.count()).filter(|&document| cleaning.reason(document).is_none());
    append(sources::header_in_set_order(manifest.has_repeats()))?;
    for shard in &manifest.shards {
        task.check_cancelled()?;
        let mut offset = 0;
        for document in kept.by_ref().take(shard.documents as usize) {
            let found = finder.origin_at(documents.anchor(document, cleaning.dataset));
            let (Ok((_, origin)), Ok(token_offset)) = (found, u32::try_from(offset)) else { return Ok(false) };
            append(bytemuck::bytes_of(&Origin { token_offset, ..origin }))?;
            offset += documents.tokens(document);
        }
        if offset != shard.tokens {
            return Ok(false);
        }
    }
    Ok(kept.next().is_none())
}
