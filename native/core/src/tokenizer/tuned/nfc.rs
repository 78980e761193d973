//! NFC, with the same Unicode tables as `tokenizers`: another version would give other ids.

use std::borrow::Cow;

use unicode_normalization_alignments::{IsNormalized, UnicodeNormalization, is_nfc_quick};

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
