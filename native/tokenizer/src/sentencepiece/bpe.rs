//! SentencePiece's BPE: of all adjacent pairs that form a piece, the one with the highest score merges first.

use rustc_hash::{FxHashMap, FxHashSet};

use base::{failure::Result, task::Task};

use super::file::{ModelPiece, ModelPieceKind};
use crate::{
    MAX_IDS,
    merge::{Merge, Merger, Pairs},
    trie::Trie,
};

const MAX_CACHED_WORD_BYTES: usize = 64;
const MAX_CACHED_WORDS: usize = 1 << 17;

/// A symbol is a piece's id, or [`MAX_IDS`] plus the code point for a character that is not a piece.
pub struct PieceBpe {
    characters: FxHashMap<char, u32>,
    /// Pieces of one score share a rank.
    pub pairs: Pairs,
    /// Whether the space and every character used in a merge are pieces themselves.
    pub has_every_character: bool,
    /// The characters that come before a space inside some piece. After any other character, a space starts a word.
    pub before_space: FxHashSet<char>,
    lengths: Vec<usize>,
    space: char,
}

fn only_character(text: &str) -> Option<char> {
    text.chars().next().filter(|character| character.len_utf8() == text.len())
}

impl PieceBpe {
    pub fn new(pieces: &[ModelPiece], space: char) -> Self {
        let mut normal: Vec<_> =
            pieces.iter().zip(0..).filter(|(piece, _)| piece.kind() == ModelPieceKind::Normal).collect();
        normal.sort_by(|a, b| b.0.score.total_cmp(&a.0.score));
        let ids: FxHashMap<_, u32> = normal.iter().map(|&(piece, id)| (&piece.text[..], id)).collect();
        let symbol = |text| ids.get(text).copied().or_else(|| Some(MAX_IDS + u32::from(only_character(text)?)));
        let (mut pairs, mut before_space) = (Vec::new(), FxHashSet::default());
        for (equals, rank) in normal.chunk_by(|a, b| a.0.score == b.0.score).zip(0..) {
            for &(piece, id) in equals {
                for (at, character) in piece.text.char_indices().skip(1) {
                    let (left, right) = piece.text.split_at(at);
                    pairs
                        .extend(symbol(left).zip(symbol(right)).map(|(left, right)| (left, right, Merge { rank, id })));
                    before_space.extend(left.chars().next_back().filter(|_| character == space));
                }
            }
        }
        let characters: FxHashMap<_, _> =
            ids.iter().filter_map(|(text, &id)| Some((only_character(text)?, id))).collect();
        let has_every_character =
            characters.contains_key(&space) && pairs.iter().all(|&(left, right, _)| left.max(right) < MAX_IDS);
        let lengths = pieces.iter().map(|piece| piece.text.len()).collect();
        Self { characters, pairs: Pairs::of(&pairs), has_every_character, before_space, lengths, space }
    }
}

/// One thread's scratch space and its bounded cache of words.
pub struct WordEncoder<'a> {
    bpe: &'a PieceBpe,
    merger: Merger<'a>,
    cache: FxHashMap<Box<str>, Box<[u32]>>,
}

impl<'a> WordEncoder<'a> {
    pub fn new(bpe: &'a PieceBpe) -> Self {
        Self { bpe, merger: Merger::new(&bpe.pairs), cache: FxHashMap::default() }
    }

    /// Gives each piece's id and length to `emit`. The `verbatim` symbols merge with nothing.
    pub fn encode(
        &mut self,
        text: &str,
        verbatim: &Trie,
        unknown: u32,
        task: &Task,
        mut emit: impl FnMut(u32, usize),
    ) -> Result<()> {
        let (bpe, mut start, mut previous) = (self.bpe, 0, ' ');
        let mut emit_symbol = |symbol: u32| match symbol.checked_sub(MAX_IDS).and_then(char::from_u32) {
            Some(character) => emit(unknown, character.len_utf8()),
            None => emit(symbol, bpe.lengths[symbol as usize]),
        };
        for (at, character) in text.char_indices() {
            if at < start {
                continue;
            }
            let symbol = verbatim.longest(&text.as_bytes()[at..]);
            if symbol.is_some() || (character == bpe.space && !bpe.before_space.contains(&previous)) {
                task.check_cancelled()?;
                self.word(&text[start..at], &mut emit_symbol);
                start = at + symbol.map_or(0, |(length, _)| length);
                symbol.into_iter().for_each(|(_, id)| emit_symbol(id));
            }
            previous = character;
        }
        self.word(&text[start..], emit_symbol);
        Ok(())
    }

    fn word(&mut self, word: &str, emit: impl FnMut(u32)) {
        if let Some(symbols) = self.cache.get(word) {
            return symbols.iter().copied().for_each(emit);
        }
        let symbol = |character| self.bpe.characters.get(&character).copied().unwrap_or(MAX_IDS + character as u32);
        self.merger.clear();
        let number = self.merger.add(|symbols| symbols.extend(word.chars().map(symbol)));
        self.merger.merge();
        let symbols = self.merger.ids_of(number);
        symbols.iter().copied().for_each(emit);
        if word.len() <= MAX_CACHED_WORD_BYTES {
            if self.cache.len() >= MAX_CACHED_WORDS {
                self.cache.clear();
            }
            self.cache.insert(word.into(), symbols.into());
        }
    }
}
