//! The bytes of each id. They are kept here because a library's `decode` drops unknown ids, which we need to report.

use base::model::SpecialToken;

/// Ids stay below this. The largest vocabularies in use have about 260,000.
pub const MAX_IDS: u32 = 1 << 22;

#[derive(Default)]
pub struct Vocabulary {
    bytes: Vec<u8>,
    /// Each id's range in `bytes`. Ids need not be dense.
    ranges: Vec<Option<(u32, u32)>>,
    /// Sorted by id.
    specials: Vec<SpecialToken>,
}

impl Vocabulary {
    /// `None` when the id is past [`MAX_IDS`].
    pub(super) fn insert(&mut self, id: u32, bytes: impl IntoIterator<Item = u8>) -> Option<()> {
        if id >= MAX_IDS {
            return None;
        }
        if id >= self.size() {
            self.ranges.resize(id as usize + 1, None);
        }
        let start = self.bytes.len() as u32;
        self.bytes.extend(bytes);
        self.ranges[id as usize] = Some((start, self.bytes.len() as u32));
        Some(())
    }

    /// An ordinary token that the model has too keeps the model's bytes: Gemma lists `▁▁`, which two spaces merge to.
    pub(super) fn insert_added(&mut self, id: u32, text: &str, special: bool) -> Option<()> {
        if special {
            let place = self.specials.partition_point(|other| other.id < id);
            self.specials.insert(place, SpecialToken { id, text: text.into() });
        } else if self.has(id) {
            return Some(());
        }
        self.insert(id, text.bytes())
    }

    /// One more than the highest id, added tokens included.
    #[inline]
    pub fn size(&self) -> u32 {
        self.ranges.len() as u32
    }

    #[inline]
    pub fn bytes_of(&self, id: u32) -> Option<&[u8]> {
        let (start, end) = (*self.ranges.get(id as usize)?)?;
        Some(&self.bytes[start as usize..end as usize])
    }

    /// The bytes of these ids in a row, with `unknown` for an id that has none.
    pub fn concatenate(&self, ids: &[u32], unknown: &[u8]) -> Vec<u8> {
        /// Most tokens are shorter. A copy of a fixed length takes one instruction, and any other takes a call.
        const SHORT: usize = 16;
        let mut all = Vec::with_capacity(5 * ids.len() + SHORT);
        for &id in ids {
            let Some(&Some((start, end))) = self.ranges.get(id as usize) else {
                all.extend_from_slice(unknown);
                continue;
            };
            let (rest, length) = (&self.bytes[start as usize..], (end - start) as usize);
            match rest.first_chunk::<SHORT>().filter(|_| length <= SHORT) {
                Some(padded) => {
                    all.extend_from_slice(padded);
                    all.truncate(all.len() - SHORT + length);
                }
                None => all.extend_from_slice(&rest[..length]),
            }
        }
        all
    }

    #[inline]
    pub fn has(&self, id: u32) -> bool {
        self.bytes_of(id).is_some()
    }

    pub fn has_same_tokens(&self, other: &Self) -> bool {
        self.size() == other.size() && (0..self.size()).all(|id| self.bytes_of(id) == other.bytes_of(id))
    }

    pub fn specials(&self) -> &[SpecialToken] {
        &self.specials
    }

    #[inline]
    pub fn is_special(&self, id: u32) -> bool {
        self.specials.binary_search_by_key(&id, |special| special.id).is_ok()
    }

    pub fn id_of(&self, text: &str) -> Option<u32> {
        let special = self.specials.iter().find(|special| special.text == text).map(|special| special.id);
        special.or_else(|| (0..self.size()).rev().find(|&id| self.bytes_of(id) == Some(text.as_bytes())))
    }

    /// One token as text. Bytes that are only part of a character are written as `\xE2`.
    pub fn label(&self, id: u32) -> Option<String> {
        let mut label = String::new();
        for chunk in self.bytes_of(id)?.utf8_chunks() {
            label.push_str(chunk.valid());
            label.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02X}")));
        }
        Some(label)
    }
}

const fn stands_for_itself(byte: u8) -> bool {
    matches!(byte, b'!'..=b'~' | 0xA1..=0xAC | 0xAE..=0xFF)
}

/// Byte-level vocabularies write the 68 unprintable bytes as the characters from U+0100 up, in order.
const UNPRINTABLE_BYTES: [u8; 68] = {
    let (mut bytes, mut found, mut byte) = ([0; 68], 0, 0);
    while found < bytes.len() {
        if !stands_for_itself(byte) {
            bytes[found] = byte;
            found += 1;
        }
        byte += 1;
    }
    bytes
};

/// The byte that a character of a byte-level vocabulary stands for.
pub(super) fn byte_level(character: char) -> Option<u8> {
    match u8::try_from(character) {
        Ok(byte) => stands_for_itself(byte).then_some(byte),
        Err(_) => UNPRINTABLE_BYTES.get(character as usize - 0x100).copied(),
    }
}

/// The bytes of a byte-level token. One with characters outside that alphabet stands for its own text.
pub(super) fn byte_level_bytes(token: &str, bytes: &mut Vec<u8>) -> bool {
    bytes.clear();
    let mapped = token.chars().all(|character| byte_level(character).map(|byte| bytes.push(byte)).is_some());
    if !mapped {
        bytes.clear();
        bytes.extend(token.as_bytes());
    }
    mapped
}

/// The byte that a token such as `<0x0A>` stands for, in a vocabulary with byte fallback.
pub(super) fn fallback_byte(token: &str) -> Option<u8> {
    let hex = token.strip_prefix("<0x")?.strip_suffix('>')?;
    u8::from_str_radix(hex, 16).ok().filter(|byte| format!("{byte:02X}") == hex)
}
