//! Counts the characters that a tokenizer drops without even an unknown token: those that a BPE has no symbol for, and
//! those that a normalizer or a splitting rule removes. Each character is tried once, between two letters.

use rustc_hash::FxHashMap;

use base::{
    model::{Dtype, SpecialText},
    task::Task,
};
use manifest::LostText;

use crate::{Backend, Encoder, Ids, Tokenizer};

/// The first of these that the tokenizer knows goes on both sides of a character to try.
const LETTERS: [char; 5] = ['a', 'A', '0', 'а', '的'];

pub struct LossCounter<'a> {
    tokenizer: &'a Tokenizer,
    encoder: Encoder<'a>,
    letter: char,
    ascii: [bool; 128],
    others: FxHashMap<char, bool>,
}

impl<'a> LossCounter<'a> {
    /// `None` for a tokenizer that has a token for every byte, or else writes its unknown token.
    pub fn new(tokenizer: &'a Tokenizer) -> Option<Self> {
        let may_lose = match &tokenizer.model {
            Backend::Tuned(model) => model.drops_text(),
            other => matches!(other, Backend::General(_) | Backend::SentencePiece(_)),
        };
        may_lose.then(|| {
            let encoder = tokenizer.encoder(SpecialText::Plain, Dtype::Uint32, 0);
            let mut counter =
                Self { tokenizer, encoder, letter: LETTERS[0], ascii: [false; 128], others: FxHashMap::default() };
            let is_known = |letter: &char| counter.round_trip(&letter.to_string()).is_some_and(|it| !it.is_empty());
            counter.letter = LETTERS.into_iter().find(is_known).unwrap_or(LETTERS[0]);
            counter.ascii = std::array::from_fn(|byte| counter.loses(char::from(byte as u8)));
            counter
        })
    }

    /// `text` is UTF-8.
    pub fn count(&mut self, text: &[u8], lost: &mut LostText) {
        for character in simdutf8::basic::from_utf8(text).unwrap_or_default().chars() {
            let known = self.ascii.get(character as usize).or_else(|| self.others.get(&character)).copied();
            let is_lost = known.unwrap_or_else(|| {
                let is_lost = self.loses(character);
                self.others.insert(character, is_lost);
                is_lost
            });
            if is_lost {
                lost.count(character);
            }
        }
    }

    /// `None` if the text cannot be encoded or gets the unknown token, which a job reports by other means.
    fn round_trip(&mut self, text: &str) -> Option<Vec<u8>> {
        let (mut ids, Tokenizer { vocabulary, special_ids, .. }) = (Ids::new(Dtype::Uint32), self.tokenizer);
        self.encoder.encode(text, &mut ids, &Task::default()).ok()?;
        let tokens = ids.iter().map(|id| vocabulary.bytes_of(id).filter(|_| Some(id) != special_ids.unknown));
        tokens.collect::<Option<Vec<_>>>().map(|tokens| tokens.concat())
    }

    fn loses(&mut self, character: char) -> bool {
        let letter = self.letter;
        let mut between = |middle: &str| self.round_trip(&format!("{letter}{middle}{letter}"));
        let Some(decoded) = between(character.encode_utf8(&mut [0; 4])) else { return false };
        // One kind of space may stand for another, but not for a line break or an indent.
        let may_become_space = character.is_whitespace() && !matches!(character, '\n' | '\t');
        str::from_utf8(&decoded).is_err()
            || between("").as_ref() == Some(&decoded)
            || (!may_become_space && character != '▁' && between(" ") == Some(decoded))
    }
}
