//! A tokenizing job that stopped, and the options that finish it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::{failure::Result, model::SpecialToken};
use storage::walk;
use tokenizer::Tokenizer;

use super::{TokenizeOptions, TokenizePlan, append, job::TokenizeState};
use crate::{
    output::journal::{self, Journal},
    plan::Plan,
};

/// A job that can be resumed.
#[derive(Debug, Serialize, TS)]
pub struct Unfinished {
    /// What finishes it, with `resume` set.
    pub options: TokenizeOptions,
    pub documents: u64,
    pub tokens: u64,
    pub shards: usize,
}

/// What a journal stores besides the plan, so that the job's options can be rebuilt.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TokenizeRequest {
    paths: Vec<PathBuf>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    val_paths: Vec<PathBuf>,
    tokenizer_source: String,
    /// Journals before version 3 have none.
    #[serde(default)]
    marks: Option<RequestedMarks>,
}

/// As the user gave them. The plan has what they came to, which means something else under another tokenizer.
#[derive(Serialize, Deserialize)]
struct RequestedMarks {
    separator: Option<String>,
    bos: bool,
    eos: bool,
}

impl TokenizeRequest {
    pub fn of(options: &TokenizeOptions, tokenizer: &Tokenizer) -> Result<Self> {
        let absolute = |paths: &[PathBuf]| paths.iter().map(|path| walk::absolute(path)).collect::<Result<_>>();
        Ok(Self {
            paths: absolute(&options.inputs)?,
            val_paths: absolute(&options.val_inputs)?,
            tokenizer_source: tokenizer.source.clone(),
            marks: Some(RequestedMarks { separator: options.separator.clone(), bos: options.bos, eos: options.eos }),
        })
    }
}

pub fn unfinished(folder: &Path) -> Result<Option<Unfinished>> {
    let own = Journal::read(folder)?;
    let append = own.is_none();
    let journal = if append { Journal::read(&append::job_folder(folder))? } else { own };
    let Some(journal) = journal.filter(|it| it.header.kind == TokenizePlan::KIND) else { return Ok(None) };
    let plan: TokenizePlan = journal::parse(&journal.header.plan, folder)?;
    if plan.reads_pipe() {
        return Ok(None);
    }
    let request: TokenizeRequest = journal::parse(&journal.header.request, folder)?;
    let counts = journal::parse::<TokenizeState>(&journal.state, folder)?.records.counts;
    let RequestedMarks { separator, bos, eos } = request.marks.unwrap_or_else(|| {
        // A special token's name keeps its meaning under another tokenizer, or else is refused.
        let SpecialToken { id, text } = plan.marks.separator.clone();
        let separator = if text.len() > 2 && text.starts_with(['<', '[']) { text } else { id.to_string() };
        RequestedMarks { separator: Some(separator), bos: false, eos: false }
    });
    let options = TokenizeOptions {
        inputs: request.paths,
        val_inputs: request.val_paths,
        separator,
        bos,
        eos,
        append,
        resume: true,
        ..plan.as_options(folder, request.tokenizer_source)
    };
    Ok(Some(Unfinished { options, documents: counts.documents, tokens: counts.tokens, shards: journal.closed.len() }))
}
