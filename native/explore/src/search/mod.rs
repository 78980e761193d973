//! Search over the whole stream, with an exact total. A hit may run on into the next segment or shard.

mod anchor;
mod finder;
mod groups;
mod literal;
mod matching;
mod pattern;
mod quote;
mod required;

use std::ops::Range;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::{
    failure::Result,
    parallel,
    task::{Phase, Task, Throttle},
};
use dataset::{
    Dataset,
    documents::{DocumentPart, Joiner},
};
use scan::{
    Coverage, PlannedSegment,
    plan::{self, SECTIONS, section_of},
};

use self::{
    finder::{Finder, whole_tokens},
    groups::{GroupJoiner, HitGroup, SegmentGroups},
    matching::Match,
    quote::quote,
};
use crate::kind::TokenKind;

const MAX_HITS: usize = 100_000;

#[derive(Debug, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Target {
    Text {
        text: String,
        ignore_case: bool,
    },
    /// A regular expression over each document's text. Its hits do not overlap.
    Pattern {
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
#[serde(rename_all = "camelCase")]
pub struct Query {
    #[serde(flatten)]
    pub target: Target,
    /// Counts and lists only the first hit of each document.
    #[ts(optional)]
    pub by_document: Option<bool>,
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
    /// In a search by document.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub group: Option<HitGroup>,
}

#[derive(Debug, Serialize, TS)]
pub struct SearchResult {
    /// Every place where a hit starts, so the text `aa` is in `aaa` twice.
    pub count: u64,
    pub hits: Vec<Hit>,
    /// Hits in each of 512 equal parts of the stream.
    pub density: Vec<u64>,
}

impl SearchOptions {
    fn is_grouped(&self) -> bool {
        self.query.by_document == Some(true) && !matches!(self.query.target, Target::Documents { .. })
    }

    fn lists(&self, found: &Match, listed: usize) -> bool {
        found.tokens.start >= self.from && listed < self.limit.min(MAX_HITS)
    }
}

impl SearchResult {
    fn add_group(
        &mut self,
        (first, group): (Match, HitGroup),
        dataset: &Dataset,
        options: &SearchOptions,
    ) -> Result<()> {
        self.density[section_of(dataset, first.tokens.start)] += 1;
        self.count += 1;
        if options.lists(&first, self.hits.len()) {
            self.hits.push(Hit { group: Some(group), ..quote(dataset, first)? });
        }
        Ok(())
    }
}

/// What one segment holds.
#[derive(Default)]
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
    /// In a search by document, these take the hits.
    groups: Option<SegmentGroups>,
}

impl SegmentHits {
    fn add(&mut self, found: Match, dataset: &Dataset, options: &SearchOptions) {
        if let Some(groups) = &mut self.groups {
            return groups.add(found);
        }
        let section = section_of(dataset, found.tokens.start);
        match self.density.last_mut().filter(|last| last.0 == section) {
            Some(last) => last.1 += 1,
            None => self.density.push((section, 1)),
        }
        if options.lists(&found, self.listed.len()) {
            self.listed.push(found);
        }
    }
}

pub fn search(dataset: &Dataset, options: &SearchOptions, task: &Task) -> Result<SearchResult> {
    let finder = Finder::new(dataset, &options.query.target)?;
    task.add_total_bytes(plan::planned_bytes(dataset, Coverage::Whole));
    task.enter(Phase::Searching);
    let new_worker = || {
        let mut finder = finder.clone();
        move |planned: PlannedSegment| finder.search(dataset, &planned.load()?, options)
    };
    let mut result = SearchResult { count: 0, hits: vec![], density: vec![0; SECTIONS as usize] };
    let (mut throttle, mut joiner, mut groups) = (Throttle::default(), Joiner::default(), GroupJoiner::default());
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
        let had_none = result.hits.is_empty();
        for hit in found.listed.into_iter().take(room) {
            result.hits.push(quote(dataset, hit)?);
        }
        for group in found.groups.map_or(vec![], |found| groups.add(found)) {
            result.add_group(group, dataset, options)?;
        }
        task.advance(found.bytes, 0, found.tokens);
        if (had_none && !result.hits.is_empty()) || throttle.is_due() {
            task.offer(&result);
        }
        Ok(())
    };
    parallel::in_order(task, dataset.threads, plan::segments(dataset, Coverage::Whole), new_worker, collect)?;
    groups.open.into_iter().try_for_each(|last| result.add_group(last, dataset, options))?;
    Ok(result)
}
