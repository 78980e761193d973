//! Finds a regular expression in the text of each document, so that `^` and `$` are its ends.

use std::ops::Range;

use base::{failure::Result, model::Tokens};
use dataset::{
    Dataset,
    documents::{DocumentPart, compile_pattern},
};
use scan::Segment;
use tokenizer::Tokenizer;

use super::{
    finder::parts_in,
    matching::{Match, TextMatcher},
    required::RequiredText,
};

/// A longer document is searched in blocks, as is one that crosses a segment's edge.
const BLOCK_TOKENS: u64 = 1 << 18;
/// How much of the document is read on each side of a block. A longer match may be missed there.
const REACH: u64 = 4096;

#[derive(Clone)]
pub struct PatternMatcher<'a> {
    dataset: &'a Dataset,
    matcher: TextMatcher<'a>,
    required: Option<RequiredText<'a>>,
    adds_space: bool,
    paired_token: Option<u32>,
}

impl<'a> PatternMatcher<'a> {
    pub fn new(dataset: &'a Dataset, tokenizer: &'a Tokenizer, pattern: &str, ignore_case: bool) -> Result<Self> {
        let matcher = TextMatcher::new(&tokenizer.vocabulary, compile_pattern(pattern, ignore_case)?);
        let required = RequiredText::new(&tokenizer.vocabulary, pattern, ignore_case);
        Ok(Self {
            dataset,
            matcher,
            required,
            adds_space: tokenizer.adds_space(),
            paired_token: dataset.paired_token(),
        })
    }

    /// Visits the matches that start in the segment, with positions in the stream.
    pub fn find(&mut self, segment: &Segment, mut visit: impl FnMut(Match)) -> Result<()> {
        if self.dataset.boundaries().is_none() {
            return self.find_in(segment, segment.span(), 0..self.dataset.tokens, &mut visit);
        }
        for part in parts_in(self.dataset, segment.span(), segment.tokens())? {
            let own = part.body();
            if own.is_empty() {
                continue;
            }
            // A bound that is out of reach makes no difference.
            let (mut start, mut end) = (own.start, own.end);
            if !part.begins {
                let earlier = self.parts(start.saturating_sub(REACH + 1)..start)?;
                start = earlier.iter().rfind(|it| it.begins).map_or(0, |it| it.body().start);
            }
            if !part.ends {
                let later = self.parts(end..end + REACH + 1)?;
                end = later.iter().find(|it| it.ends).map_or(self.dataset.tokens, |it| it.body().end);
            }
            self.find_in(segment, own, start..end, &mut visit)?;
        }
        Ok(())
    }

    fn parts(&self, range: Range<u64>) -> Result<Vec<DocumentPart>> {
        let mut parts = Vec::new();
        for (shard, inside) in self.dataset.parts(range) {
            let block = shard.start + inside.start..shard.start + inside.end;
            parts.extend(parts_in(self.dataset, block.clone(), Tokens::Wide(&self.dataset.ids(block)?))?);
        }
        Ok(parts)
    }

    /// `own` is the segment's part of the document `body`.
    fn find_in(
        &mut self,
        segment: &Segment,
        own: Range<u64>,
        body: Range<u64>,
        visit: &mut impl FnMut(Match),
    ) -> Result<()> {
        let (shard, paired) = (segment.shard, self.paired_token);
        for start in own.clone().step_by(BLOCK_TOKENS as usize) {
            let block = start..own.end.min(start + BLOCK_TOKENS);
            let read = body.start.max(start.saturating_sub(REACH))..body.end.min(block.end + REACH);
            let across_shards;
            let ids = match read.start >= shard.start && read.end <= shard.end() {
                true => segment.slice(read.clone()),
                false => {
                    across_shards = self.dataset.ids(read.clone())?;
                    Tokens::Wide(&across_shards)
                }
            };
            let (begins, ends) = (read.start == body.start, read.end == body.end);
            let skipped = usize::from(begins && ids.get(0) == paired);
            let end = (ids.len() - usize::from(ends && ids.get(ids.len() - 1) == paired)).max(skipped);
            let (first, ids) = (read.start + skipped as u64, ids.slice(skipped..end));
            let stretches = self.required.as_mut().map(|required| required.stretches(ids));
            for stretch in stretches.unwrap_or_else(|| Vec::from_iter(Some(0..ids.len()))) {
                let (first, skips_space) =
                    (first + stretch.start as u64, begins && self.adds_space && stretch.start == 0);
                self.matcher.find_apart(ids.slice(stretch), skips_space, |hit| {
                    let hit = hit.after(first);
                    if block.contains(&hit.tokens.start) {
                        visit(hit);
                    }
                });
            }
        }
        Ok(())
    }
}
