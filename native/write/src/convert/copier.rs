//! A dataset as a source of documents: it feeds one planned shard's tokens to a pipeline.

use std::ops::Range;

use base::{
    failure::{Failure, FailureCode, Result},
    model::{Dtype, Tokens},
    text::{Opt, text},
    with_ids,
    wording::exact,
};
use dataset::{
    Shard,
    documents::{Boundaries, DocumentPart, DocumentReader},
};

use super::{
    cuts::ShardRange,
    masks::{CopiedPart, MaskCopier},
    plan::CopyCounts,
    shards::Shards,
    source::{PartChecksum, SourceReader},
};
use crate::{
    DocumentStart,
    pipeline::{DocumentChunk, Pipeline},
};

pub(crate) struct DocumentCopier<'a> {
    reader: SourceReader<'a>,
    shards: &'a Shards<'a>,
    range: &'a ShardRange,
    documents: Option<DocumentReader<'a>>,
    pub pipeline: Pipeline<'a>,
    pub mask: Option<MaskCopier<'a>>,
    /// Whether the current document had a separator in the source.
    had_separator: bool,
    /// How many separators have been read.
    pub separators: u64,
    pub counts: CopyCounts,
}

/// The highest id that converts safely. A negative or oversized value reads as 2^31 or more, so such an id is valid
/// only if the source is `uint32`.
pub fn max_safe_id(from: Dtype, to: Dtype) -> u32 {
    let value_bits = to.bits() - usize::from(to.name().starts_with("int"));
    u32::MAX >> (32 - value_bits.min(if from == Dtype::Uint32 { 32 } else { 31 }))
}

impl<'a> DocumentCopier<'a> {
    pub fn new(
        reader: SourceReader<'a>,
        shards: &'a Shards<'a>,
        range: &'a ShardRange,
        pipeline: Pipeline<'a>,
        mask: Option<MaskCopier<'a>>,
    ) -> Self {
        let documents = shards.cuts.boundaries.map(|it| DocumentReader::new(reader.dataset, it, range.tokens.clone()));
        Self {
            reader,
            shards,
            range,
            documents,
            pipeline,
            mask,
            had_separator: false,
            separators: 0,
            counts: CopyCounts::default(),
        }
    }

