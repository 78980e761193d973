//! The files that tokenizers come in. Each is recognised by its content and turned into one self-contained JSON.

mod decode_table;
mod pickle;
pub mod portable;
pub mod settings;
pub mod tiktoken;
mod token_list;
pub mod vocab_merges;
mod wordpiece;

use std::path::Path;

use jiter::{Jiter, JiterError, Peek};

use base::bom::without_bom;
use formats::foreign;
use storage::{SourceFile, access, walk::file_name};

use self::{portable::Kind, settings::Settings, tiktoken::Encoding};
use crate::{greedy::is_unknown_token, sentencepiece};

/// The largest published tokenizers are a few tens of megabytes.
pub const MAX_FILE_BYTES: u64 = 256 << 20;
const SIGNATURE_BYTES: usize = 1024;
/// Enough to reach `model` past the added tokens of any usual `tokenizer.json`, and to hold a list of tokens.
const HEAD_BYTES: usize = 8 << 20;
/// Lines or strings that are longer than this on average are text, not tokens.
const MAX_MEAN_TOKEN_BYTES: usize = 16;

fn is_named_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

fn binary_kind(head: &[u8]) -> Option<Kind> {
    let sentencepiece = sentencepiece::has_signature(head).then_some(Kind::Sentencepiece);
    sentencepiece
        .or(decode_table::is_llmc(head).then_some(Kind::Llmc))
        .or(foreign::is_llama2c_tokenizer(head).then_some(Kind::Llama2c))
        .or(pickle::has_signature(head).then_some(Kind::Nanogpt))
}

/// Whether `json` is an object whose `model` is an object. With `strict`, it must also have another tokenizer stage.
fn is_tokenizer_json(json: &[u8], strict: bool) -> bool {
    let has_model = || -> Result<bool, JiterError> {
        let mut parser = Jiter::new(json);
        let (mut key, mut stages, mut model) = (parser.next_object()?, !strict, false);
        while let Some(name) = key {
            stages |= matches!(name, "pre_tokenizer" | "added_tokens" | "normalizer");
            model |= name == "model" && parser.peek()? == Peek::Object;
            if stages && model {
                return Ok(true);
            }
            parser.next_skip()?;
            key = parser.next_key()?;
        }
        Ok(false)
    };
    has_model().unwrap_or(false)
}

fn wordpiece_lines(text: &[u8]) -> Option<Vec<(String, u32)>> {
    token_list::from_lines(text).ok().filter(|tokens| wordpiece::is_wordpiece(tokens))
}

pub fn is_wordpiece_file(path: &Path) -> bool {
    SourceFile::with_head(path, HEAD_BYTES).is_ok_and(|(_, head)| wordpiece_lines(without_bom(&head)).is_some())
}

/// Converts the content of the file at `path` to the JSON that [`super::Tokenizer::from_json`] takes.
pub fn self_contained(path: &Path, file: Vec<u8>, encoding: Option<&Encoding>) -> Result<Vec<u8>, String> {
    let text = without_bom(&file);
    let ranks = |(splitting, specials)| Kind::Tiktoken { splitting, specials };
    let kind = if let Some(encoding) = encoding {
        if tiktoken::sha256(&file) != encoding.ranks.sha256 {
            return Err(format!("this cached copy of {} is damaged, so delete it", encoding.name));
        }
        ranks(encoding.describe())
    } else if portable::has_signature(text) || is_tokenizer_json(text, false) {
        return Ok(file);
    } else if let Some(kind) = binary_kind(&file) {
        kind
    } else if let Some(foreign) = foreign::recognize(&file[..file.len().min(SIGNATURE_BYTES)]) {
        return Err(format!("it is {}", foreign.what));
    } else if tiktoken::has_signature(&file[..file.len().min(SIGNATURE_BYTES)]) {
        ranks(tiktoken::describe(&file, &file_name(path))?)
    } else {
        match (token_list::from_json(text), vocab_merges::merges_beside(path)) {
            (Ok(tokens), Some(merges)) => {
                let merges = access::read(&merges).map_err(|error| format!("{}: {error}", file_name(&merges)))?;
                return vocab_merges::to_tokenizer_json(tokens, &merges, &Settings::beside(path));
            }
            (Ok(tokens), None) if vocab_merges::is_byte_level(&tokens) => {
                return Err("it is a byte-level BPE vocabulary, and its merges.txt is not beside it".into());
            }
            (Ok(tokens), None) if wordpiece::is_wordpiece(&tokens) => {
                return Ok(wordpiece::to_tokenizer_json(&tokens, &Settings::beside(path)));
            }
            (Ok(_), None) => Kind::GreedyJson,
            (Err(cause), _) if is_named_json(path) || text.starts_with(b"{\"") => {
                return Err(format!(
                    "it is not a tokenizer.json, a list of tokens or a map from token to id ({cause})"
                ));
            }
            _ if text.starts_with(b"#version") => {
                return Err("it holds merges, and its vocab.json is not beside it".into());
            }
            _ => match wordpiece_lines(text) {
                Some(tokens) => return Ok(wordpiece::to_tokenizer_json(&tokens, &Settings::beside(path))),
                None => Kind::GreedyLines,
            },
        }
    };
    Ok(portable::wrap(kind, &file))
}

/// Whether a file of unknown purpose is a tokenizer rather than a corpus.
pub fn looks_like_tokenizer(path: &Path) -> bool {
    let Ok((source, start)) = SourceFile::with_head(path, SIGNATURE_BYTES) else { return false };
    match binary_kind(&start) {
        // A shard with no header can start with the two bytes that mark a pickle.
        Some(Kind::Nanogpt) => return file_name(path).ends_with(".pkl"),
        Some(_) => return true,
        None if tiktoken::has_signature(&start) => return true,
        None => {}
    }
    let (is_json, is_small) = (is_named_json(path), source.bytes <= HEAD_BYTES as u64);
    let is_worth_reading =
        is_json || (is_small && str::from_utf8(&start).map_or_else(|it| it.error_len().is_none(), |_| true));
    let Some(Ok((_, head))) = is_worth_reading.then(|| SourceFile::with_head(path, HEAD_BYTES)) else { return false };
    let text = without_bom(&head);
    let is_list = || {
        let Ok(tokens) = (if is_json { token_list::from_json(text) } else { token_list::from_lines(text) }) else {
            return false;
        };
        let is_marked =
            file_name(path).to_lowercase().contains("vocab") || tokens.iter().any(|it| is_unknown_token(&it.0));
        let is_short =
            tokens.iter().map(|(token, _)| token.len()).sum::<usize>() <= tokens.len() * MAX_MEAN_TOKEN_BYTES;
        tokens.len() > 1 && is_short && (is_marked || (is_json && text.trim_ascii_start().starts_with(b"{")))
    };
    (is_json && (is_tokenizer_json(text, true) || portable::has_signature(text))) || (is_small && is_list())
}
