//! SentencePiece's normalization: the model's own replacement rules, then its treatment of spaces.

use super::file::ModelProto;
use crate::trie::Trie;

pub struct Normalizer {
    /// The rules' keys, in the double array of the darts-clone library.
    units: Vec<u32>,
    /// The rules' replacements, each ended by a zero byte.
    replacements: String,
    dummy_space: bool,
    space_is_suffix: bool,
    squeeze_spaces: bool,
    pub space: char,
}

impl Normalizer {
    pub fn new(file: &ModelProto) -> Option<Self> {
        let (units, replacements) = match file.normalizer.rules.split_first_chunk() {
            Some((size, rest)) => rest.split_at_checked(u32::from_le_bytes(*size) as usize)?,
            None => Default::default(),
        };
        Some(Self {
            units: units.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect(),
            replacements: str::from_utf8(replacements).ok()?.into(),
            dummy_space: file.normalizer.dummy_space(),
            space_is_suffix: file.trainer.space_is_suffix,
            squeeze_spaces: file.normalizer.squeeze_spaces(),
            space: if file.normalizer.escape_spaces() { '▁' } else { ' ' },
        })
    }

    /// The length of the longest key that `text` starts with, and its replacement.
    fn rule(&self, text: &str) -> Option<(usize, &str)> {
        let offset = |unit: u32| ((unit >> 10) << ((unit & 0x200) >> 6)) as usize;
        let (mut node, mut found) = (offset(*self.units.first()?), None);
        for (byte, length) in text.bytes().zip(1..) {
            node ^= usize::from(byte);
            let Some(&unit) = self.units.get(node).filter(|&unit| unit & 0x8000_00FF == u32::from(byte)) else { break };
            node ^= offset(unit);
            if unit & 0x100 != 0 && text.is_char_boundary(length) {
                found = Some((length, self.units.get(node)? & 0x7FFF_FFFF));
            }
        }
        let (length, start) = found?;
        Some((length, self.replacements.get(start as usize..)?.split('\0').next()?))
    }

    /// Leaves the `verbatim` symbols alone. `origins` gets, for each byte of the result, where in `text` it is from.
    pub fn apply(&self, text: &str, continues: bool, verbatim: &Trie, mut origins: Option<&mut Vec<u32>>) -> String {
        let mut output = String::with_capacity(text.len() * 3 / 2);
        let mut append = |output: &mut String, part: &str, origin: usize| {
            part.chars().for_each(|character| output.push(if character == ' ' { self.space } else { character }));
            if let Some(origins) = &mut origins {
                origins.resize(output.len(), origin as u32);
            }
        };
        let (mut at, mut begun, mut after_space) = (0, continues, self.squeeze_spaces && !continues);
        while let Some(character) = text[at..].chars().next() {
            let rest = &text[at..];
            let kept = |length: usize| (length, &rest[..length]);
            let symbol = verbatim.longest(rest.as_bytes()).map(|(length, _)| kept(length));
            let (length, part) = symbol.or_else(|| self.rule(rest)).unwrap_or_else(|| kept(character.len_utf8()));
            if !(begun || self.squeeze_spaces && part == " ") {
                begun = true;
                append(&mut output, if self.dummy_space && !self.space_is_suffix { " " } else { "" }, at);
            }
            let part = if after_space { part.trim_start_matches(' ') } else { part };
            if !part.is_empty() {
                append(&mut output, part, at);
                after_space = self.squeeze_spaces && part.ends_with(' ');
            }
            at += length;
        }
        if self.squeeze_spaces {
            output.truncate(output.trim_end_matches(self.space).len());
        }
        append(&mut output, if begun && self.dummy_space && self.space_is_suffix { " " } else { "" }, at);
        output
    }
}
