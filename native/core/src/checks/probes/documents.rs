//! Documents as the checks see them: those of an index, or else the runs between separators, inside one shard.

use crate::{
    dataset::Begun,
    scan::{Seen, Segment, plan::MARGIN},
};

/// A share of documents is judged only from this many up.
pub const FEWEST_DOCUMENTS: u64 = 100;

pub struct Document {
    /// In the shard.
    pub offset: u64,
    /// Without its separator. A document of [`MARGIN`] tokens may be longer.
    pub tokens: u64,
}

/// The documents that a segment begins. An empty one is never at offset 0.
pub fn documents<'a>(seen: &'a Seen, separator: Option<u32>) -> impl Iterator<Item = Document> + 'a {
    let listed = seen.begun.map(|begun| indexed(seen.segment, begun, separator));
    let between = separator.filter(|_| listed.is_none()).map(|separator| separated(seen, separator));
    listed.into_iter().flatten().chain(between.into_iter().flatten())
}

fn indexed<'a>(segment: &'a Segment, begun: &'a Begun, separator: Option<u32>) -> impl Iterator<Item = Document> + 'a {
    let is_separator = move |offset: u64| separator.is_some() && segment.near(offset..offset + 1).get(0) == separator;
    let whole = begun.spans.iter().map(move |span| {
        let offset = span.start + u64::from(is_separator(span.start));
        let end = span.end - u64::from(span.end > offset && is_separator(span.end - 1));
        Document { offset, tokens: (end - offset).min(MARGIN) }
    });
    whole.chain((0..begun.empty).map(|_| Document { offset: begun.first_empty.max(1), tokens: 0 }))
}

/// They begin at its separators or at the start of its shard. Only one between two separators can be empty.
fn separated<'a>(Seen { segment, separators, .. }: &'a Seen, separator: u32) -> impl Iterator<Item = Document> + 'a {
    let (range, shard_tokens) = (&segment.range, segment.shard.tokens());
    let starts = (range.start == 0).then_some(0).into_iter().chain(separators.iter().map(|offset| offset + 1));
    let mut later = separators.iter().copied().peekable();
    starts.filter_map(move |offset| {
        while later.next_if(|&next| next < offset).is_some() {}
        let end = later.peek().copied().unwrap_or_else(|| {
            let beyond = segment.near(range.end..range.end + MARGIN);
            range.end + beyond.iter().position(|id| id == separator).unwrap_or(beyond.len()) as u64
        });
        (end > offset || (offset > 0 && offset < shard_tokens))
            .then_some(Document { offset, tokens: (end - offset).min(MARGIN) })
    })
}
