//! Finds text that was decoded in the wrong encoding. If it was UTF-8, encoding it in that code page gives UTF-8 again,
//! which real text does only by chance, and only for a character or two.

use std::sync::OnceLock;

use encoding_rs::Encoding;
use rustc_hash::FxHashMap;

/// The upper halves of the two DOS code pages, which the `encoding_rs` crate lacks.
const CP437: &str = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐\
    └┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u{a0}";
const CP850: &str = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜø£Ø×ƒáíóúñÑªº¿®¬½¼¡«»░▒▓│┤ÁÂÀ©╣║╗╝¢¥┐\
    └┴┬├─┼ãÃ╚╔╩╦╠═╬¤ðÐÊËÈıÍÎÏ┘┌█▄¦Ì▀ÓßÔÒõÕµþÞÚÛÙýÝ¯´\u{ad}±‗¾¶§÷¸°¨·¹³²■\u{a0}";

/// Only this many of a text's characters outside ASCII are tried.
const MAX_CHARACTERS: usize = 48;

struct CodePage {
    name: &'static str,
    /// The fewest characters that must come out. More are needed where real text is closer to UTF-8.
    min_recovered: usize,
    bytes: OnceLock<FxHashMap<char, (u8, Option<u8>)>>,
}

const fn page(name: &'static str, min_recovered: usize) -> CodePage {
    CodePage { name, min_recovered, bytes: OnceLock::new() }
}

static CODE_PAGES: [CodePage; 18] = [
    page("windows-1252", 2),
    page("windows-1251", 3),
    page("windows-1250", 3),
    page("macintosh", 3),
    page("cp437", 3),
    page("cp850", 3),
    page("iso-8859-2", 3),
    page("iso-8859-15", 3),
    page("windows-1253", 4),
    page("windows-1254", 4),
    page("windows-1256", 4),
    page("windows-1257", 4),
    page("koi8-r", 4),
    page("ibm866", 4),
    page("gbk", 4),
    page("shift_jis", 4),
    page("euc-kr", 4),
    page("big5", 4),
];
/// The code pages from here on have two-byte characters. Their tables are built only for text that could be in them.
const FIRST_EAST_ASIAN: usize = 14;

impl CodePage {
    /// The crate's own encoders for the East Asian code pages search linearly, so the table is made by decoding.
    fn table(&self) -> FxHashMap<char, (u8, Option<u8>)> {
        let Some(encoding) = Encoding::for_label(self.name.as_bytes()) else {
            let upper_half = if self.name == "cp437" { CP437 } else { CP850 };
            return upper_half.chars().zip((0x80..=0xFF).map(|byte| (byte, None))).collect();
        };
        let seconds = (0x40..=0xFE).filter(|_| !encoding.is_single_byte()).map(Some).chain([None]);
        let codes = seconds.flat_map(|second| (0x80..=0xFF).map(move |first| (first, second)));
        let decode = |(first, second): (u8, Option<u8>)| {
            let bytes = [first, second.unwrap_or(0)];
            let text = encoding
                .decode_without_bom_handling_and_without_replacement(&bytes[..1 + usize::from(second.is_some())])?;
            let mut characters = text.chars();
            characters.next().filter(|_| characters.next().is_none()).map(|character| (character, (first, second)))
        };
        // Latin-1 differs from Windows-1252 only in having control characters for these bytes.
        let controls =
            (0x80..0xA0).filter(|_| encoding == encoding_rs::WINDOWS_1252).map(|byte| (byte as char, (byte, None)));
        codes.filter_map(decode).chain(controls).collect()
    }

    /// `characters` are the text's runs outside ASCII, with a space after each.
    fn explains(&self, characters: &[char]) -> bool {
        let (table, mut bytes, mut foreign) = (self.bytes.get_or_init(|| self.table()), Vec::new(), 0);
        for character in characters {
            match table.get(character) {
                Some(&(first, second)) => bytes.extend([first].into_iter().chain(second)),
                // A decoder puts U+FFFD where its code page has no character.
                None => {
                    foreign += usize::from(!matches!(*character, ' ' | char::REPLACEMENT_CHARACTER));
                    bytes.push(b' ');
                }
            }
            if foreign * 4 > characters.len() {
                return false;
            }
        }
        let recovered = bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars()).filter(|&it| is_usual(it));
        let (count, length) = recovered.fold((0, 0), |(count, length), it| (count + 1, length + it.len_utf8()));
        let outside_ascii = bytes.iter().filter(|byte| !byte.is_ascii()).count() + 2 * foreign;
        count >= self.min_recovered && length * 4 >= outside_ascii * 3
    }
}

/// Whether a character outside ASCII is one that running text has.
fn is_usual(character: char) -> bool {
    matches!(u32::from(character),
        0xA0..=0x17F | 0x1A0..=0x1B0 | 0x218..=0x21B | 0x386..=0x3CE | 0x400..=0x45F | 0x490..=0x491 | 0x5D0..=0x5EA | 0x60C..=0x6D2
        | 0x900..=0xE5B | 0x1EA0..=0x1EF9 | 0x2000..=0x27BF | 0x3000..=0x30FF | 0x4E00..=0x9FFF | 0xAC00..=0xD7A3
        | 0xFE0F | 0xFEFF..=0xFFEF | 0x1F300..=0x1FAFF)
}

/// The code page that `text` was wrongly decoded as, if any.
pub fn code_page_of(text: &str) -> Option<&'static str> {
    let runs = text.split(|character: char| character.is_ascii()).filter(|run| !run.is_empty());
    let characters: Vec<_> = runs.flat_map(|run| run.chars().chain([' '])).take(MAX_CHARACTERS).collect();
    let is_east_asian = characters.iter().any(|&character| ('\u{3000}'..'\u{FFF0}').contains(&character));
    let pages = &CODE_PAGES[..if is_east_asian { CODE_PAGES.len() } else { FIRST_EAST_ASIAN }];
    pages.iter().find(|page| characters.len() > 2 && page.explains(&characters)).map(|page| page.name)
}

/// The offsets of words that no language writes in Latin-1, and that other code pages give when read as it: all accented
/// letters, from Cyrillic or Greek, or with a symbol among their letters, from Polish.
pub fn misread_as_latin1(text: &str) -> impl Iterator<Item = usize> {
    const MIN_ACCENTED: usize = 5;
    let is_misread = |word: &&str| {
        let characters: Vec<_> = word.chars().collect();
        let is_accented = |run: &[char]| run.iter().all(|it| ('\u{C0}'..='\u{FF}').contains(it)) && run[0] != run[1];
        let has_symbol =
            |run: &[char]| run[0].is_ascii_lowercase() && "³¹¿±¶¼¾".contains(run[1]) && run[2].is_ascii_lowercase();
        characters.windows(MIN_ACCENTED).any(is_accented) || characters.windows(3).any(has_symbol)
    };
    // Every character of Latin-1's upper half starts with one of these bytes.
    let has_upper_half = memchr::memchr2(0xC2, 0xC3, text.as_bytes()).is_some();
    let words = text.split_ascii_whitespace().take_while(move |_| has_upper_half).filter(|word| !word.is_ascii());
    words.filter(is_misread).map(|word| word.as_ptr().addr() - text.as_ptr().addr())
}
