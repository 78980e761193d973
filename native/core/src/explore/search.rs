//! Search over the whole stream, with an exact total. A hit may run on into the next segment or shard.

use std::{ops::Range, sync::Arc};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{
    kind::TokenKind,
    matching::{Match, TextMatcher, bytes_of},
};
use crate::{
    dataset::Dataset,
    failure::{Failure, FailureCode, Result},
    parallel,
    scan::{
        Coverage, Planned, Segment,
        plan::{self, STRETCHES, stretch_of},
    },
    task::{Pacer, Phase, Task},
    tokenizer::Tokenizer,
};

const MOST_HITS: usize = 100_000;
const MOST_IDS: usize = 4096;
/// Decoded at a time, so that the text is searched while it is in the cache.
const BLOCK_TOKENS: u64 = 1 << 14;
const CONTEXT_TOKENS: u64 = 12;
/// How much of a hit is quoted.
const MOST_QUOTED_TOKENS: u64 = 64;

#[derive(Debug, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Query {
    Text {
        text: String,
        ignore_case: bool,
    },
    Ids {
        ids: Vec<u32>,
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
struct Found {
    bytes: u64,
    tokens: u64,
    listed: Vec<Match>,
    /// Stretch and hits.
    density: Vec<(usize, u64)>,
    /// For a search of documents, which is settled in order.
    boundaries: Vec<u64>,
}

impl Found {
    fn add(&mut self, found: Match, dataset: &Dataset, options: &SearchOptions) {
        let stretch = stretch_of(dataset, found.tokens.start);
        match self.density.last_mut().filter(|last| last.0 == stretch) {
            Some(last) => last.1 += 1,
            None => self.density.push((stretch, 1)),
        }
        if found.tokens.start >= options.from && self.listed.len() < options.limit.min(MOST_HITS) {
            self.listed.push(found);
        }
    }
}

#[derive(Clone)]
enum Finder<'a> {
    Text(TextMatcher<'a>),
    Ids(&'a [u32]),
    AnyId(Arc<dyn Fn(u32) -> bool + Send + Sync>),
    Separators(u32),
    Index,
}

fn whole_tokens(tokens: Range<u64>) -> Match {
    Match { tokens, lead: 0, trail: 0 }
}

impl<'a> Finder<'a> {
    fn new(dataset: &'a Dataset, query: &'a Query) -> Result<Self> {
        let refuse = |code, message: &str, hint: &str| Err(Failure::new(code, message, hint));
        let nothing = || refuse(FailureCode::BadOption, "There is nothing to find.", "Give some text or some ids.");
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
                refuse(FailureCode::BadTokenizer, message, "Name the --tokenizer, or search for ids.")
            }
            (Query::Ids { ids }, _) if ids.is_empty() => nothing(),
            (Query::Ids { ids }, _) if ids.len() > MOST_IDS => {
                refuse(FailureCode::OverLimit, "There are over 4,096 ids to find.", "Search for a part of them.")
            }
            (Query::Ids { ids }, _) => Ok(Self::Ids(ids)),
            (Query::Documents { .. }, _) if dataset.indexed => Ok(Self::Index),
            (Query::Documents { .. }, _) => dataset.known_separator().map(Self::Separators),
        }
    }

    fn search(&mut self, dataset: &Dataset, segment: &Segment, options: &SearchOptions) -> Result<Found> {
        let (tokens, at) = (segment.token_count(), segment.at());
        let mut found = Found {
            bytes: segment.shard.bytes_of(tokens),
            tokens,
            listed: vec![],
            density: vec![],
            boundaries: vec![],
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
                    segment.near(start..start + own + matcher.reach).append_to(&mut ids);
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
                    let here = segment.near(start..start + length).iter().chain(next_shards.iter().copied());
                    if here.take(wanted.len()).eq(wanted.iter().copied()) {
                        found.add(whole_tokens(at + index as u64..at + index as u64 + length), dataset, options);
                    }
                });
            }
            Self::AnyId(is_wanted) => {
                let wanted = (at..).zip(segment.tokens().iter()).filter(|&(_, id)| is_wanted(id));
                wanted.for_each(|(at, _)| found.add(whole_tokens(at..at + 1), dataset, options));
            }
            Self::Index => {
                let spans = segment.begun(dataset)?.unwrap_or_default().spans;
                found.boundaries.extend(spans.iter().map(|span| segment.shard.start + span.end));
            }
            Self::Separators(separator) => {
                segment.tokens().find(*separator, |index| found.boundaries.extend(dataset.boundary(at + index as u64)));
                found.boundaries.extend((at + tokens == dataset.tokens).then_some(dataset.tokens));
            }
        }
        segment.shard.expect_unchanged().map(|()| found)
    }
}

pub fn search(dataset: &Dataset, options: &SearchOptions, task: &Task) -> Result<SearchResult> {
    let finder = Finder::new(dataset, &options.query)?;
    task.expect_bytes(plan::planned_bytes(dataset, Coverage::Whole));
    task.enter(Phase::Searching);
    let new_worker = || {
        let mut finder = finder.clone();
        move |planned: Planned| finder.search(dataset, &planned.load()?, options)
    };
    let mut result = SearchResult { count: 0, hits: vec![], density: vec![0; STRETCHES as usize] };
    let (mut pacer, mut document_start) = (Pacer::default(), 0);
    let collect = |mut found: Found| {
        if let Query::Documents { shortest, longest } = options.query {
            for end in std::mem::take(&mut found.boundaries) {
                let start = std::mem::replace(&mut document_start, end);
                if start < end && (shortest..=longest).contains(&(end - start)) {
                    found.add(whole_tokens(start..end), dataset, options);
                }
            }
        }
        for (stretch, hits) in found.density {
            result.density[stretch] += hits;
            result.count += hits;
        }
        let room = options.limit.min(MOST_HITS) - result.hits.len();
        let has_first_hits = result.hits.is_empty() && room > 0 && !found.listed.is_empty();
        for hit in found.listed.into_iter().take(room) {
            result.hits.push(quote(dataset, hit)?);
        }
        task.advance(found.bytes, 0, found.tokens);
        if has_first_hits || pacer.is_due() {
            task.offer(&result);
        }
        Ok(())
    };
    parallel::in_order(task, dataset.threads, plan::segments(dataset, Coverage::Whole), new_worker, collect)?;
    Ok(result)
}

fn quote(dataset: &Dataset, Match { tokens, lead, trail }: Match) -> Result<Hit> {
    let (at, length) = (tokens.start, tokens.end - tokens.start);
    let (from, is_cut) = (at.saturating_sub(CONTEXT_TOKENS), length > MOST_QUOTED_TOKENS);
    let ids = dataset.ids(from..if is_cut { at + MOST_QUOTED_TOKENS } else { tokens.end + CONTEXT_TOKENS })?;
    let (before, rest) = ids.split_at((at - from) as usize);
    let parts =
        [before, &rest[..length.min(MOST_QUOTED_TOKENS) as usize], rest.get(length as usize..).unwrap_or_default()];

    let [before, text, after] = match dataset.tokenizer() {
        None => parts.map(|ids| ids.iter().map(|id| format!("{id} ")).collect()),
        Some(tokenizer) => {
            let decode =
                |ids: &[u32]| ids.iter().flat_map(|&id| bytes_of(&tokenizer.vocabulary, id)).copied().collect();
            let parts: [Vec<u8>; 3] = parts.map(decode);
            let (bytes, start) = (parts.concat(), parts[0].len() + lead);
            let end = parts[0].len() + parts[1].len() - if is_cut { 0 } else { trail };
            // A hit that is a part of a character is quoted as that character.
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
