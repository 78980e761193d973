//! Typed text as tokens.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode, Result},
    model::SpecialText,
};
use tokenizer::{Tokenizer, TokenizerInfo, pieces::TokenWindow};

const MAX_TEXT_BYTES: usize = 1 << 18;

#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct EncodeOptions {
    pub tokenizer: String,
    /// At most 256 KiB.
    pub text: String,
    pub special_text: SpecialText,
}

#[derive(Debug, Serialize, TS)]
pub struct EncodedText {
    pub tokenizer: TokenizerInfo,
    pub tokens: TokenWindow,
    /// Of the text, as UTF-8.
    pub bytes: usize,
}

pub fn encode_text(
    tokenizer: &Tokenizer,
    EncodeOptions { text, special_text, .. }: &EncodeOptions,
) -> Result<EncodedText> {
    if text.len() > MAX_TEXT_BYTES {
        let message = format!("The text is over {} KiB.", MAX_TEXT_BYTES >> 10);
        return Err(Failure::new(FailureCode::OverLimit, message, "Save it as a file, and tokenize that."));
    }
    let ids = tokenizer.encode(text, *special_text)?;
    let tokens = TokenWindow::decode(&tokenizer.vocabulary, None, &ids, 0..ids.len(), 0);
    Ok(EncodedText { tokenizer: tokenizer.info(), tokens, bytes: text.len() })
}
