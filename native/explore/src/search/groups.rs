//! Gathers the hits of each document, which may lie in several segments.

use serde::Serialize;
use ts_rs::TS;

use dataset::documents::DocumentPart;

use super::matching::Match;

#[derive(Debug, Clone, Copy, Serialize, TS)]
pub struct HitGroup {
    pub document: u64,
    /// How many start in it.
    pub hits: u64,
}

pub struct SegmentGroups {
    /// Where documents begin, and how many have begun in the segment by then.
    starts: Vec<(u64, u64)>,
    /// Each document's first hit, with that count for the document and its number of hits.
    groups: Vec<(Match, u64, u64)>,
}

impl SegmentGroups {
    pub fn of(parts: &[DocumentPart]) -> Self {
        let starts = parts.iter().filter(|part| part.begins).scan(0, |begun, part| {
            *begun += part.count;
            Some((part.span.start, *begun))
        });
        Self { starts: starts.collect(), groups: vec![] }
    }

    pub fn add(&mut self, found: Match) {
        let earlier = &self.starts[..self.starts.partition_point(|&(start, _)| start <= found.tokens.start)];
        let begun = earlier.last().map_or(0, |&(_, begun)| begun);
        match self.groups.last_mut().filter(|last| last.1 == begun) {
            Some(last) => last.2 += 1,
            None => self.groups.push((found, begun, 1)),
        }
    }
}

/// Takes segments in order.
#[derive(Default)]
pub struct GroupJoiner {
    begun: u64,
    /// The latest group, to which the next segment may add.
    pub open: Option<(Match, HitGroup)>,
}

impl GroupJoiner {
    /// Returns the groups that are complete.
    pub fn add(&mut self, SegmentGroups { starts, groups }: SegmentGroups) -> Vec<(Match, HitGroup)> {
        let mut complete = Vec::new();
        for (first, begun, hits) in groups {
            let document = self.begun + begun - 1;
            match self.open.as_mut().filter(|(_, open)| open.document == document) {
                Some((_, open)) => open.hits += hits,
                None => complete.extend(self.open.replace((first, HitGroup { document, hits }))),
            }
        }
        self.begun += starts.last().map_or(0, |&(_, begun)| begun);
        complete.extend(self.open.take_if(|(_, open)| open.document + 1 < self.begun));
        complete
    }
}
