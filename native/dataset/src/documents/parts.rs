//! The documents of one block, and the joining of those that cross its edges.

use std::ops::Range;

use crate::masks::runs_within;

/// Positions are in the stream.
#[derive(Debug, Clone, PartialEq)]
pub struct Document {
    pub span: Range<u64>,
    /// `span` without a separator at either end.
    pub body: Range<u64>,
    /// Normally 1. A run of empty documents in an index is one entry, with their number here.
    pub count: u64,
}

/// The part of one document that lies in a block. It can be empty, next to a separator at the block's edge.
#[derive(Debug, Clone, PartialEq)]
pub struct DocumentPart {
    pub span: Range<u64>,
    /// As in [`Document`].
    pub count: u64,
    pub begins: bool,
    pub ends: bool,
    /// Whether it begins the document, and does so with the separator.
    pub starts_with_separator: bool,
    pub ends_with_separator: bool,
}

impl DocumentPart {
    /// The part of a document that lies in a block.
    pub(super) fn of(document: Range<u64>, block: &Range<u64>) -> Self {
        Self {
            span: document.start.clamp(block.start, block.end)..document.end.clamp(block.start, block.end),
            count: 1,
            begins: document.start >= block.start,
            ends: document.end <= block.end,
            starts_with_separator: false,
            ends_with_separator: false,
        }
    }

    /// Without the document's separators.
    #[inline]
    pub fn body(&self) -> Range<u64> {
        let start = self.span.start + u64::from(self.starts_with_separator);
        start..(self.span.end - u64::from(self.ends_with_separator)).max(start)
    }

    #[inline]
    fn as_document(&self) -> Document {
        Document { span: self.span.clone(), body: self.body(), count: self.count }
    }
}

pub struct BlockDocuments<'a>(BlockParts<'a>);

enum BlockParts<'a> {
    Listed(Vec<DocumentPart>),
    /// Parts are computed on demand, since in damaged data every token can be a separator.
    Separated {
        block: Range<u64>,
        /// Positions of the separators that lie between two documents.
        inner: &'a [u64],
        trails: bool,
        /// `Some` if the block starts the extent, and `Some(true)` if it does so with a leading separator.
        opens: Option<bool>,
        /// The same for the extent's end and a trailing separator.
        closes: Option<bool>,
    },
}

impl<'a> BlockDocuments<'a> {
    pub(super) fn between_separators(
        block: Range<u64>,
        mut inner: &'a [u64],
        trails: bool,
        extent: Range<u64>,
    ) -> Self {
        let is_first = !trails && inner.first() == Some(&extent.start);
        let is_last = trails && inner.last() == Some(&(extent.end - 1));
        inner = &inner[usize::from(is_first)..inner.len() - usize::from(is_last)];
        let (opens, closes) =
            ((block.start == extent.start).then_some(is_first), (block.end == extent.end).then_some(is_last));
        Self(BlockParts::Separated { block, inner, trails, opens, closes })
    }

    /// `parts` are relative to their shard, which starts at `shard_start` in the stream.
    pub(super) fn listed(mut parts: Vec<DocumentPart>, shard_start: u64, separators: &[u64]) -> Self {
        let mut rest = separators;
        let mut is_separator = |at: u64| {
            rest = &rest[rest.iter().take_while(|&&separator| separator < at).count()..];
            rest.first() == Some(&at)
        };
        for part in &mut parts {
            part.span = shard_start + part.span.start..shard_start + part.span.end;
            if !part.span.is_empty() {
                part.starts_with_separator = part.begins && is_separator(part.span.start);
                part.ends_with_separator = part.ends && is_separator(part.span.end - 1);
            }
        }
        Self(BlockParts::Listed(parts))
    }

