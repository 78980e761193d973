//! Finds the hits of each kind of query in one segment.

use std::{
    ops::{Range, RangeInclusive},
    sync::Arc,
};

use base::{
    failure::{Failure, FailureCode, Result},
    model::Tokens,
    text::{Opt, Text, text},
};
use dataset::{Dataset, documents::DocumentPart};
use scan::Segment;
use tokenizer::Tokenizer;

use super::{
    SearchOptions, SegmentHits, Target, groups::SegmentGroups, literal::LiteralMatcher, matching::Match,
    pattern::PatternMatcher,
};
use crate::kind::TokenKind;

const MAX_IDS: usize = 4096;
/// Tokens decoded at a time, so that the text is searched while it is in the CPU cache.
const BLOCK_TOKENS: u64 = 1 << 14;

#[derive(Clone)]
pub enum Finder<'a> {
    Text(LiteralMatcher<'a>),
    Pattern(PatternMatcher<'a>),
    Ids(Vec<u32>),
    AnyId(Arc<dyn Fn(u32) -> bool + Send + Sync>),
    /// By length.
    Documents(RangeInclusive<u64>),
}

pub fn whole_tokens(tokens: Range<u64>) -> Match {
    Match { tokens, lead: 0, trail: 0 }
}

impl<'a> Finder<'a> {
    pub fn new(dataset: &'a Dataset, target: &'a Target) -> Result<Self> {
        let refuse = |code, message: &str, hint: Text| Err(Failure::new(code, message, hint));
        let nothing =
            || refuse(FailureCode::BadOption, "There is nothing to find.", "Give some text or some ids.".into());
        match (target, dataset.tokenizer()) {
            (Target::Text { text, .. } | Target::Pattern { text, .. }, _) if text.is_empty() => nothing(),
            (Target::Text { text, ignore_case }, Some(tokenizer)) => {
                LiteralMatcher::new(&tokenizer.vocabulary, text, *ignore_case).map(Self::Text)
            }
            (Target::Pattern { text, ignore_case }, Some(tokenizer)) => {
                PatternMatcher::new(dataset, tokenizer, text, *ignore_case).map(Self::Pattern)
            }
            (&Target::IdRange { first, last }, _) => Ok(Self::AnyId(Arc::new(move |id| (first..=last).contains(&id)))),
            (&Target::OfKind { token_kind }, Some(Tokenizer { vocabulary, .. })) => {
                let kinds: Vec<_> = (0..vocabulary.size()).map(|id| TokenKind::of(vocabulary, id)).collect();
                Ok(Self::AnyId(Arc::new(move |id| {
                    *kinds.get(id as usize).unwrap_or(&TokenKind::Unknown) == token_kind
                })))
            }
            (Target::Text { .. } | Target::Pattern { .. } | Target::OfKind { .. }, None) => {
                let message = "No tokenizer is known, so the ids cannot be read as text.";
                refuse(FailureCode::BadTokenizer, message, text!("Name it with {}, or search for ids.", Opt::Tokenizer))
            }
            (Target::Ids { ids }, _) if ids.is_empty() => nothing(),
            (Target::Ids { ids }, _) if ids.len() > MAX_IDS => {
                refuse(FailureCode::OverLimit, "There are over 4,096 ids to find.", "Search for a part of them.".into())
            }
            (Target::Ids { ids }, _) if ids.iter().any(|&id| !(i32::MIN.into()..=u32::MAX.into()).contains(&id)) => {
                refuse(FailureCode::BadOption, "An id does not fit 32 bits.", "Check the ids.".into())
            }
            (Target::Ids { ids }, _) => Ok(Self::Ids(ids.iter().map(|&id| id as u32).collect())),
            (&Target::Documents { shortest, longest }, _) => {
                dataset.documents().map(|_| Self::Documents(shortest.max(1)..=longest))
            }
        }
    }

    pub fn search(&mut self, dataset: &Dataset, segment: &Segment, options: &SearchOptions) -> Result<SegmentHits> {
        let (tokens, at) = (segment.token_count(), segment.at());
        let mut found = SegmentHits { bytes: segment.shard.bytes_of(tokens), tokens, ..SegmentHits::default() };
        if options.is_grouped() {
            found.groups = Some(SegmentGroups::of(&parts_in(dataset, segment.span(), segment.tokens())?));
        }
        let beyond = |reach: u64| {
            let end = segment.shard.end();
            dataset.ids(end..end.max(at + tokens + reach))
        };
        match self {
            Self::Text(matcher) => {
                let (next_shards, mut ids) = (beyond(matcher.reach)?, Vec::new());
                for start in segment.range.clone().step_by(BLOCK_TOKENS as usize) {
                    let own = BLOCK_TOKENS.min(segment.range.end - start);
                    let mut read = segment.slice_with_margins(start..start + own + matcher.reach);
                    if let missing @ 1.. = (own + matcher.reach) as usize - read.len() {
                        ids.clear();
                        ids.extend(read.iter().chain(next_shards.iter().copied().take(missing)));
                        read = Tokens::Wide(&ids);
                    }
                    let first = segment.shard.start + start;
                    matcher.find(read, own as usize, |hit| found.add(hit.after(first), dataset, options));
                }
            }
            Self::Pattern(matcher) => matcher.find(segment, |hit| found.add(hit, dataset, options))?,
            Self::Ids(wanted) => {
                let length = wanted.len() as u64;
                let next_shards = beyond(length)?;
                segment.tokens().find(wanted[0], |index| {
                    let start = segment.range.start + index as u64;
                    let here =
                        segment.slice_with_margins(start..start + length).iter().chain(next_shards.iter().copied());
                    if here.take(wanted.len()).eq(wanted.iter().copied()) {
                        found.add(whole_tokens(at + index as u64..at + index as u64 + length), dataset, options);
                    }
                });
            }
            Self::AnyId(is_wanted) => {
                let wanted = (at..).zip(segment.tokens().iter()).filter(|&(_, id)| is_wanted(id));
                wanted.for_each(|(at, _)| found.add(whole_tokens(at..at + 1), dataset, options));
            }
            Self::Documents(lengths) => {
                let parts = parts_in(dataset, segment.span(), segment.tokens())?;
                let (whole, fragments): (Vec<_>, _) = parts.into_iter().partition(|part| part.begins && part.ends);
                let spans = whole.into_iter().map(|part| part.span);
                found.documents.extend(spans.filter(|span| lengths.contains(&(span.end - span.start))));
                found.fragments = fragments;
            }
        }
        segment.shard.ensure_unchanged().map(|()| found)
    }
}

/// The documents of a block inside one shard, which holds `ids`.
pub fn parts_in(dataset: &Dataset, block: Range<u64>, ids: Tokens) -> Result<Vec<DocumentPart>> {
    let mut separators = Vec::new();
    if let Some(id) = dataset.separator() {
        ids.find(id, |index| separators.push(block.start + index as u64));
    }
    Ok(dataset.documents()?.split(block, &separators)?.parts().collect())
}
