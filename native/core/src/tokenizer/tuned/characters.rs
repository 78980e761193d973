//! The alphabet of SentencePiece-style BPE: characters, with `▁` for a space and a token for each byte of any other.
//! It has no splitting rule, but text falls apart by itself wherever no token joins two characters.

use bitcannon::Span;
use rustc_hash::FxHashMap;

pub const SPACE: char = '▁';

pub struct Characters {
    ids: FxHashMap<char, u32>,
    byte_ids: [u32; 256],
    /// By two adjacent bytes, whether a token may lie across them.
    joins: Box<[[bool; 256]; 256]>,
}

impl Characters {
    /// `tokens` are all that text can become, apart from bytes. `None` if some text would be unknown.
    pub fn new<'a>(tokens: impl Iterator<Item = (&'a str, u32)>, byte_ids: [Option<u32>; 256]) -> Option<Self> {
        let inside_a_character = std::array::from_fn(|byte| byte & 0xC0 == 0x80);
        let (mut ids, mut joins) = (FxHashMap::default(), Box::new([inside_a_character; 256]));
        for (token, id) in tokens {
            let mut characters = token.char_indices();
            let Some((_, mut before)) = characters.next() else { continue };
            ids.extend((before.len_utf8() == token.len()).then_some((before, id)));
            for (at, after) in characters {
                // Text may hold the sign for a space as well as a space.
                let spellings = |byte: u8, character| [byte, if character == SPACE { b' ' } else { byte }];
                for last in spellings(token.as_bytes()[at - 1], before) {
                    for first in spellings(token.as_bytes()[at], after) {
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

    pub fn spell(&self, text: &str, symbols: &mut Vec<u32>) {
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

    /// Fills the first of `spans`, which are as many as the text has bytes, and says how many.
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
