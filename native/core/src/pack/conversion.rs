//! The journal of a conversion. Its shards are written whole, so it has only to list those that are.

use std::{collections::HashSet, path::Path};

use serde::{Deserialize, Serialize};

use super::{
    OutputFolder, UNFINISHED_MARKER,
    journal::{self, Closed, Entry},
};
use crate::failure::Result;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ConversionHeader {
    format_version: u32,
    /// Everything that decides the output.
    plan: serde_json::Value,
    replaces: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Converted {
    pub closed: Closed,
    /// Of the file with the tokens.
    pub bytes: u64,
    /// Separators that lie inside its documents.
    pub inner_separators: u64,
    /// Of the last file that it was made from, as far as that has been read.
    pub source_crc32: u32,
}

pub struct Conversion {
    pub plan: serde_json::Value,
    pub shards: Vec<Converted>,
    /// The earlier output that is still there.
    replaces: Vec<String>,
    /// The length of the journal's whole lines.
    bytes: u64,
}

impl Conversion {
    /// `None` when no shard of a conversion was recorded.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(UNFINISHED_MARKER);
        let (entries, bytes) = journal::entries(&path)?;
        let mut entries = entries.into_iter();
        let Some(Entry::Conversion(header)) = entries.next() else { return Ok(None) };
        let (ConversionHeader { plan, mut replaces, .. }, mut shards) = (*header, Vec::new());
        for entry in entries {
            match entry {
                Entry::Converted(converted) => shards.push(*converted),
                Entry::Cleared => replaces.clear(),
                _ => return Err(journal::damaged(&path)),
            }
        }
        journal::expect_file_names(&path, replaces.iter().chain(shards.iter().flat_map(|it| it.closed.shard.files())))?;
        Ok((!shards.is_empty()).then_some(Self { plan, shards, replaces, bytes }))
    }
}

impl OutputFolder {
    /// Records a shard and then names it. The first comes with the plan.
    pub fn record_converted(&mut self, plan: Option<serde_json::Value>, converted: &Converted) -> Result<()> {
        let header = plan.map(|plan| ConversionHeader {
            format_version: journal::VERSION,
            plan,
            replaces: self.replaced.clone(),
        });
        let header = header.map(|header| Entry::Conversion(Box::new(header)));
        self.journal(&header.into_iter().chain([Entry::Converted(Box::new(converted.clone()))]).collect::<Vec<_>>())?;
        self.publish_closed(&converted.closed)
    }

    pub fn resume_conversion(&mut self, conversion: &Conversion) -> Result<()> {
        let kept: HashSet<_> = conversion.shards.iter().flat_map(|it| it.closed.files()).map(|it| it.0).collect();
        let partials = kept.iter().copied().max().unwrap_or(0);
        self.take_up(conversion.bytes, conversion.replaces.clone(), partials, |number| !kept.contains(&number))?;
        conversion.shards.iter().try_for_each(|it| self.take_over_closed(&it.closed, it.bytes))
    }
}
