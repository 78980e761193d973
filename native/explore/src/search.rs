//! Search over the whole stream, with an exact total. A hit may run on into the next segment or shard.

use std::{
    ops::{Range, RangeInclusive},
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode, Result},
    parallel,
    task::{Phase, Task, Throttle},
    text::{Opt, Text, text},
};
use dataset::{
    Dataset,
    documents::{DocumentPart, Joiner},
};
use scan::{
    Coverage, PlannedSegment, Segment,
    plan::{self, SECTIONS, section_of},
};
use tokenizer::Tokenizer;

use crate::{
    kind::TokenKind,
    matching::{Match, TextMatcher, bytes_of},
};

const MAX_HITS: usize = 100_000;
const MAX_IDS: usize = 4096;
/// Tokens decoded at a time, so that the text is searched while it is in the CPU cache.
const BLOCK_TOKENS: u64 = 1 << 14;
const CONTEXT_TOKENS: u64 = 12;
/// How much of a hit is quoted.
const MAX_QUOTED_TOKENS: u64 = 64;

#[derive(Debug, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Query {
    Text {
        text: String,
        ignore_case: bool,
    },
    /// A negative value finds itself in a file of signed integers.
    Ids {
        ids: Vec<i64>,
    },
    /// Each token whose id is in a range. Both ends count.
    IdRange {
        first: u32,
        last: u32,
    },
    OfKind {
        token_kind: TokenKind,
    },
    /// Documents by length, separator included. Both ends count.
    Documents {
        shortest: u64,
        longest: u64,
    },
}

#[derive(Debug, Deserialize, TS)]
pub struct SearchOptions {
    pub dataset: u32,
    pub query: Query,
    /// Hits are listed from this position on. All of them are counted.
    pub from: u64,
    /// At most 100,000.
    pub limit: usize,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Hit {
    /// The position in the stream of the token where it starts.
    pub at: u64,
    pub tokens: u64,
    pub shard: usize,
    pub file: String,
    pub token_offset: u64,
    /// The hit and its context, as text, or as ids when no tokenizer is known. A long hit is quoted in part.
    pub before: String,
    pub text: String,
    pub after: String,
}

#[derive(Debug, Serialize, TS)]
pub struct SearchResult {
    /// Every place where a hit starts, so `aa` is in `aaa` twice.
    pub count: u64,
    pub hits: Vec<Hit>,
    /// Hits in each of 512 equal parts of the stream.
    pub density: Vec<u64>,
}

/// What one segment holds.
struct SegmentHits {
    bytes: u64,
    tokens: u64,
    listed: Vec<Match>,
    /// Each section's index, with its number of hits.
    density: Vec<(usize, u64)>,
    /// For a document search: the matching documents that lie wholly in the segment. `fragments` has the parts of those
    /// that cross its edges.
    documents: Vec<Range<u64>>,
    fragments: Vec<DocumentPart>,
}

impl SegmentHits {
    fn add(&mut self, found: Match, dataset: &Dataset, options: &SearchOptions) {
        let section = section_of(dataset, found.tokens.start);
        match self.density.last_mut().filter(|last| last.0 == section) {
            Some(last) => last.1 += 1,
            None => self.density.push((section, 1)),
        }
        if found.tokens.start >= options.from && self.listed.len() < options.limit.min(MAX_HITS) {
            self.listed.push(found);
        }
    }
}

#[derive(Clone)]
enum Finder<'a> {
    Text(TextMatcher<'a>),
    Ids(Vec<u32>),
    AnyId(Arc<dyn Fn(u32) -> bool + Send + Sync>),
    /// By length.
    Documents(RangeInclusive<u64>),
}

fn whole_tokens(tokens: Range<u64>) -> Match {
    Match { tokens, lead: 0, trail: 0 }
}

impl<'a> Finder<'a> {
    fn new(dataset: &'a Dataset, query: &'a Query) -> Result<Self> {
        let refuse = |code, message: &str, hint: Text| Err(Failure::new(code, message, hint));
        let nothing =
            || refuse(FailureCode::BadOption, "There is nothing to find.", "Give some text or some ids.".into());
        match (query, dataset.tokenizer()) {
            (Query::Text { text, .. }, _) if text.is_empty() => nothing(),
            (Query::Text { text, ignore_case }, Some(tokenizer)) => {
                TextMatcher::new(&tokenizer.vocabulary, text, *ignore_case).map(Self::Text)
            }
            (&Query::IdRange { first, last }, _) => Ok(Self::AnyId(Arc::new(move |id| (first..=last).contains(&id)))),
            (&Query::OfKind { token_kind }, Some(Tokenizer { vocabulary, .. })) => {
                let kinds: Vec<_> = (0..vocabulary.size()).map(|id| TokenKind::of(vocabulary, id)).collect();
                Ok(Self::AnyId(Arc::new(move |id| {
                    *kinds.get(id as usize).unwrap_or(&TokenKind::Unknown) == token_kind
                })))
            }
            (Query::Text { .. } | Query::OfKind { .. }, None) => {
                let message = "No tokenizer is known, so the ids cannot be read as text.";
                refuse(FailureCode::BadTokenizer, message, text!("Name it with {}, or search for ids.", Opt::Tokenizer))
            }
            (Query::Ids { ids }, _) if ids.is_empty() => nothing(),
            (Query::Ids { ids }, _) if ids.len() > MAX_IDS => {
                refuse(FailureCode::OverLimit, "There are over 4,096 ids to find.", "Search for a part of them.".into())
            }
            (Query::Ids { ids }, _) if ids.iter().any(|&id| !(i32::MIN.into()..=u32::MAX.into()).contains(&id)) => {
                refuse(FailureCode::BadOption, "An id does not fit 32 bits.", "Check the ids.".into())
            }
            (Query::Ids { ids }, _) => Ok(Self::Ids(ids.iter().map(|&id| id as u32).collect())),
            (&Query::Documents { shortest, longest }, _) => {
                dataset.documents().map(|_| Self::Documents(shortest.max(1)..=longest))
            }
        }
    }

