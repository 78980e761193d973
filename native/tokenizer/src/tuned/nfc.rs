//! NFC, with the same Unicode tables as `tokenizers`: another version would give other ids.

use std::{borrow::Cow, iter::once, ops::Range};

use unicode_normalization_alignments::{
    IsNormalized, UnicodeNormalization, char::canonical_combining_class, is_nfc_quick,
};

/// An ASCII character never combines with what precedes it, so only the runs between them need looking at.
pub fn normalized(text: &str) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let (mut output, mut copied, mut end) = (String::new(), 0, 0);
    loop {
        let first = end + encoding_rs::Encoding::ascii_valid_up_to(&bytes[end..]);
        if first == bytes.len() {
            break;
        }
        end = bytes[first..].iter().position(u8::is_ascii).map_or(bytes.len(), |length| first + length);
        // The letter before the run may take its accents.
        let start = first.saturating_sub(1);
        if is_nfc_quick(text[start..end].chars()) != IsNormalized::Yes {
            output.push_str(&text[copied..start]);
            output.extend(text[start..end].nfc().map(|(character, _)| character));
            copied = end;
        }
    }
    if copied == 0 { text.into() } else { (output + &text[copied..]).into() }
}

/// Whether normalization leaves a character as it is, whatever comes before it.
pub fn is_stable(character: char) -> bool {
    canonical_combining_class(character) == 0 && is_nfc_quick(once(character)) == IsNormalized::Yes
}

/// Maps offsets in the normalized text back to offsets in the original. Offsets must be queried in order.
#[derive(Default)]
pub struct OffsetMap<'a> {
    text: &'a str,
    /// A stable character and the unstable ones after it. Such a cluster normalizes independently of the rest.
    cluster: Range<usize>,
    normal_cluster: Range<usize>,
    /// The bytes at the start of the cluster that stay as they are.
    unchanged: usize,
}

impl<'a> OffsetMap<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, ..Self::default() }
    }

    /// Inside a cluster that normalization changes, every offset after the first change maps to that change.
    pub fn of(&mut self, offset: usize) -> usize {
        while offset >= self.normal_cluster.end && self.cluster.end < self.text.len() {
            let rest = &self.text[self.cluster.end..];
            let next = rest.char_indices().skip(1).find(|&(_, character)| is_stable(character));
            let original = &rest[..next.map_or(rest.len(), |(at, _)| at)];
            let normal = normalized(original);
            self.unchanged =
                original.chars().zip(normal.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
            self.cluster = self.cluster.end..self.cluster.end + original.len();
            self.normal_cluster = self.normal_cluster.end..self.normal_cluster.end + normal.len();
        }
        self.cluster.start + self.unchanged.min(offset - self.normal_cluster.start)
    }
}
