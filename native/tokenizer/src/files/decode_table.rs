//! Decode-only tokenizers, which just list the bytes of each id: llm.c's and llama2.c's `.bin`, and nanoGPT's
//! `meta.pkl`.

use formats::foreign;

use super::pickle;
use crate::{MAX_IDS, Vocabulary, separator::DeclaredToken, vocabulary::fallback_byte};

const LLMC_MAGIC: u32 = 20240328;
const LLMC_HEADER: usize = 1024;
/// Version 1 has no end-of-text field, and is always GPT-2's tokenizer.
const LLMC_V1_END_OF_TEXT: u32 = 50256;
/// llm.c's own limit. A pickle could otherwise refer to one long text a million times.
const MAX_TOKEN_BYTES: usize = 255;

pub fn is_llmc(head: &[u8]) -> bool {
    head.starts_with(&LLMC_MAGIC.to_le_bytes())
}

pub fn llmc(file: &[u8]) -> Result<(Vocabulary, Vec<DeclaredToken>), String> {
    let short = "llm.c's tokenizer file is cut short";
    let (header, mut rest) = file.split_at_checked(LLMC_HEADER).ok_or(short)?;
    let word = |index: usize| u32::from_le_bytes(header.as_chunks().0[index]);
    let end_of_text = match word(1) {
        1 => LLMC_V1_END_OF_TEXT,
        2 => word(3),
        other => return Err(format!("llm.c's tokenizer file has the unknown version {other}")),
    };
    let mut tokens = Vec::new();
    for id in 0..word(2).min(MAX_IDS + 1) {
        let length = *rest.split_off_first().ok_or(short)?;
        tokens.push((id, rest.split_off(..length.into()).ok_or(short)?));
    }
    let declared =
        DeclaredToken { id: end_of_text, role: "the end-of-text id of llm.c's tokenizer file".into(), ends: true };
    Ok((vocabulary(&tokens, &[end_of_text])?, vec![declared]))
}

/// The file is a SentencePiece model's pieces, with a line break on each side of the start and end markers.
pub fn llama2c(file: &[u8]) -> Result<Vocabulary, String> {
    static BYTES: [u8; 256] = {
        let (mut bytes, mut byte) = ([0; 256], 0);
        while byte < bytes.len() {
            bytes[byte] = byte as u8;
            byte += 1;
        }
        bytes
    };
    let (mut rest, mut tokens, mut specials) = (file.get(4..).unwrap_or_default(), Vec::new(), Vec::new());
    while !rest.is_empty() {
        let id = tokens.len() as u32;
        let stored = foreign::next_llama2c_token(&mut rest).ok_or("llama2.c's tokenizer file is cut short")?;
        let token = match str::from_utf8(stored).ok().and_then(fallback_byte) {
            Some(byte) => &BYTES[byte.into()..=byte.into()],
            None if matches!(stored, b"<unk>" | b"\n<s>\n" | b"\n</s>\n") => {
                specials.push(id);
                stored.trim_ascii()
            }
            None => stored,
        };
        tokens.push((id, token));
    }
    vocabulary(&tokens, &specials)
}

pub fn nanogpt(file: &[u8]) -> Result<Vocabulary, String> {
    vocabulary(&pickle::tokens(file)?, &[])
}

fn vocabulary(tokens: &[(u32, &[u8])], specials: &[u32]) -> Result<Vocabulary, String> {
    let mut vocabulary = Vocabulary::default();
    for &(id, bytes) in tokens {
        if bytes.len() > MAX_TOKEN_BYTES {
            return Err(format!("token {id} is over {MAX_TOKEN_BYTES} bytes long"));
        }
        let inserted = match str::from_utf8(bytes) {
            Ok(text) if specials.contains(&id) => vocabulary.insert_added(id, text, true),
            _ => vocabulary.insert(id, bytes.iter().copied()),
        };
        inserted.ok_or(format!("it has ids of {MAX_IDS} or more"))?;
    }
    if vocabulary.size() == 0 { Err("it lists no tokens".into()) } else { Ok(vocabulary) }
}