    fn search(&mut self, dataset: &Dataset, segment: &Segment, options: &SearchOptions) -> Result<SegmentHits> {
        let (tokens, at) = (segment.token_count(), segment.at());
        let mut found = SegmentHits {
            bytes: segment.shard.bytes_of(tokens),
            tokens,
            listed: vec![],
            density: vec![],
            documents: vec![],
            fragments: vec![],
        };
        let beyond = |reach: u64| {
            let end = segment.shard.end();
            dataset.ids(end..end.max(at + tokens + reach))
        };
        match self {
            Self::Text(matcher) => {
                let (next_shards, mut ids) = (beyond(matcher.reach)?, Vec::new());
                for start in segment.range.clone().step_by(BLOCK_TOKENS as usize) {
                    let own = BLOCK_TOKENS.min(segment.range.end - start);
                    ids.clear();
                    segment.slice_with_margins(start..start + own + matcher.reach).append_to(&mut ids);
                    ids.extend(next_shards.iter().take((own + matcher.reach) as usize - ids.len()));
                    let first = segment.shard.start + start;
                    matcher.find(&ids, own as usize, |hit| {
                        found.add(
                            Match { tokens: first + hit.tokens.start..first + hit.tokens.end, ..hit },
                            dataset,
                            options,
                        );
                    });
                }
            }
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
                let mut separators = Vec::new();
                dataset
                    .separator()
                    .into_iter()
                    .for_each(|id| segment.tokens().find(id, |index| separators.push(at + index as u64)));
                let documents = dataset.documents()?.split(segment.span(), &separators)?;
                found.documents.extend(
                    documents.whole().map(|it| it.span).filter(|span| lengths.contains(&(span.end - span.start))),
                );
                found.fragments.extend(documents.fragments());
            }
        }
        segment.shard.ensure_unchanged().map(|()| found)
    }
}

