//! Unescapes a record's text, which is nearly all of a corpus. Code has an escape every dozen bytes, and a general parser
//! starts a new search and a new copy after each. This finds those of 64 bytes at once, and copies a fixed length.

const BLOCK: usize = u64::BITS as usize;
/// A copy of one block may start anywhere in the block.
const WINDOW: usize = 2 * BLOCK;

/// By the letter after a backslash, the byte that they stand for, or 0.
static ESCAPED: [u8; 256] = {
    let (letters, bytes, mut table, mut index) = (*br#""\/bfnrt"#, *b"\"\\/\x08\x0C\n\r\t", [0; 256], 0);
    while index < letters.len() {
        table[letters[index] as usize] = bytes[index];
        index += 1;
    }
    table
};

/// A reused buffer for one string's bytes, which are not checked to be UTF-8.
#[derive(Default)]
pub struct Unescaped {
    buffer: Vec<u8>,
    length: usize,
}

impl Unescaped {
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    pub fn clear(&mut self) {
        self.length = 0;
    }

    /// Reads the string whose opening quote is just before `json`. Gives what follows it, or `None` if it is not valid.
    pub fn read<'j>(&mut self, json: &'j [u8]) -> Option<&'j [u8]> {
        self.buffer.resize(self.buffer.len().max(json.len() + WINDOW), 0);
        let (output, mut filled, mut rest) = (&mut self.buffer[..], 0, json);
        loop {
            let padded;
            let window = match rest.first_chunk::<WINDOW>() {
                Some(window) => window,
                None => {
                    padded = with_zeros(rest);
                    &padded
                }
            };
            let (mut stops, mut copied) = (stops_in(window), 0);
            while stops != 0 {
                let stop = stops.trailing_zeros() as usize;
                output[filled..filled + BLOCK].copy_from_slice(&window[copied % BLOCK..][..BLOCK]);
                filled += stop - copied;
                match (window[stop], ESCAPED[usize::from(window[stop + 1])]) {
                    (b'\\', byte @ 1..) => {
                        output[filled] = byte;
                        (filled, copied) = (filled + 1, stop + 2);
                    }
                    (b'"', _) => {
                        self.length = filled;
                        return Some(&rest[stop + 1..]);
                    }
                    _ => {
                        let (character, length) = unicode_escape(&window[stop..])?;
                        (filled, copied) = (filled + character.encode_utf8(&mut output[filled..]).len(), stop + length);
                    }
                }
                stops &= u64::MAX.unbounded_shl(copied as u32);
            }
            output[filled..filled + BLOCK].copy_from_slice(&window[copied % BLOCK..][..BLOCK]);
            filled += BLOCK.saturating_sub(copied);
            rest = &rest[copied.max(BLOCK)..];
        }
    }
}

/// Zero is a control character, so a string that runs into the padding is not valid.
fn with_zeros(tail: &[u8]) -> [u8; WINDOW] {
    let mut window = [0; WINDOW];
    window[..tail.len()].copy_from_slice(tail);
    window
}

/// A bit for each quote, backslash and control character in the first block.
#[inline(always)]
fn stops_in(window: &[u8; WINDOW]) -> u64 {
    let flags: [u8; BLOCK] =
        std::array::from_fn(|at| u8::from((window[at] == b'"') | (window[at] == b'\\') | (window[at] < b' ')));
    // The product's top byte gathers the low bits of the eight.
    let gathered = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rfold(0, |bits, eight| bits << 8 | gathered(eight))
}

/// The code unit of an escape such as `\u00e9` at the start of `json`.
pub fn code_unit(json: &[u8]) -> Option<u32> {
    let digits = json.get(..6)?.strip_prefix(b"\\u")?;
    digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)?))
}

/// The character, and the length of its one or two escapes.
fn unicode_escape(json: &[u8]) -> Option<(char, usize)> {
    let first = code_unit(json)?;
    char::from_u32(first).map(|character| (character, 6)).or_else(|| {
        let pair = [first, code_unit(&json[6..])?].map(|unit| unit as u16);
        Some((char::decode_utf16(pair).next()?.ok()?, 12))
    })
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn it_agrees_with_jiter_on_what_is_valid_and_on_its_text(
            good in r#"([a-z ]{1,70}|[żx中😀\x7F]|\\["\\/bfnrt]|\\u0[0-9a-fA-F]{3}|\\ud83d\\uDE00){0,14}"#,
            end in r#"("|"|"|\\|\\u|\\u\+123|\\ud83d|\\ude00|\\x|\t|\x00|a{0,70}){0,3}"#,
        ) {
            let (json, mut ours) = (format!("\"{good}{end}"), Unescaped::default());
            let mut parser = jiter::Jiter::new(json.as_bytes());
            let expected = parser.next_str().ok().map(String::from);
            let expected = expected.as_ref().map(|text| (text.as_bytes(), &json.as_bytes()[parser.current_index()..]));
            prop_assert_eq!(ours.read(&json.as_bytes()[1..]).map(|rest| (ours.bytes(), rest)), expected);
        }
    }
}
