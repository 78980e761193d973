//! Finds text in ids by decoding them, so that it is found however it was split into tokens.

use std::ops::Range;

use regex::bytes::Regex;

use base::{model::Tokens, with_ids};
use tokenizer::Vocabulary;

const INLINE: usize = 15;
const NEAR_TOKENS: usize = 8;
/// Stands for an unknown id. It is in no UTF-8 text, so nothing matches across it.
const UNKNOWN: &[u8] = b"\xFF";

/// Tokens by index, and the bytes of the first and last that lie outside the match.
#[derive(Debug, Clone)]
pub struct Match {
    pub tokens: Range<u64>,
    pub lead: usize,
    pub trail: usize,
}

impl Match {
    /// The same match, counted from `tokens` earlier.
    pub fn after(self, tokens: u64) -> Self {
        Self { tokens: tokens + self.tokens.start..tokens + self.tokens.end, ..self }
    }
}

/// Where a text repeats itself from one match to the next, its matches do too. That spares matching each of a long run of
/// overlapping ones from its start.
#[derive(Default)]
struct Repetition {
    previous: Option<usize>,
    period: usize,
    /// From the latest match up to here, each byte equals the one a period before it.
    end: usize,
}

impl Repetition {
    /// The match after `found`, if the repetition shows it. Takes every match in order.
    fn next(&mut self, text: &[u8], found: &Range<usize>, reach: usize) -> Option<Range<usize>> {
        let period = found.start - self.previous.replace(found.start)?;
        self.end = if period == self.period { self.end.max(found.start) } else { found.start };
        self.period = period;
        let needed =
            Some(found.start + period + reach).filter(|&needed| period < found.len() && needed <= text.len())?;
        self.end += (self.end..needed).take_while(|&at| text[at] == text[at - period]).count();
        (self.end >= needed).then(|| found.start + period..found.end + period)
    }
}

pub fn bytes_of(vocabulary: &Vocabulary, id: u32) -> &[u8] {
    vocabulary.bytes_of(id).unwrap_or(UNKNOWN)
}

/// `ends` has the end of each token in the text. `first` is the first token of the match before, and then of this one.
fn in_tokens(bytes: Range<usize>, ends: &[usize], first: &mut usize) -> Match {
    *first += ends[*first..].iter().take_while(|&&end| end <= bytes.start).count();
    // Most matches end within a few tokens, and overlapping ones may each cover thousands.
    let near = ends[*first..].iter().take(NEAR_TOKENS).position(|&end| end >= bytes.end);
    let last = *first + near.unwrap_or_else(|| ends[*first..].partition_point(|&end| end < bytes.end));
    let lead = bytes.start - first.checked_sub(1).map_or(0, |before| ends[before]);
    Match { tokens: *first as u64..last as u64 + 1, lead, trail: ends[last] - bytes.end }
}

#[derive(Clone)]
pub struct TextMatcher<'a> {
    vocabulary: &'a Vocabulary,
    pattern: Regex,
    /// For each id, its bytes and then their length, so that most tokens decode with one fixed-size copy.
    short_tokens: std::sync::Arc<[[u8; INLINE + 1]]>,
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl<'a> TextMatcher<'a> {
    pub fn new(vocabulary: &'a Vocabulary, pattern: Regex) -> Self {
        let entry = |id| {
            let (bytes, mut entry) = (bytes_of(vocabulary, id), [u8::MAX; INLINE + 1]);
            if bytes.len() <= INLINE {
                entry[..bytes.len()].copy_from_slice(bytes);
                entry[INLINE] = bytes.len() as u8;
            }
            entry
        };
        let short_tokens = (0..vocabulary.size()).map(entry).collect();
        Self { vocabulary, pattern, short_tokens, text: Vec::new(), ends: Vec::new() }
    }

    /// Visits every match that starts in the first `own` of `ids`. No match is longer than `reach` bytes.
    pub fn find_overlapping(&mut self, ids: Tokens, own: usize, reach: usize, mut visit: impl FnMut(Match)) {
        let length = self.decode(ids);
        let (text, ends, mut repetition) = (&self.text[..length], &self.ends, Repetition::default());
        let find = |from| self.pattern.find_at(text, from).map(|found| found.range());
        let next = |found: &Range<usize>| repetition.next(text, found, reach).or_else(|| find(found.start + 1));
        let mut first = 0;
        for found in std::iter::successors(find(0), next).take_while(|found| found.start < ends[own - 1]) {
            visit(in_tokens(found, ends, &mut first));
        }
    }

    /// Visits the matches that are not empty, each sought from the end of the one before.
    pub fn find_apart(&mut self, ids: Tokens, skips_space: bool, mut visit: impl FnMut(Match)) {
        let length = self.decode(ids);
        let (skipped, mut first) = (usize::from(skips_space && self.text[..length].starts_with(b" ")), 0);
        for found in self.pattern.find_iter(&self.text[skipped..length]).filter(|found| !found.is_empty()) {
            visit(in_tokens(skipped + found.start()..skipped + found.end(), &self.ends, &mut first));
        }
    }

    fn decode(&mut self, ids: Tokens) -> usize {
        with_ids!(ids, |ids| self.decode_ids(ids))
    }

    fn decode_ids<Id: Copy + Into<u32>>(&mut self, ids: &[Id]) -> usize {
        let room = ids.len() * INLINE + 1;
        self.text.resize(self.text.len().max(room), 0);
        self.ends.resize(ids.len(), 0);
        let mut length = 0;
        for (id, end) in ids.iter().map(|&id| id.into()).zip(&mut self.ends) {
            match self.short_tokens.get(id as usize).filter(|entry| entry[INLINE] != u8::MAX) {
                Some(entry) => {
                    self.text[length..=length + INLINE].copy_from_slice(entry);
                    length += usize::from(entry[INLINE]);
                }
                None => {
                    let bytes = bytes_of(self.vocabulary, id);
                    self.text.resize(self.text.len().max(length + bytes.len() + room), 0);
                    self.text[length..length + bytes.len()].copy_from_slice(bytes);
                    length += bytes.len();
                }
            }
            *end = length;
        }
        length
    }
}