pub fn search(dataset: &Dataset, options: &SearchOptions, task: &Task) -> Result<SearchResult> {
    let finder = Finder::new(dataset, &options.query)?;
    task.add_total_bytes(plan::planned_bytes(dataset, Coverage::Whole));
    task.enter(Phase::Searching);
    let new_worker = || {
        let mut finder = finder.clone();
        move |planned: PlannedSegment| finder.search(dataset, &planned.load()?, options)
    };
    let mut result = SearchResult { count: 0, hits: vec![], density: vec![0; SECTIONS as usize] };
    let (mut throttle, mut joiner) = (Throttle::default(), Joiner::default());
    let collect = |mut found: SegmentHits| {
        if let Finder::Documents(lengths) = &finder {
            let (fragments, whole) = (std::mem::take(&mut found.fragments), std::mem::take(&mut found.documents));
            let joined = fragments.iter().filter_map(|part| joiner.add(part)).map(|it| it.span);
            for span in joined.filter(|span| lengths.contains(&(span.end - span.start))).chain(whole) {
                found.add(whole_tokens(span), dataset, options);
            }
        }
        for (section, hits) in found.density {
            result.density[section] += hits;
            result.count += hits;
        }
        let room = options.limit.min(MAX_HITS) - result.hits.len();
        let has_first_hits = result.hits.is_empty() && room > 0 && !found.listed.is_empty();
        for hit in found.listed.into_iter().take(room) {
            result.hits.push(quote(dataset, hit)?);
        }
        task.advance(found.bytes, 0, found.tokens);
        if has_first_hits || throttle.is_due() {
            task.offer(&result);
        }
        Ok(())
    };
    parallel::in_order(task, dataset.threads, plan::segments(dataset, Coverage::Whole), new_worker, collect)?;
    Ok(result)
}

fn quote(dataset: &Dataset, Match { tokens, lead, trail }: Match) -> Result<Hit> {
    let (at, length) = (tokens.start, tokens.end - tokens.start);
    let (from, is_cut) = (at.saturating_sub(CONTEXT_TOKENS), length > MAX_QUOTED_TOKENS);
    let ids = dataset.ids(from..if is_cut { at + MAX_QUOTED_TOKENS } else { tokens.end + CONTEXT_TOKENS })?;
    let (before, rest) = ids.split_at((at - from) as usize);
    let parts =
        [before, &rest[..length.min(MAX_QUOTED_TOKENS) as usize], rest.get(length as usize..).unwrap_or_default()];

    let [before, text, after] = match dataset.tokenizer() {
        None => parts.map(|ids| ids.iter().map(|&id| format!("{} ", dataset.value_of(id))).collect()),
        Some(tokenizer) => {
            let decode =
                |ids: &[u32]| ids.iter().flat_map(|&id| bytes_of(&tokenizer.vocabulary, id)).copied().collect();
            let parts: [Vec<u8>; 3] = parts.map(decode);
            let (bytes, start) = (parts.concat(), parts[0].len() + lead);
            let end = parts[0].len() + parts[1].len() - if is_cut { 0 } else { trail };
            // Widen a hit that starts or ends inside a character to the whole character.
            let is_boundary = |&at: &usize| bytes.get(at).is_none_or(|byte| byte & 0xC0 != 0x80);
            let (start, end) = ((0..=start).rfind(is_boundary).unwrap_or(0), (end..).find(is_boundary).unwrap_or(end));
            let [before, text, after] =
                [&bytes[..start], &bytes[start..end], &bytes[end..]].map(String::from_utf8_lossy);
            let cut = char::REPLACEMENT_CHARACTER;
            [before.trim_start_matches(cut).into(), text.into(), after.trim_end_matches(cut).into()]
        }
    };
    let index = dataset.shard_at(at);
    let shard = &dataset.shards[index];
    Ok(Hit {
        at,
        tokens: length,
        shard: index,
        file: shard.file.clone(),
        token_offset: at - shard.start,
        before,
        text,
        after,
    })
}
