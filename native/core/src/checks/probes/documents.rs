//! Documents as the checks see them: the runs between separators, inside one shard.

use crate::scan::{Seen, plan::MARGIN};

/// A share of documents is judged only from this many up.
pub const FEWEST_DOCUMENTS: u64 = 100;

pub struct Document {
    /// In the shard.
    pub offset: u64,
    /// Without its separator. A document of [`MARGIN`] tokens may be longer.
    pub tokens: u64,
}

/// The documents that a segment begins, at its separators or at the start of its shard. Only one between two
/// separators can be empty.
pub fn documents<'a>(
    Seen { segment, separators, .. }: &'a Seen,
    separator: u32,
) -> impl Iterator<Item = Document> + 'a {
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
