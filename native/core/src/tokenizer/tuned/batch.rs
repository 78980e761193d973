//! The pre-tokens of one window to ids. Those that the cache holds are copied in one tight loop, which leaves gaps
//! for the others. These are then looked for and merged together, so that their waits for memory overlap.

use bitcannon::Span;

use super::{
    cache::{self, Cache, Elsewhere, INLINE},
    merges::Merges,
};
use crate::{
    formats::Dtype,
    memory::hints,
    tokenizer::{Ids, merge::Merger},
};

/// Buckets are fetched this many pre-tokens ahead of their use.
const AHEAD: usize = 64;

struct Gap {
    span: Span,
    /// Where its ids belong among the known ones.
    at: usize,
    key: u128,
    slot: usize,
}

pub struct Batch<'a> {
    merges: &'a Merges,
    pub merger: Merger<'a>,
    cache: Cache,
    width: usize,
    known: Vec<u8>,
    gaps: Vec<Gap>,
    /// By gap, where its ids will be.
    sources: Vec<Elsewhere>,
    /// By the merger's word, the pre-token that it was made from.
    words: Vec<Span>,
}

impl<'a> Batch<'a> {
    pub fn new(merges: &'a Merges, dtype: Dtype, expected_bytes: u64) -> Self {
        let (merger, cache) = (Merger::new(&merges.pairs), Cache::new(expected_bytes));
        let (known, gaps, sources, words) = Default::default();
        Self { merges, merger, cache, width: dtype.width(), known, gaps, sources, words }
    }

    pub fn encode(&mut self, text: &str, spans: &[Span], ids: &mut Ids) {
        // A pre-token has no more ids than bytes, and an entry is copied whole.
        let most = spans.last().map_or(0, |span| span.end as usize) * self.width + INLINE + 1;
        self.known.resize(self.known.len().max(most), 0);
        self.cache.keep_within_bounds();
        let known = hints::with_wide_vectors(
            #[inline(always)]
            || self.copy_known(text.as_bytes(), spans),
        );
        self.find_or_merge(text);
        let filled = self.fill_gaps(text.as_bytes(), known, ids.spare(most));
        ids.keep(filled);
    }

    #[inline(always)]
    fn copy_known(&mut self, text: &[u8], spans: &[Span]) -> usize {
        let (cache, known, mut filled) = (self.cache.lookup(), &mut self.known[..], 0);
        let mut probes = [(0, 0); AHEAD];
        self.gaps.clear();
        for spans in spans.chunks(AHEAD) {
            for (probe, span) in probes.iter_mut().zip(spans) {
                let key = cache::short_key(text, span.range());
                *probe = (key, cache.prefetch(key));
            }
            for (&(key, slot), &span) in probes.iter().zip(spans) {
                match cache.inline(key, slot) {
                    Some((ids, size)) => {
                        known[filled..][..ids.len()].copy_from_slice(ids);
                        filled += size;
                    }
                    None => self.gaps.push(Gap { span, at: filled, key, slot }),
                }
            }
        }
        filled
    }

    fn find_or_merge(&mut self, text: &str) {
        let Self { merges, merger, cache, gaps, sources, words, .. } = self;
        let bytes_of = |span: Span| &text.as_bytes()[span.range()];
        for gap in gaps.iter_mut() {
            gap.key = cache::any_key(gap.key, bytes_of(gap.span));
            gap.slot = cache.lookup().prefetch(gap.key);
        }
        merges.whole.prefetch(gaps.iter().map(|gap| bytes_of(gap.span)));
        merger.clear();
        words.clear();
        sources.clear();
        sources.extend(gaps.iter().map(|&Gap { span, key, slot, .. }| match cache.find(key, slot, bytes_of(span)) {
            Some(Elsewhere::InBatch(word)) if bytes_of(words[word]) == bytes_of(span) => Elsewhere::InBatch(word),
            Some(stored @ Elsewhere::Stored(_)) => stored,
            _ => {
                let word = merger.add(|symbols| merges.spell(&text[span.range()], symbols));
                words.push(span);
                cache.expect(key, slot, word);
                Elsewhere::InBatch(word)
            }
        }));
        merger.merge();
    }

    fn fill_gaps(&mut self, text: &[u8], known: usize, room: &mut [u8]) -> usize {
        let (mut copied, mut filled) = (0, 0);
        let append = |room: &mut [u8], filled: &mut usize, bytes: &[u8]| {
            room[*filled..][..bytes.len()].copy_from_slice(bytes);
            *filled += bytes.len();
        };
        for (&Gap { span, at, key, slot }, source) in self.gaps.iter().zip(&self.sources) {
            append(room, &mut filled, &self.known[copied..at]);
            copied = at;
            match *source {
                Elsewhere::Stored(ref ids) => append(room, &mut filled, &self.cache.store[ids.clone()]),
                Elsewhere::InBatch(word) => {
                    let start = filled;
                    for id in self.merger.ids_of(word) {
                        room[filled..][..4].copy_from_slice(&id.to_le_bytes());
                        filled += self.width;
                    }
                    if self.words[word] == span {
                        self.cache.remember(key, slot, &text[span.range()], &room[start..], filled - start);
                    }
                }
            }
        }
        append(room, &mut filled, &self.known[copied..known]);
        filled
    }
}
