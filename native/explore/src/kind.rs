//! What sort of text a token is.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use unicode_script::{Script, UnicodeScript};

use tokenizer::Vocabulary;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum TokenKind {
    Latin,
    Cyrillic,
    Cjk,
    OtherScript,
    Digits,
    Whitespace,
    Punctuation,
    PartialBytes,
    Special,
    Unknown,
}

impl TokenKind {
    /// A token with letters goes by the script of its first one. Symbols and emoji count as punctuation.
    pub fn of(vocabulary: &Vocabulary, id: u32) -> Self {
        let text = match vocabulary.bytes_of(id).map(str::from_utf8) {
            None => return Self::Unknown,
            Some(_) if vocabulary.is_special(id) => return Self::Special,
            Some(Err(_)) => return Self::PartialBytes,
            Some(Ok(text)) => text,
        };
        match text.chars().find(|character| character.is_alphabetic()).map(|letter| letter.script()) {
            Some(Script::Latin) => Self::Latin,
            Some(Script::Cyrillic) => Self::Cyrillic,
            Some(Script::Han | Script::Hiragana | Script::Katakana | Script::Hangul | Script::Bopomofo) => Self::Cjk,
            Some(_) => Self::OtherScript,
            None if text.chars().any(char::is_numeric) => Self::Digits,
            None if text.trim().is_empty() => Self::Whitespace,
            None => Self::Punctuation,
        }
    }
}
