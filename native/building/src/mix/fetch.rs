//! Fetches the documents that a schedule picks, a batch at a time on any thread.

use std::ops::Range;

use base::{
    failure::{Failure, FailureCode, Result},
    model::{Dtype, Tokens},
    text::{Command, text},
    wording::exact,
};
use dataset::{Dataset, documents::Marks};
use manifest::sources::Origin;
use write::convert::max_safe_id;

use super::{
    schedule::{Pick, Pool},
    token_files::TokenFiles,
};
use crate::origins::Origins;

const BATCH_TOKENS: u64 = 1 << 19;
const BATCH_DOCUMENTS: usize = 1 << 14;

pub fn batches(mut picks: impl Iterator<Item = Pick>, pools: &[Pool]) -> impl Iterator<Item = Vec<Pick>> {
    std::iter::from_fn(move || {
        let (mut batch, mut tokens) = (Vec::new(), 0);
        while tokens < BATCH_TOKENS
            && batch.len() < BATCH_DOCUMENTS
            && let Some(pick) = picks.next()
        {
            tokens += pools[pick.source].tokens(pick.document);
            batch.push(pick);
        }
        Some(batch).filter(|batch| !batch.is_empty())
    })
}

pub struct Fetched {
    pub pick: Pick,
    /// Its text, in the bytes of the batch's buffer.
    pub bytes: Range<usize>,
    pub origin: Origin,
}

pub struct Fetcher<'a> {
    pub dataset: &'a Dataset,
    pub pool: &'a Pool,
    pub files: TokenFiles,
    pub origins: &'a Origins<'a>,
    /// Where its inputs start among the mix's.
    pub first_input: u32,
    /// The mix's.
    pub dtype: Dtype,
}

/// Reads in the order of the files, and returns the documents in the order of `picks`. `buffer` may hold anything.
pub fn fetch(fetchers: &[Fetcher], picks: &[Pick], buffer: &mut Vec<u32>) -> Result<Vec<Fetched>> {
    let mut fetched: Vec<_> =
        picks.iter().map(|&pick| Fetched { pick, bytes: 0..0, origin: Origin::default() }).collect();
    let mut in_file_order: Vec<_> = fetched.iter_mut().collect();
    in_file_order.sort_unstable_by_key(|it| (it.pick.source, it.pick.document));
    let mut used = 0;
    for run in in_file_order.chunk_by_mut(|a, b| a.pick.source == b.pick.source) {
        let fetcher @ Fetcher { dataset, pool, files, origins, .. } = &fetchers[run[0].pick.source];
        let (mut reader, marks) = (files.reader(), Marks::of(dataset));
        for Fetched { pick, bytes, origin } in run.iter_mut().map(|it| &mut **it) {
            let span = pool.documents.span(pick.document);
            let end = used + files.words_for(span.end - span.start);
            buffer.resize(buffer.len().max(end), 0);
            let ids = reader.read(span.clone(), &mut buffer[used..end])?;
            let (body, width) = (marks.body(ids), ids.dtype().width());
            fetcher.ensure_fit(ids.slice(body.clone()), span.start + body.start as u64)?;
            let own = origins.of_document(pick.document, span.start)?;
            *origin =
                Origin { input: fetcher.first_input + own.input, ..own }.marked(own.is_repeat() || pick.is_repeat);
            (*bytes, used) = (4 * used + width * body.start..4 * used + width * body.end, end);
        }
    }
    Ok(fetched)
}

impl Fetcher<'_> {
    /// An id that the mix's type cannot hold would otherwise become another id.
    fn ensure_fit(&self, ids: Tokens, at: u64) -> Result<()> {
        let Tokens::Wide(ids) = ids else { return Ok(()) };
        let stored = self.dataset.shards.get(self.dataset.shard_at(at)).and_then(|shard| shard.layout);
        let highest = max_safe_id(stored.map_or(Dtype::Uint32, |layout| layout.dtype), self.dtype);
        if ids.iter().fold(0, |bits, id| bits | id) <= highest {
            return Ok(());
        }
        let (&id, position) = ids.iter().zip(at..).find(|&(&id, _)| id > highest).unwrap_or((&0, at));
        let (place, value) = (self.dataset.place(position), self.dataset.value_of(id));
        let cause =
            format!("token {} is {value}, which does not fit {}.", exact(place.token_offset), self.dtype.name());
        let hint = text!("It is no id of the tokenizer. Check the set with {}.", Command::Validate);
        Err(Failure::at(FailureCode::OverLimit, &self.dataset.shards[place.shard].path, cause, hint))
    }
}
