//! A conversion that stopped, and what finishes it.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use base::failure::Result;
use dataset::OpenedAs;

use super::{ConvertOptions, ConvertPlan};
use crate::{
    derived::RETOKENIZE,
    output::journal::{self, Journal},
    plan::Plan,
};

/// What a journal stores besides the plan.
#[derive(Serialize, Deserialize)]
pub struct ConvertRequest {
    pub source: OpenedAs,
    pub options: ConvertOptions,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cleaning: Option<Value>,
}

#[derive(Debug, Serialize, TS)]
pub struct UnfinishedExport {
    pub source: OpenedAs,
    /// With `resume` set.
    #[ts(type = "Omit<ConvertOptions, \"dataset\">")]
    pub options: ConvertOptions,
    /// For a cleaning, the choices that finish it.
    #[ts(type = "Pick<CleanOptions, \"format\" | \"drop\" | \"flagging\"> | null")]
    pub cleaning: Option<Value>,
    pub shards: usize,
    pub tokens: u64,
}

/// `None` also for a journal before version 3, which does not name its source.
pub fn unfinished(folder: &Path) -> Result<Option<UnfinishedExport>> {
    let Some(Journal { header, closed, .. }) = Journal::read(folder)? else { return Ok(None) };
    let request = if header.kind == ConvertPlan::KIND { &header.request } else { &header.request[RETOKENIZE] };
    if request.is_null() {
        return Ok(None);
    }
    let ConvertRequest { source, options, cleaning } = journal::parse(request, folder)?;
    Ok(Some(UnfinishedExport {
        source,
        options: ConvertOptions { out: folder.into(), overwrite: false, resume: true, ..options },
        cleaning,
        shards: closed.len(),
        tokens: closed.iter().map(|closed| closed.shard.tokens).sum(),
    }))
}
