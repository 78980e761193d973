//! Longest match: at each position, the longest token that the bytes start with. It reads the text in place.

use super::{SpecialText, Vocabulary, separator::USUAL_SEPARATORS, trie::Trie, vocabulary::MOST_IDS};
use crate::{failure::Result, task::Task};

/// Bounds the work at one position.
const LONGEST_TOKEN: usize = 1024;
const UNKNOWN: &str = "<UNK>";
/// Bytes between looks at whether the task is cancelled.
const STRIDE: usize = 1 << 16;

pub struct Model {
    tokens: Trie,
    /// By id, the tokens that plain text cannot spell.
    reserved: Vec<bool>,
    pub unknown: u32,
}

pub fn is_unknown_token(token: &str) -> bool {
    [UNKNOWN, "[UNK]", "<|unk|>"].iter().any(|name| name.eq_ignore_ascii_case(token))
}

fn is_marker(token: &str) -> bool {
    let is_bracketed = token.len() > 4 && token.starts_with("<|") && token.ends_with("|>");
    is_bracketed || USUAL_SEPARATORS.iter().chain(&["<pad>"]).any(|name| name.eq_ignore_ascii_case(token))
}

pub fn load(mut tokens: Vec<(String, u32)>) -> std::result::Result<(Model, Vocabulary), String> {
    if tokens.iter().filter(|(token, _)| !token.is_empty()).count() < 2 {
        return Err("it lists fewer than two tokens".into());
    }
    tokens.sort_by_key(|&(_, id)| id);
    let find = |test: fn(&str) -> bool| tokens.iter().find(|(token, _)| test(token)).map(|&(_, id)| id);
    let unknown = find(|token| token == UNKNOWN).or_else(|| find(is_unknown_token)).unwrap_or_else(|| {
        let id = tokens.last().map_or(0, |&(_, id)| id.saturating_add(1));
        tokens.push((UNKNOWN.into(), id));
        id
    });
    let mut vocabulary = Vocabulary::default();
    for (token, id) in &tokens {
        if token.len() > LONGEST_TOKEN {
            return Err(format!("token {id} is over {LONGEST_TOKEN} bytes long"));
        }
        if vocabulary.has(*id) {
            return Err(format!("two tokens have the id {id}"));
        }
        let special = *id == unknown || is_marker(token);
        vocabulary.insert_added(*id, token, special).ok_or(format!("it has ids of {MOST_IDS} or more"))?;
    }
    let reserved = (0..vocabulary.size()).map(|id| id != unknown && vocabulary.is_special(id)).collect();
    let tokens = Trie::new(tokens.iter().map(|(token, id)| (token.as_bytes(), *id)));
    Ok((Model { tokens, reserved, unknown }, vocabulary))
}

impl Model {
    /// Gives each token that starts before `until` to `emit`, with its offset, and returns where the next starts.
    #[inline]
    pub fn encode(
        &self,
        text: &[u8],
        until: usize,
        special_text: SpecialText,
        task: &Task,
        mut emit: impl FnMut(u32, usize),
    ) -> Result<usize> {
        let is_allowed = |&(_, id): &(usize, u32)| special_text == SpecialText::Parse || !self.reserved[id as usize];
        let mut at = 0;
        while at < until {
            task.proceed()?;
            let pause = until.min(at + STRIDE);
            while at < pause {
                let rest = &text[at..];
                let found = match self.tokens.longest(rest) {
                    Some(longest) if !is_allowed(&longest) => self.tokens.prefixes(rest).filter(is_allowed).last(),
                    longest => longest,
                };
                let (length, id) = found.unwrap_or_else(|| (character_length(rest), self.unknown));
                emit(id, at);
                at += length;
            }
        }
        Ok(at)
    }

    /// Whether no token and no character lies across `at`, so that every way through the text lands there.
    pub fn allows_cut(&self, text: &[u8], at: usize) -> bool {
        let reach = self.tokens.longest_key;
        let crosses = |start: usize| self.tokens.prefixes(&text[start..]).any(|(length, _)| start + length > at);
        at + reach <= text.len() && text[at] & 0xC0 != 0x80 && !(at.saturating_sub(reach)..at).rev().any(crosses)
    }
}

/// One byte where the text is not UTF-8.
#[cold]
fn character_length(text: &[u8]) -> usize {
    let first = text[..text.len().min(4)].utf8_chunks().next().and_then(|run| run.valid().chars().next());
    first.map_or(1, char::len_utf8)
}
