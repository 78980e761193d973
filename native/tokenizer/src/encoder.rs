//! One thread's encoder, whatever the kind of tokenizer.

use base::{
    failure::{Failure, FailureCode, Result},
    model::{Dtype, SpecialText},
    task::Task,
};

use crate::{Backend, Ids, Tokenizer, general, greedy, sentencepiece, tuned};

pub struct Encoder<'a> {
    tokenizer: &'a Tokenizer,
    route: Route<'a>,
}

enum Route<'a> {
    Tuned(Box<tuned::TunedEncoder<'a>>),
    General(&'a tokenizers::Tokenizer, general::Cuts),
    SentencePiece(Box<sentencepiece::SentencePieceEncoder<'a>>),
    Greedy(&'a greedy::GreedyModel, SpecialText),
    DecodeOnly,
}

impl<'a> Encoder<'a> {
    pub(super) fn new(tokenizer: &'a Tokenizer, special_text: SpecialText, dtype: Dtype, expected_bytes: u64) -> Self {
        let route = match &tokenizer.model {
            Backend::Tuned(model) => {
                Route::Tuned(Box::new(tuned::TunedEncoder::new(model, special_text, dtype, expected_bytes)))
            }
            Backend::General(model) => Route::General(model.with(special_text), model.cuts),
            Backend::SentencePiece(model) => {
                Route::SentencePiece(Box::new(sentencepiece::SentencePieceEncoder::new(model, special_text)))
            }
            Backend::Greedy(model) => Route::Greedy(model, special_text),
            Backend::DecodeOnly => Route::DecodeOnly,
        };
        Self { tokenizer, route }
    }

    /// The most text that the tuned path splits or merges at once. It changes speed and memory, never ids.
    pub fn set_max_window(&mut self, bytes: usize) {
        if let Route::Tuned(encoder) = &mut self.route {
            encoder.max_window = bytes.max(1);
        }
    }

    /// Appends the ids of one whole document. `ids` has the element type that the encoder was made for.
    pub fn encode(&mut self, document: &str, ids: &mut Ids, task: &Task) -> Result<()> {
        self.append(document.as_bytes(), || Ok(document), false, ids, task)
    }

    /// As [`Self::encode`]. The bytes must be UTF-8 unless [`Tokenizer::takes_bytes`].
    pub fn encode_bytes(&mut self, document: &[u8], ids: &mut Ids, task: &Task) -> Result<()> {
        self.append(document, || as_text(document), false, ids, task)
    }

    /// Appends the ids of a part of a document that starts at a [`Tokenizer::safe_cut`], and ends at another or at
    /// the document's end.
    pub fn encode_continuation(&mut self, part: &[u8], ids: &mut Ids, task: &Task) -> Result<()> {
        self.append(part, || as_text(part), true, ids, task)
    }

    fn append<'t>(
        &mut self,
        bytes: &[u8],
        text: impl FnOnce() -> Result<&'t str>,
        continues: bool,
        ids: &mut Ids,
        task: &Task,
    ) -> Result<()> {
        match &mut self.route {
            Route::Tuned(encoder) => encoder.encode(text()?, continues, ids, task),
            Route::General(tokenizer, cuts) => general::encode(tokenizer, *cuts, text()?, ids, task),
            Route::SentencePiece(encoder) => encoder.encode(text()?, continues, false, task, |id, _| ids.push(id)),
            Route::Greedy(model, special_text) => {
                model.encode(bytes, bytes.len(), *special_text, task, |id, _| ids.push(id)).map(drop)
            }
            Route::DecodeOnly => self.tokenizer.ensure_can_encode(),
        }
    }

    /// Calls `emit` with each id and the offset of its first byte in `text`. The encoder must have been made for 32-bit
    /// ids. Bytes that the tokenizer adds or rewrites get the offset of the text that produced them.
    pub fn locate(&mut self, text: &[u8], continues: bool, task: &Task, emit: impl FnMut(u32, usize)) -> Result<()> {
        let vocabulary = &self.tokenizer.vocabulary;
        match &mut self.route {
            Route::Tuned(encoder) => encoder.locate(as_text(text)?, continues, vocabulary, task, emit),
            Route::General(tokenizer, _) => general::locate(tokenizer, as_text(text)?, vocabulary, emit),
            Route::SentencePiece(encoder) => encoder.encode(as_text(text)?, continues, true, task, emit),
            Route::Greedy(model, special_text) => model.encode(text, text.len(), *special_text, task, emit).map(drop),
            Route::DecodeOnly => self.tokenizer.ensure_can_encode(),
        }
    }
}

fn as_text(bytes: &[u8]) -> Result<&str> {
    simdutf8::compat::from_utf8(bytes).map_err(|error| not_utf8(error.valid_up_to()))
}

pub fn not_utf8(offset: usize) -> Failure {
    let message = format!("the text is not UTF-8 at byte {offset}.");
    Failure::new(FailureCode::BadRecord, message, "Convert it to UTF-8, or use a greedy vocabulary.")
}
