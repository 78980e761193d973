//! The alphabet of SentencePiece-style BPE: characters, with `▁` for a space and byte tokens for unknown characters. It
//! has no splitting rule, but text can be split wherever no token spans two adjacent characters.

use bitcannon::Span;
use rustc_hash::FxHashMap;

pub const SPACE: char = '▁';

pub struct Characters {
    ids: FxHashMap<char, u32>,
    byte_ids: [u32; 256],
    /// For each pair of adjacent bytes, whether a token may span them.
    joins: Box<[[bool; 256]; 256]>,
}

impl Characters {
    /// `tokens` is every token that text can encode to, except byte tokens. `None` if some text would be unknown.
    pub fn new<'a>(tokens: impl Iterator<Item = (&'a str, u32)>, byte_ids: [Option<u32>; 256]) -> Option<Self> {
        let inside_a_character = std::array::from_fn(|byte| byte & 0xC0 == 0x80);
        let (mut ids, mut joins) = (FxHashMap::default(), Box::new([inside_a_character; 256]));
        for (token, id) in tokens {
            let mut characters = token.char_indices();
            let Some((_, mut before)) = characters.next() else { continue };
            ids.extend((before.len_utf8() == token.len()).then_some((before, id)));
            for (at, after) in characters {
                // Text may contain a literal `▁` as well as a space.
                let variants = |byte: u8, character| [byte, if character == SPACE { b' ' } else { byte }];
                for last in variants(token.as_bytes()[at - 1], before) {
                    for first in variants(token.as_bytes()[at], after) {
                        joins[usize::from(last)][usize::from(first)] = true;
                    }
                }
                before = after;
            }
        }
        ids.insert(' ', *ids.get(&SPACE)?);
        let is_covered =
            |byte: u8| byte_ids[usize::from(byte)].is_some() || (byte < 128 && ids.contains_key(&byte.into()));
        (0..=u8::MAX).all(is_covered).then(|| Self { ids, byte_ids: byte_ids.map(Option::unwrap_or_default), joins })
    }

    pub fn append_symbols(&self, text: &str, symbols: &mut Vec<u32>) {
        for character in text.chars() {
            match self.ids.get(&character) {
                Some(&id) => symbols.push(id),
                None => symbols
                    .extend(character.encode_utf8(&mut [0; 4]).bytes().map(|byte| self.byte_ids[usize::from(byte)])),
            }
        }
    }

    #[inline]
    pub fn joins(&self, before: u8, after: u8) -> bool {
        self.joins[usize::from(before)][usize::from(after)]
    }

    pub fn first_length(&self, text: &str) -> usize {
        1 + text.as_bytes().windows(2).take_while(|pair| self.joins(pair[0], pair[1])).count()
    }

    /// Splits `text` into `spans`, which needs one slot per byte of text, and returns how many it filled.
    pub fn split(&self, text: &[u8], spans: &mut [Span]) -> usize {
        // Without a branch, since the ends of words cannot be predicted.
        let mut last = 0;
        for (pair, at) in text.windows(2).zip(1..) {
            spans[last].end = at;
            last += usize::from(!self.joins(pair[0], pair[1]));
        }
        spans[last].end = text.len() as u32;
        spans[..=last].iter_mut().fold(0, |start, span| {
            span.start = start;
            span.end
        });
        last + 1
    }
}
