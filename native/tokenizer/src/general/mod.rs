//! Any `tokenizer.json`, through the `tokenizers` crate.

mod cuts;

use std::sync::{Mutex, OnceLock, PoisonError};

use serde_json::Value;
use tokenizers::{ModelWrapper, PostProcessorWrapper, Tokenizer};

use base::{
    failure::{Failure, FailureCode, Result},
    model::SpecialText,
    task::Task,
    text::{Opt, text},
};

pub use cuts::Cuts;

use crate::{
    Ids, Vocabulary,
    vocabulary::{MAX_IDS, byte_level_bytes, fallback_byte},
};

/// The crate holds over a hundred bytes of bookkeeping for each byte of text, so it gets a document in pieces of about
/// this size.
const PIECE_BYTES: usize = 64 << 10;
/// The limit on a piece that has no cut.
pub const MAX_PIECE_BYTES: usize = 16 << 20;
/// Only one thread at a time encodes a piece over this size, so that memory does not grow with the number of threads.
const LARGE_PIECE_BYTES: usize = 1 << 20;
static LARGE_PIECE: Mutex<()> = Mutex::new(());

pub struct GeneralModel {
    plain: Tokenizer,
    parsing: OnceLock<Tokenizer>,
    pub cuts: Cuts,
}

impl GeneralModel {
    pub fn unknown_id(&self) -> Option<u32> {
        match self.plain.get_model() {
            ModelWrapper::BPE(model) => self.plain.token_to_id(model.unk_token.as_ref()?),
            ModelWrapper::WordPiece(model) => self.plain.token_to_id(&model.unk_token),
            ModelWrapper::WordLevel(model) => self.plain.token_to_id(&model.unk_token),
            // The crate exposes this id only in the serialized model.
            ModelWrapper::Unigram(model) => serde_json::to_value(model).ok()?["unk_id"].as_u64()?.try_into().ok(),
        }
    }

    pub fn with(&self, special_text: SpecialText) -> &Tokenizer {
        match special_text {
            SpecialText::Plain => &self.plain,
            SpecialText::Parse => self.parsing.get_or_init(|| {
                let mut tokenizer = self.plain.clone();
                tokenizer.set_encode_special_tokens(false);
                tokenizer
            }),
        }
    }
}

pub fn load(json: &[u8]) -> std::result::Result<(GeneralModel, Vocabulary), String> {
    // Unlike the generic `from_bytes`, `parse` does not compile the crate's large deserializer a second time.
    let json = str::from_utf8(json).map_err(|error| error.to_string())?;
    // The crate panics on some malformed files.
    let parsed = std::panic::catch_unwind(|| json.parse::<Tokenizer>()).map_err(|_| "it is malformed")?;
    let mut tokenizer = parsed.map_err(|error| error.to_string())?;
    // A file may set truncation and padding for fine-tuning, which would apply to every document.
    tokenizer.with_truncation(None).map_err(|error| error.to_string())?.with_padding(None);
    // Dropout is for training a model to be robust. It would give other ids on every run.
    if let ModelWrapper::BPE(bpe) = tokenizer.get_model()
        && bpe.dropout.is_some()
    {
        let mut bpe = bpe.clone();
        bpe.dropout = None;
        tokenizer.with_model(bpe);
    }
    // No special tokens are added, so the post-processor would only move offsets past spaces.
    tokenizer.with_post_processor(None::<PostProcessorWrapper>);
    tokenizer.set_encode_special_tokens(true);
    let vocabulary = vocabulary_of(&tokenizer).ok_or(format!("it has ids of {MAX_IDS} or more"))?;
    Ok((GeneralModel { cuts: Cuts::of(&tokenizer), plain: tokenizer, parsing: OnceLock::new() }, vocabulary))
}

/// `text` has no place at which it could be cut.
pub fn ensure_within_limit(text: &str, max_bytes: usize) -> Result<()> {
    if text.len() > max_bytes {
        let message =
            format!("a document has over {} MiB that this tokenizer must encode in one piece.", max_bytes >> 20);
        let hint = text!("Split it into documents with {} or {}.", Opt::Split, Opt::SplitOn);
        return Err(Failure::new(FailureCode::OverLimit, message, hint));
    }
    Ok(())
}

fn cannot_encode(error: tokenizers::Error) -> Failure {
    let message = format!("the tokenizer cannot encode a document: {error}.");
    Failure::new(FailureCode::BadTokenizer, message, "Use a tokenizer that covers this text.")
}