    pub fn run(&mut self) -> Result<Vec<PartChecksum<'a>>> {
        let parts = self.reader.dataset.parts(self.range.tokens.clone());
        parts.map(|(shard, inside)| self.copy_part(shard, inside)).collect()
    }

    fn copy_part(&mut self, shard: &'a Shard, inside: Range<u64>) -> Result<PartChecksum<'a>> {
        let (reader, mut at, mut separators) = (self.reader, shard.start + inside.start, Vec::new());
        if inside.start == 0 {
            reader.ensure_intact_sidecars(shard)?;
        }
        if let Some(mask) = &mut self.mask {
            mask.source = shard.masks()?;
        }
        reader.read(shard, inside, |bytes, held| {
            let ids = held.tokens();
            let block = at..at + ids.len() as u64;
            if block.is_empty() {
                return Ok(());
            }

            separators.clear();
            reader
                .dataset
                .separator()
                .into_iter()
                .for_each(|id| ids.find(id, |index| separators.push(at + index as u64)));
            self.mask.iter_mut().try_for_each(|mask| mask.read_block(shard, at, ids))?;
            let begun = self.copy_block(shard, block.clone(), ids, &separators)?;
            (at, self.separators) = (block.end, self.separators + separators.len() as u64);
            reader.task.advance(bytes.len() as u64, begun, ids.len() as u64);
            Ok(())
        })
    }

    /// Returns how many documents begin in the block.
    fn copy_block(&mut self, shard: &Shard, block: Range<u64>, ids: Tokens, separators: &[u64]) -> Result<u64> {
        let fit = self.ensure_fit(shard, block.start, ids);
        let Some(documents) = &mut self.documents else {
            fit?;
            let start = (block.start == self.range.tokens.start).then(DocumentStart::default);
            let ends = block.end == self.range.tokens.end;
            self.pipeline.write(DocumentChunk {
                ids: ids.as_bytes(),
                dtype: ids.dtype(),
                start,
                ends,
                separated: false,
            })?;
            return Ok(separators.len() as u64);
        };
        let documents = documents.split(block.clone(), separators)?;
        for part in documents.parts() {
            let held = ids.slice((part.span.start - block.start) as usize..(part.span.end - block.start) as usize);
            let mut is_kept = false;
            for _ in 0..part.count {
                is_kept |= self.copy(shard, &part, held)?;
            }
            // An id that does not fit is no obstacle in a document that is dropped.
            if is_kept && fit.is_err() {
                self.ensure_fit(shard, part.span.start, held)?;
            }
            if is_kept && self.shards.cuts.boundaries == Some(Boundaries::Index) {
                let before = |at| separators.partition_point(|&separator| separator < at);
                let inside = before(part.span.end) - before(part.span.start);
                self.counts.inner_separators += (inside - usize::from(self.has_own_separator(&part))) as u64;
            }
        }
        Ok(if self.shards.cuts.moves_separators() { documents.begun() } else { separators.len() as u64 })
    }

    /// A document may have a separator at both ends. Only the one on the source's usual side belongs to it.
    fn has_own_separator(&self, part: &DocumentPart) -> bool {
        let cuts = &self.shards.cuts;
        cuts.moves_separators()
            && if cuts.source_trails { part.ends_with_separator } else { part.starts_with_separator }
    }

    /// Returns whether the document is kept.
    fn copy(&mut self, shard: &Shard, part: &DocumentPart, mut ids: Tokens) -> Result<bool> {
        let (cuts, has_separator) = (&self.shards.cuts, self.has_own_separator(part));
        if has_separator {
            ids = ids.slice(if cuts.source_trails { 0..ids.len() - 1 } else { 1..ids.len() });
        }
        self.had_separator = has_separator || (self.had_separator && !part.begins);
        let has_index = self.shards.style.format.has_index();
        let separated = match cuts.boundaries {
            // If the output has no index, a document that turns out to have no separator is refused below.
            Some(Boundaries::Index) => self.had_separator || cuts.adds_separators || !has_index,
            _ if cuts.trails => {
                !(self.range.omits_edge_separator
                    && part.span.end == self.range.tokens.end
                    && !part.ends_with_separator)
            }
            _ => !(self.range.omits_edge_separator && part.span.start == self.range.tokens.start),
        };
        let (position, is_empty) = (Some(part.span.start), part.ends && part.span.is_empty());
        let start = part.begins.then_some(DocumentStart { position, is_empty, ..DocumentStart::default() });
        let is_kept = self.pipeline.write(DocumentChunk {
            ids: ids.as_bytes(),
            dtype: ids.dtype(),
            start,
            ends: part.ends,
            separated,
        })?;
        if let Some(mask) = self.mask.as_mut().filter(|_| is_kept) {
            let id = self.reader.dataset.separator().filter(|_| separated && cuts.moves_separators());
            let is_unmoved = has_separator && cuts.trails == cuts.source_trails;
            let before =
                id.filter(|_| part.begins && !cuts.trails).map(|id| (id, is_unmoved.then_some(part.span.start)));
            let after = id.filter(|_| part.ends && cuts.trails).map(|id| (id, is_unmoved.then(|| part.span.end - 1)));
            let at = part.span.start + u64::from(has_separator && !cuts.source_trails);
            mask.write(CopiedPart { at, ids, begins: part.begins, ends: part.ends, separators: [before, after] })?;
        }
        if !is_kept {
            self.counts.dropped_documents += u64::from(part.begins);
            self.counts.dropped_tokens += part.span.end - part.span.start;
        } else if part.ends
            && cuts.boundaries == Some(Boundaries::Index)
            && !(self.had_separator || cuts.adds_separators || has_index)
        {
            return Err(self.missing_separator(shard, part.span.end));
        }
        Ok(is_kept)
    }

    fn missing_separator(&self, shard: &Shard, end: u64) -> Failure {
        let (end, format) = (exact(end - shard.start), self.shards.style.format.word());
        let cause = format!(
            "the document that ends at token {end} has no separator, and {format} has no index to tell it from the next."
        );
        let hint = text!("Use {}, or convert to megatron or datatrove, which have an index.", Opt::AddSeparators);
        Failure::at(FailureCode::UnsupportedInput, &shard.path, cause, hint)
    }

    fn ensure_fit(&self, shard: &Shard, at: u64, ids: Tokens) -> Result<()> {
        let (from, to) = (shard.layout.map_or(self.shards.style.dtype, |layout| layout.dtype), self.shards.style.dtype);
        let highest = max_safe_id(from, to);
        let is_safe = highest >= if matches!(ids, Tokens::Narrow(_)) { u16::MAX.into() } else { u32::MAX };
        #[allow(clippy::useless_conversion, reason = "it is compiled for each width")]
        let bits = || with_ids!(ids, |ids| u32::from(ids.iter().fold(0, |bits, id| bits | id)));
        if is_safe || bits() <= highest {
            return Ok(());
        }
        let (id, offset) = ids.iter().zip(at - shard.start..).find(|&(id, _)| id > highest).unwrap_or_default();
        let (cause, hint) = match id > max_safe_id(from, Dtype::Uint32) {
            true => (
                "is negative or too large for an id".into(),
                text!("Convert it with {}, which keeps any value.", Opt::Format.set_to("stream")),
            ),
            false => (
                format!("is {}, which does not fit {}", exact(id.into()), to.name()),
                text!("Choose a wider type with {}, or check {}.", Opt::OutDtype, Opt::Tokenizer),
            ),
        };
        Err(Failure::at(FailureCode::OverLimit, &shard.path, format!("token {} {cause}.", exact(offset)), hint))
    }
}
