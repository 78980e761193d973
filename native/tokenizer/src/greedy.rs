//! Longest match: at each position, the longest token that the bytes start with. It reads the text in place.

use base::{failure::Result, model::SpecialText, task::Task};

use crate::{
    Vocabulary,
    long_tokens::{LONG_BYTES, LongMatches, LongTokens},
    separator::USUAL_SEPARATORS,
    trie::Trie,
    vocabulary::MAX_IDS,
};

const MAX_TOKEN_BYTES: usize = 1024;
const UNKNOWN: &str = "<UNK>";
/// How many bytes are encoded between checks for cancellation.
const CANCEL_CHECK_BYTES: usize = 1 << 16;

pub struct GreedyModel {
    tokens: Trie,
    long: LongTokens,
    /// By id, whether the token is a special one that plain text must not match.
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

pub fn load(mut tokens: Vec<(String, u32)>) -> std::result::Result<(GreedyModel, Vocabulary), String> {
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
        if token.len() > MAX_TOKEN_BYTES {
            return Err(format!("token {id} is over {MAX_TOKEN_BYTES} bytes long"));
        }
        if vocabulary.has(*id) {
            return Err(format!("two tokens have the id {id}"));
        }
        let special = *id == unknown || is_marker(token);
        vocabulary.insert_added(*id, token, special).ok_or(format!("it has ids of {MAX_IDS} or more"))?;
    }
    let reserved = (0..vocabulary.size()).map(|id| id != unknown && vocabulary.is_special(id)).collect();
    let entries = tokens.iter().map(|(token, id)| (token.as_bytes(), *id));
    Ok((
        GreedyModel { tokens: Trie::new(entries.clone()), long: LongTokens::new(entries)?, reserved, unknown },
        vocabulary,
    ))
}

impl GreedyModel {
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
        let (mut at, mut long) = (0, LongMatches::default());
        while at < until {
            task.check_cancelled()?;
            let pause = until.min(at + CANCEL_CHECK_BYTES);
            while at < pause {
                let rest = &text[at..];
                let near = &rest[..rest.len().min(LONG_BYTES)];
                let (depth, mut found) = self.tokens.walk(near);
                if found.is_some_and(|longest| !is_allowed(&longest)) {
                    found = self.tokens.prefixes(near).filter(is_allowed).last();
                }
                if depth == LONG_BYTES {
                    found = long.at(&self.long, text, at, is_allowed).or(found);
                }
                let (length, id) = found.unwrap_or_else(|| (character_length(rest), self.unknown));
                emit(id, at);
                at += length;
            }
        }
        Ok(at)
    }

    /// Whether no token or character spans `at`, so that every tokenization has a boundary there.
    pub fn allows_cut(&self, text: &[u8], at: usize) -> bool {
        let max_length = self.tokens.max_key_bytes;
        let crosses = |start: usize| self.tokens.prefixes(&text[start..]).any(|(length, _)| start + length > at);
        at + max_length <= text.len()
            && text[at] & 0xC0 != 0x80
            && !(at.saturating_sub(max_length)..at).rev().any(crosses)
    }
}

/// The length of the first character, or 1 if the text is not valid UTF-8 there.
#[cold]
fn character_length(text: &[u8]) -> usize {
    let first = text[..text.len().min(4)].utf8_chunks().next().and_then(|run| run.valid().chars().next());
    first.map_or(1, char::len_utf8)
}
