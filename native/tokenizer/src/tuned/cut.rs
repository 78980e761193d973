//! Where a document can be cut without changing its ids, judged from the two characters at the cut.

use rustc_hash::FxHashSet;

use super::{added::AddedToken, nfc};

pub struct SafeCuts {
    /// Adjacent bytes of added tokens: a cut between them might fall inside one.
    inner_pairs: FxHashSet<[u8; 2]>,
    /// What follows an added token may lose its spaces or gain one.
    last_bytes: FxHashSet<u8>,
}

impl SafeCuts {
    pub fn new(added: &[AddedToken]) -> Self {
        let contents = || added.iter().map(|token| token.content.as_bytes());
        Self {
            inner_pairs: contents().flat_map(|bytes| bytes.windows(2).map(|pair| [pair[0], pair[1]])).collect(),
            last_bytes: contents().filter_map(|bytes| bytes.last().copied()).collect(),
        }
    }

    pub fn allow(&self, text: &[u8], at: usize) -> bool {
        let (head, tail) = text.split_at(at);
        let before = head[at.saturating_sub(4)..].utf8_chunks().last().filter(|run| run.invalid().is_empty());
        let before = before.and_then(|run| run.valid().chars().next_back());
        let after = tail[..tail.len().min(4)].utf8_chunks().next().and_then(|run| run.valid().chars().next());
        before.zip(after).is_some_and(|(before, after)| ends_pre_token(before, after))
            && !self.last_bytes.contains(&text[at - 1])
            && !self.inner_pairs.contains(&[text[at - 1], text[at]])
    }
}

/// True only where every splitting rule ends a pre-token, and NFC leaves both characters as they are.
fn ends_pre_token(before: char, after: char) -> bool {
    if after == ' ' {
        return !before.is_whitespace() && nfc::is_stable(before);
    }
    let is_word =
        matches!(before, '0'..='9' | 'A'..='Z' | 'a'..='z' | 'А'..='я' | 'ぁ'..='ゖ' | '一'..='龥' | '가'..='힣');
    // An apostrophe may start a contraction, and NFC composes `<`, `=` and `>` with a combining slash after them.
    let is_punctuation = after.is_ascii_punctuation() && !matches!(after, '\'' | '<' | '=' | '>');
    is_word && (is_punctuation || matches!(after, '\t' | '\n' | '\r' | '、' | '。' | '，'))
}