    /// The same documents with the padding cut out, so that they no longer cover the block. `padding` must include any
    /// that touches the block's edges.
    pub fn without(&self, padding: &[Range<u64>], separators: &[u64]) -> BlockDocuments<'static> {
        let is_padding = |at: u64| runs_within(padding, at..at + 1).next().is_some();
        let mut parts = Vec::new();
        for part in self.parts() {
            let (Range { start, end }, mut from) = (part.span.clone(), part.span.start);
            if start == end && !is_padding(start) {
                parts.push(part);
                continue;
            }
            for gap in runs_within(padding, start..end).chain(std::iter::once(end..end)) {
                if from < gap.start {
                    let begins = (from == start && part.begins) || (from > 0 && is_padding(from - 1));
                    let ends = (gap.start == end && part.ends) || is_padding(gap.start);
                    parts.push(DocumentPart { span: from..gap.start, begins, ends, ..part.clone() });
                }
                from = gap.end;
            }
        }
        BlockDocuments::listed(parts, 0, separators)
    }

    /// Divides `block` between documents, into ranges of `min_tokens` or more, each with its documents. The last may be
    /// shorter, but is not empty.
    pub fn groups(
        &self,
        block: Range<u64>,
        min_tokens: u64,
    ) -> impl Iterator<Item = (Range<u64>, BlockDocuments<'static>)> {
        let (mut parts, mut start) = (self.parts().peekable(), block.start);
        std::iter::from_fn(move || {
            let belongs = |part: &DocumentPart| part.span.start < start + min_tokens || part.span.start == block.end;
            let group = Vec::from_iter(std::iter::from_fn(|| parts.next_if(belongs)));
            let end = parts.peek().map_or(block.end, |next| next.span.start);
            (start < end).then(|| (std::mem::replace(&mut start, end)..end, BlockDocuments(BlockParts::Listed(group))))
        })
    }

    #[inline]
    fn len(&self) -> usize {
        match &self.0 {
            BlockParts::Listed(parts) => parts.len(),
            BlockParts::Separated { inner, .. } => inner.len() + 1,
        }
    }

    #[inline(always)]
    fn part(&self, index: usize) -> DocumentPart {
        match &self.0 {
            BlockParts::Listed(parts) => parts[index].clone(),
            &BlockParts::Separated { ref block, inner, trails, opens, closes } => {
                let cut = |separator: &u64| separator + u64::from(trails);
                let (start, end) = (index.checked_sub(1).map(|before| cut(&inner[before])), inner.get(index).map(cut));
                DocumentPart {
                    span: start.unwrap_or(block.start)..end.unwrap_or(block.end),
                    count: 1,
                    begins: start.is_some() || opens.is_some(),
                    ends: end.is_some() || closes.is_some(),
                    starts_with_separator: if start.is_some() { !trails } else { opens == Some(true) },
                    ends_with_separator: if end.is_some() { trails } else { closes == Some(true) },
                }
            }
        }
    }

    /// In order. Together they cover the block.
    #[inline]
    pub fn parts(&self) -> impl Iterator<Item = DocumentPart> {
        (0..self.len()).map(|index| self.part(index))
    }

    /// The documents that lie whole in the block.
    #[inline]
    pub fn whole(&self) -> impl Iterator<Item = Document> {
        self.parts().filter(|part| part.begins && part.ends).map(|part| part.as_document())
    }

    /// The parts of documents that cross the block's edges, for a [`Joiner`]: two at most. A document that ends in one
    /// of them precedes all the [`whole`](Self::whole) ones.
    pub fn fragments(&self) -> impl Iterator<Item = DocumentPart> {
        let edges = [0, self.len().saturating_sub(1)].into_iter().take(self.len());
        edges.map(|index| self.part(index)).filter(|part| !(part.begins && part.ends))
    }

    /// How many documents begin in the block.
    pub fn begun(&self) -> u64 {
        match &self.0 {
            BlockParts::Listed(parts) => parts.iter().filter(|part| part.begins).map(|part| part.count).sum(),
            BlockParts::Separated { inner, opens, .. } => inner.len() as u64 + u64::from(opens.is_some()),
        }
    }
}

/// Takes fragments in stream order, and returns each document when its last fragment arrives. `State` accumulates a
/// value over a document's tokens, such as a hash.
#[derive(Default)]
pub struct Joiner<State = ()> {
    open: Option<(Document, State)>,
}

impl<State: Default> Joiner<State> {
    /// `update` adds this part to its document's state. A document with a part missing, as between the samples of a
    /// quick scan, is left out.
    pub fn add_with(&mut self, part: &DocumentPart, update: impl FnOnce(&mut State)) -> Option<(Document, State)> {
        let (mut document, mut state) = match self.open.take() {
            _ if part.begins => (part.as_document(), State::default()),
            open => open.filter(|(document, _)| document.span.end == part.span.start)?,
        };
        (document.span.end, document.body.end) = (part.span.end, part.body().end);
        update(&mut state);
        self.open = Some((document, state));
        self.open.take_if(|_| part.ends)
    }

    /// The start of the document that is still open.
    pub fn open_at(&self) -> Option<u64> {
        self.open.as_ref().map(|(document, _)| document.span.start)
    }
}

impl Joiner {
    pub fn add(&mut self, part: &DocumentPart) -> Option<Document> {
        self.add_with(part, |()| {}).map(|(document, ())| document)
    }
}
