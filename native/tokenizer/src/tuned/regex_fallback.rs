//! The few characters that `bitcannon` and `tokenizers` would split differently. Text that holds one is split by
//! the regex engine of `tokenizers` itself.

use std::sync::LazyLock;

/// U+017F (the long s, which a case-insensitive `'s` matches), three unassigned code points in DeepSeek's kana range,
/// and whatever Unicode 17 added or reclassified, since `bitcannon` has version 17 and Oniguruma has 16. A test of
/// every character keeps this list complete.
#[rustfmt::skip]
const RANGES: &[(u32, u32)] = &[
    (0x17F, 0x17F), (0x295, 0x295), (0x88F, 0x88F), (0xC5C, 0xC5C), (0xCDC, 0xCDC), (0x1ACF, 0x1ADD),
    (0x1AE0, 0x1AEB), (0x20C1, 0x20C1), (0x2B96, 0x2B96),
    (0x3040, 0x3040), (0x3097, 0x3098), (0xA7CE, 0xA7CF), (0xA7D2, 0xA7D2), (0xA7D4, 0xA7D4),
    (0xA7F1, 0xA7F1), (0xFBC3, 0xFBD2), (0xFD90, 0xFD91), (0xFDC8, 0xFDCE), (0x10940, 0x10959), (0x10EC5, 0x10EC7),
    (0x10ED0, 0x10ED8), (0x10EFA, 0x10EFB), (0x11B60, 0x11B67), (0x11DB0, 0x11DDB), (0x11DE0, 0x11DE9),
    (0x16EA0, 0x16EB8), (0x16EBB, 0x16ED3), (0x16FF2, 0x16FF6), (0x187F8, 0x187FF), (0x18D09, 0x18D1E),
    (0x18D80, 0x18DF2), (0x1CCFA, 0x1CCFC), (0x1CEBA, 0x1CED0), (0x1CEE0, 0x1CEF0), (0x1E6C0, 0x1E6DE),
    (0x1E6E0, 0x1E6F5), (0x1E6FE, 0x1E6FF), (0x1F6D8, 0x1F6D8), (0x1F777, 0x1F77A), (0x1F8D0, 0x1F8D8),
    (0x1FA54, 0x1FA57), (0x1FA8A, 0x1FA8A), (0x1FA8E, 0x1FA8E), (0x1FAC8, 0x1FAC8), (0x1FACD, 0x1FACD),
    (0x1FAEA, 0x1FAEA), (0x1FAEF, 0x1FAEF), (0x1FBFA, 0x1FBFA), (0x2B73A, 0x2B73F), (0x2CEA2, 0x2CEAD),
    (0x323B0, 0x33479),
];

/// By a character's first two bytes, whether it may be in the list.
static BY_FIRST_BYTES: LazyLock<[u64; 256]> = LazyLock::new(|| {
    let mut table = [0; 256];
    for character in RANGES.iter().flat_map(|&(first, last)| first..=last).filter_map(char::from_u32) {
        let mut bytes = [0; 4];
        character.encode_utf8(&mut bytes);
        table[usize::from(bytes[0])] |= 1 << (bytes[1] & 63);
    }
    table
});

pub fn is_needed_for(text: &str) -> bool {
    const BLOCK: usize = 64;
    let (bytes, table) = (text.as_bytes(), &*BY_FIRST_BYTES);
    let is_listed = |at: usize| {
        let code = text[at..].chars().next().map_or(0, u32::from);
        RANGES.get(RANGES.partition_point(|&(_, last)| last < code)).is_some_and(|&(first, _)| first <= code)
    };
    let may_be_listed = |at: usize| table[usize::from(bytes[at])] >> (bytes[at + 1] & 63) & 1 == 1;
    let mut blocks = bytes.chunks(BLOCK).zip((0..).step_by(BLOCK)).filter(|(block, _)| !block.is_ascii());
    blocks.any(|(_, start)| (start..(start + BLOCK).min(bytes.len() - 1)).any(|at| may_be_listed(at) && is_listed(at)))
}
