//! A conversion that stopped, and what finishes it.

use std::path::Path;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::failure::Result;
use dataset::OpenedAs;

use super::{ConvertOptions, ConvertPlan};
use crate::{
    output::journal::{self, Journal},
    plan::Plan,
};

/// What a journal stores besides the plan.
#[derive(Serialize, Deserialize)]
pub(super) struct ConvertRequest {
    pub source: OpenedAs,
    pub options: ConvertOptions,
}

#[derive(Debug, Serialize, TS)]
pub struct UnfinishedExport {
    pub source: OpenedAs,
    /// With `resume` set.
    #[ts(type = "Omit<ConvertOptions, \"dataset\">")]
    pub options: ConvertOptions,
    /// Whether it drops documents, so that only the same cleaning can finish it.
    #[serde(rename = "isCleaning")]
    pub is_cleaning: bool,
    pub shards: usize,
    pub tokens: u64,
}

/// `None` also for a journal before version 3, which does not name its source.
pub fn unfinished(folder: &Path) -> Result<Option<UnfinishedExport>> {
    let journal =
        Journal::read(folder)?.filter(|it| it.header.kind == ConvertPlan::KIND && !it.header.request.is_null());
    let Some(Journal { header, closed, .. }) = journal else { return Ok(None) };
    let ConvertRequest { source, options } = journal::parse(&header.request, folder)?;
    Ok(Some(UnfinishedExport {
        source,
        options: ConvertOptions { out: folder.into(), overwrite: false, resume: true, ..options },
        is_cleaning: !header.plan["filter"].is_null(),
        shards: closed.len(),
        tokens: closed.iter().map(|closed| closed.shard.tokens).sum(),
    }))
}
