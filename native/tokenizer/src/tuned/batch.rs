//! Encodes the pre-tokens of one window. One tight loop copies the ids of cache hits, and leaves gaps for the misses.
//! The misses are then looked up and merged together, so that their memory latencies overlap.

use bitcannon::Span;

use base::{cpu, model::Dtype};

use super::{
    cache::{self, INLINE, IdLocation, PreTokenCache},
    merges::Merges,
};
use crate::{Ids, merge::Merger};

/// Buckets are fetched this many pre-tokens ahead of their use.
const PREFETCH_DISTANCE: usize = 64;

struct Gap {
    span: Span,
    /// The offset in `known` at which its ids belong.
    at: usize,
    key: u128,
    slot: usize,
}

pub struct WindowEncoder<'a> {
    merges: &'a Merges,
    pub merger: Merger<'a>,
    cache: PreTokenCache,
    width: usize,
    known: Vec<u8>,
    gaps: Vec<Gap>,
    /// For each gap, where its ids will be.
    sources: Vec<IdLocation>,
    /// For each word in the merger, the pre-token that it was made from.
    words: Vec<Span>,
}

impl<'a> WindowEncoder<'a> {
    pub fn new(merges: &'a Merges, dtype: Dtype, expected_bytes: u64) -> Self {
        let (merger, cache) = (Merger::new(&merges.pairs), PreTokenCache::new(expected_bytes));
        let (known, gaps, sources, words) = Default::default();
        Self { merges, merger, cache, width: dtype.width(), known, gaps, sources, words }
    }

    pub fn encode(&mut self, text: &str, spans: &[Span], ids: &mut Ids) {
        // A pre-token has no more ids than bytes, and an entry is copied whole.
        let max_bytes = spans.last().map_or(0, |span| span.end as usize) * self.width + INLINE + 1;
        self.known.resize(self.known.len().max(max_bytes), 0);
        self.cache.clear_if_full();
        let known = cpu::with_wide_vectors(
            #[inline(always)]
            || self.copy_known(text.as_bytes(), spans),
        );
        self.find_or_merge(text);
        let filled = self.fill_gaps(text.as_bytes(), known, ids.spare(max_bytes));
        ids.keep(filled);
    }

    #[inline(always)]
    fn copy_known(&mut self, text: &[u8], spans: &[Span]) -> usize {
        let (cache, known, mut filled) = (self.cache.lookup(), &mut self.known[..], 0);
        let mut probes = [(0, 0); PREFETCH_DISTANCE];
        self.gaps.clear();
        for spans in spans.chunks(PREFETCH_DISTANCE) {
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
            Some(IdLocation::InBatch(word)) if bytes_of(words[word]) == bytes_of(span) => IdLocation::InBatch(word),
            Some(stored @ IdLocation::Stored(_)) => stored,
            _ => {
                let word = merger.add(|symbols| merges.append_symbols(&text[span.range()], symbols));
                words.push(span);
                cache.mark_pending(key, slot, word);
                IdLocation::InBatch(word)
            }
        }));
        merger.merge();
    }

    fn fill_gaps(&mut self, text: &[u8], known: usize, output: &mut [u8]) -> usize {
        let (mut copied, mut filled) = (0, 0);
        let append = |output: &mut [u8], filled: &mut usize, bytes: &[u8]| {
            output[*filled..][..bytes.len()].copy_from_slice(bytes);
            *filled += bytes.len();
        };
        for (&Gap { span, at, key, slot }, source) in self.gaps.iter().zip(&self.sources) {
            append(output, &mut filled, &self.known[copied..at]);
            copied = at;
            match *source {
                IdLocation::Stored(ref ids) => append(output, &mut filled, &self.cache.store[ids.clone()]),
                IdLocation::InBatch(word) => {
                    let start = filled;
                    for id in self.merger.ids_of(word) {
                        output[filled..][..4].copy_from_slice(&id.to_le_bytes());
                        filled += self.width;
                    }
                    if self.words[word] == span {
                        self.cache.insert(key, slot, &text[span.range()], &output[start..], filled - start);
                    }
                }
            }
        }
        append(output, &mut filled, &self.known[copied..known]);
        filled
    }
}
