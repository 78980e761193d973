//! Decodes ids into pieces for display. Nothing is dropped: every id and every byte ends up in some piece.

use std::ops::Range;

use serde::Serialize;
use ts_rs::TS;

use crate::Vocabulary;

/// A character has at most four bytes, so this many tokens of context on each side are enough to decode a window's
/// edges.
pub const CONTEXT: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum PieceKind {
    Text,
    Separator,
    Special,
    Invalid,
    Unknown,
}

/// Something to draw for `count` tokens from position `at`. A character that is split over tokens is drawn with the
/// token that holds its first byte, so `count` can exceed 1, and `text` can be empty at the start of a window.
/// Several pieces share one `at` when a token holds both text and invalid bytes. `text` is hex such as `E2 80` for
/// `invalid`, and the id for `unknown`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Piece {
    pub at: u64,
    pub count: u32,
    pub kind: PieceKind,
    pub text: String,
}

/// The texts of adjoining windows join up exactly. Without a tokenizer, `pieces` is empty.
#[derive(Debug, Clone, Serialize, TS)]
pub struct TokenWindow {
    pub at: u64,
    /// Negative where a file of signed integers holds a negative value.
    pub ids: Vec<i64>,
    pub pieces: Vec<Piece>,
    /// Where the format's index starts a document that no separator marks. Absent if there is no index.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub starts: Option<Vec<u64>>,
    /// The runs of tokens that a mask leaves out of the loss, each as a position and an exclusive end. Absent if the
    /// data has no mask.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub untrained: Option<Vec<(u64, u64)>>,
}

impl TokenWindow {
    /// Decodes `ids[shown]`, whose first token has position `at`. The other ids are context.
    pub fn decode(vocabulary: &Vocabulary, separator: Option<u32>, ids: &[u32], shown: Range<usize>, at: u64) -> Self {
        let mut bytes = Vec::new();
        let mut bounds = vec![0];
        for &id in ids {
            // An unknown id takes the place of one character, so that its neighbours do not join across it.
            bytes.extend(vocabulary.bytes_of(id).unwrap_or(b"?"));
            bounds.push(bytes.len());
        }
        let mut characters = characters(&bytes).skip_while(|(start, _)| *start < bounds[shown.start]).peekable();

        let mut pieces: Vec<Piece> = Vec::with_capacity(shown.len());
        for (index, at) in shown.clone().zip(at..) {
            let (id, first_piece) = (ids[index], pieces.len());
            let text_kind = match id {
                _ if !vocabulary.has(id) => PieceKind::Unknown,
                _ if Some(id) == separator => PieceKind::Separator,
                _ if vocabulary.is_special(id) => PieceKind::Special,
                _ => PieceKind::Text,
            };
            while let Some((_, character)) = characters.next_if(|(start, _)| *start < bounds[index + 1]) {
                let kind = if character.is_ok() { text_kind } else { PieceKind::Invalid };
                if pieces[first_piece..].last().is_none_or(|piece| piece.kind != kind) {
                    pieces.push(Piece { at, count: 1, kind, text: String::new() });
                }
                let text = &mut pieces.last_mut().expect("pushed above").text;
                match character {
                    Ok(_) if kind == PieceKind::Unknown => *text = id.to_string(),
                    Ok(character) => text.push(character),
                    Err(byte) => *text += &format!("{}{byte:02X}", if text.is_empty() { "" } else { " " }),
                }
            }
            if pieces.len() == first_piece {
                match pieces.last_mut() {
                    Some(piece) => piece.count += 1,
                    None => pieces.push(Piece { at, count: 1, kind: PieceKind::Text, text: String::new() }),
                }
            }
        }
        Self { at, ids: ids[shown].iter().map(|&id| id.into()).collect(), pieces, starts: None, untrained: None }
    }
}

/// Each character or stray byte, with its offset.
fn characters(bytes: &[u8]) -> impl Iterator<Item = (usize, Result<char, u8>)> {
    let all =
        bytes.utf8_chunks().flat_map(|run| run.valid().chars().map(Ok).chain(run.invalid().iter().copied().map(Err)));
    all.scan(0, |offset, character| {
        let start = *offset;
        *offset += character.map_or(1, char::len_utf8);
        Some((start, character))
    })
}
