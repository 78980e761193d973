//! Recognises files that users give by mistake in place of a shard or a corpus.

use base::text::{Command, Text, text};

use crate::llmc;

pub struct Foreign {
    pub what: &'static str,
    pub hint: Text,
}

pub const GZIP: &[u8] = b"\x1F\x8B\x08";
pub const ZSTD: &[u8] = b"\x28\xB5\x2F\xFD";
pub const PARQUET: &[u8] = b"PAR1";
pub const LFS_POINTER: &[u8] = b"version https://git-lfs";

pub fn tokenize_it() -> Text {
    text!("To make shards of it, use {}.", Command::Tokenize)
}

fn unpack_it() -> Text {
    "Unpack it first.".into()
}

type Signature = (usize, &'static [u8], &'static str, fn() -> Text);

/// Offset, signature, what it is, what to do.
const SIGNATURES: &[Signature] = &[
    (0, LFS_POINTER, "a Git LFS pointer", || "Run `git lfs pull` to fetch the file that it stands for.".into()),
    (0, GZIP, "a gzip archive", unpack_it),
    (0, ZSTD, "a zstd archive", unpack_it),
    (0, b"PK\x03\x04", "a zip archive", unpack_it),
    (0, b"\xFD7zXZ\0", "an xz archive", unpack_it),
    (0, b"7z\xBC\xAF\x27\x1C", "a 7z archive", unpack_it),
    (4, b"1AY&SY", "a bzip2 archive", unpack_it),
    (257, b"ustar\0", "a tar archive", unpack_it),
    (257, b"ustar  \0", "a tar archive", unpack_it),
    (0, PARQUET, "a Parquet file", tokenize_it),
    (0, b"ARROW1\0", "an Arrow file", tokenize_it),
    (0, b"\xFF\xFF\xFF\xFF", "an Arrow stream", tokenize_it),
    (0, b"\x93NUMPY", "a NumPy array", || text!("It is not a corpus. Read it with {}.", Command::Show)),
    (0, b"%PDF-", "a PDF document", || "Extract its text first.".into()),
];

/// llama2.c's tokenizer file has the length of its longest token, and then for each token a score, a length and bytes.
pub fn next_llama2c_token<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u32::from_le_bytes(*rest.split_off(..8)?.last_chunk()?);
    rest.split_off(..length as usize)
}

/// It has no magic number, but one of its first tokens is the start marker.
pub fn is_llama2c_tokenizer(head: &[u8]) -> bool {
    let mut rest = head.get(4..).unwrap_or_default();
    std::iter::from_fn(|| next_llama2c_token(&mut rest)).take(4).any(|token| token == b"\n<s>\n")
}

/// llm.c and llama2.c keep these beside their shards, with the same extension.
pub fn trainer_file(head: &[u8]) -> Option<&'static str> {
    match llmc::word(head, 0)? {
        20240328 => Some("llm.c's tokenizer file"),
        20240522 => Some("an llm.c evaluation file"),
        20240326 | 20240327 | 20240803 => Some("an llm.c model file"),
        _ => is_llama2c_tokenizer(head).then_some("llama2.c's tokenizer file"),
    }
}

pub fn by_signature(head: &[u8]) -> Option<Foreign> {
    let matches = |offset: usize, signature| head.get(offset..).is_some_and(|rest| rest.starts_with(signature));
    let &(_, _, what, hint) = SIGNATURES.iter().find(|(offset, signature, ..)| matches(*offset, signature))?;
    Some(Foreign { what, hint: hint() })
}

pub fn recognize(head: &[u8]) -> Option<Foreign> {
    let start = head.trim_ascii_start().to_ascii_lowercase();
    let (what, hint) = if head.is_empty() {
        ("an empty file", "A copy or download probably failed. Fetch it again.")
    } else if [&b"<!doctype html"[..], b"<html", b"<?xml"].iter().any(|tag| start.starts_with(tag)) {
        ("an HTML or XML page", "A server probably answered a download with an error. Fetch it again.")
    } else if let Some(what) = trainer_file(head) {
        (what, "Open the training shards beside it.")
    } else {
        return by_signature(head);
    };
    Some(Foreign { what, hint: hint.into() })
}

/// `head` may end inside a character.
pub fn is_text(head: &[u8]) -> bool {
    !head.contains(&0) && str::from_utf8(head).map_or_else(|error| error.error_len().is_none(), |_| true)
}

/// Whether a file that starts this way is binary data of no known kind. Text in a legacy encoding is not UTF-8 either,
/// but has few control characters, and UTF-16 as editors save it has a byte order mark.
pub fn is_unknown_binary(head: &[u8]) -> bool {
    let controls = head.iter().filter(|byte| matches!(byte, 0..=8 | 14..=26 | 28..=31)).count();
    controls * 50 > head.len() && !matches!(head, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) && recognize(head).is_none()
}
