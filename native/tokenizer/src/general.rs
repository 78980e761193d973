//! Any `tokenizer.json`, through the `tokenizers` crate.

use std::sync::OnceLock;

use serde_json::Value;
use tokenizers::{ModelWrapper, PostProcessorWrapper, Tokenizer};

use base::{
    failure::{Failure, FailureCode, Result},
    model::SpecialText,
    text::{Opt, text},
};

use crate::{
    Ids, Vocabulary,
    vocabulary::{MAX_IDS, byte_level_bytes, fallback_byte},
};

/// The crate holds over a hundred bytes of bookkeeping for each byte of a document.
pub const MAX_DOCUMENT_BYTES: usize = 64 << 20;

pub struct GeneralModel {
    plain: Tokenizer,
    parsing: OnceLock<Tokenizer>,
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
    // No special tokens are added, so the post-processor would only move offsets past spaces.
    tokenizer.with_post_processor(None::<PostProcessorWrapper>);
    tokenizer.set_encode_special_tokens(true);
    let vocabulary = vocabulary_of(&tokenizer).ok_or(format!("it has ids of {MAX_IDS} or more"))?;
    Ok((GeneralModel { plain: tokenizer, parsing: OnceLock::new() }, vocabulary))
}

pub fn ensure_within_limit(document: &str) -> Result<()> {
    if document.len() > MAX_DOCUMENT_BYTES {
        let message = format!("a document is over {} MiB, the limit for this tokenizer.", MAX_DOCUMENT_BYTES >> 20);
        return Err(Failure::new(
            FailureCode::OverLimit,
            message,
            text!("Split it into documents with {}.", Opt::SplitOn),
        ));
    }
    Ok(())
}

fn cannot_encode(error: tokenizers::Error) -> Failure {
    let message = format!("the tokenizer cannot encode a document: {error}.");
    Failure::new(FailureCode::BadTokenizer, message, "Use a tokenizer that covers this text.")
}

pub fn encode(tokenizer: &Tokenizer, document: &str, ids: &mut Ids) -> Result<()> {
    ensure_within_limit(document)?;
    tokenizer.encode_fast(document, false).map_err(cannot_encode)?.get_ids().iter().for_each(|&id| ids.push(id));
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
    ensure_within_limit(text)?;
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