pub fn encode(tokenizer: &Tokenizer, cuts: Cuts, mut document: &str, ids: &mut Ids, task: &Task) -> Result<()> {
    while !document.is_empty() {
        let cut = (PIECE_BYTES..document.len()).find(|&at| cuts.allow(document.as_bytes(), at));
        let piece;
        (piece, document) = document.split_at(cut.unwrap_or(document.len()));
        ensure_within_limit(piece, MAX_PIECE_BYTES)?;
        let _turn =
            (piece.len() > LARGE_PIECE_BYTES).then(|| LARGE_PIECE.lock().unwrap_or_else(PoisonError::into_inner));
        task.check_cancelled()?;
        tokenizer.encode_fast(piece, false).map_err(cannot_encode)?.get_ids().iter().for_each(|&id| ids.push(id));
    }
    Ok(())
}

/// The crate gives offsets of whole characters only. For a token that starts inside a character, the offset is worked
/// out from the previous token's bytes.
pub fn locate(
    tokenizer: &Tokenizer,
    text: &str,
    vocabulary: &Vocabulary,
    mut emit: impl FnMut(u32, usize),
) -> Result<()> {
    ensure_within_limit(text, MAX_PIECE_BYTES)?;
    let encoding = tokenizer.encode(text, false).map_err(cannot_encode)?;
    let (mut at, mut previous): (_, &[u8]) = (0, &[]);
    for (&id, &(start, _)) in encoding.get_ids().iter().zip(encoding.get_offsets()) {
        let candidates = [previous, previous.strip_prefix(b" ").unwrap_or(previous)];
        let end =
            candidates.iter().find(|bytes| text.as_bytes()[at..].starts_with(bytes)).map(|bytes| at + bytes.len());
        at = end.filter(|&end| !text.is_char_boundary(end)).unwrap_or(at).max(start).min(text.len());
        emit(id, at);
        previous = vocabulary.bytes_of(id).unwrap_or_default();
    }
    Ok(())
}

/// How a vocabulary writes its tokens' bytes.
struct TokenNotation {
    byte_level: bool,
    byte_fallback: bool,
    /// WordPiece's prefix for tokens that continue a word. All other tokens start one.
    continues_word: Option<String>,
    ends_word: Option<String>,
}

fn vocabulary_of(tokenizer: &Tokenizer) -> Option<Vocabulary> {
    let stages = serde_json::json!([tokenizer.get_decoder(), tokenizer.get_pre_tokenizer()]);
    let filled = |affix: &Option<String>| affix.clone().filter(|affix| !affix.is_empty());
    let (continues_word, ends_word, byte_fallback) = match tokenizer.get_model() {
        ModelWrapper::BPE(bpe) => {
            (filled(&bpe.continuing_subword_prefix), filled(&bpe.end_of_word_suffix), bpe.byte_fallback)
        }
        ModelWrapper::WordPiece(model) => (Some(model.continuing_subword_prefix.clone()), None, false),
        ModelWrapper::WordLevel(_) => (None, Some(String::new()), false),
        ModelWrapper::Unigram(model) => (None, None, model.byte_fallback()),
    };
    let notation =
        TokenNotation { byte_level: has_stage(&stages, "ByteLevel"), byte_fallback, continues_word, ends_word };

    let mut vocabulary = Vocabulary::default();
    for (token, id) in tokenizer.get_vocab(false) {
        vocabulary.insert(id, notation.bytes_of(&token))?;
    }
    for (id, added) in tokenizer.get_added_tokens_decoder() {
        vocabulary.insert_added(id, &added.content, added.special)?;
    }
    Some(vocabulary)
}

fn has_stage(stages: &Value, kind: &str) -> bool {
    match stages {
        Value::Array(items) => items.iter().any(|item| has_stage(item, kind)),
        Value::Object(fields) => stages["type"] == kind || fields.values().any(|field| has_stage(field, kind)),
        _ => false,
    }
}

impl TokenNotation {
    fn bytes_of(&self, token: &str) -> Vec<u8> {
        if let Some(byte) = fallback_byte(token).filter(|_| self.byte_fallback) {
            return vec![byte];
        }
        let (before, token) = match &self.continues_word {
            Some(mark) => token.strip_prefix(mark).map_or((" ", token), |rest| ("", rest)),
            None => ("", token),
        };
        let ending = self.ends_word.as_ref().and_then(|mark| token.strip_suffix(mark));
        let (token, after) = ending.map_or((token, ""), |rest| (rest, " "));
        let mut bytes = Vec::new();
        if self.byte_level {
            byte_level_bytes(token, &mut bytes);
        } else {
            bytes = token.replace('▁', " ").into_bytes();
        }
        [before.as_bytes(), &bytes, after.as_bytes()].concat()
    }
}
