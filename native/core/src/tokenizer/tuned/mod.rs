//! Byte-level BPE, tuned. A document goes through the same stages as in `tokenizers`: added tokens,
//! normalization, splitting into pre-tokens, merging. Nearly all pre-tokens skip the last stage through a cache.

mod added;
mod cache;
mod cut;
mod disputed;
mod merge;
mod nfc;
mod recognize;
mod split;

use std::mem::take;

pub use recognize::recognize;

use self::{
    added::{AddedTokens, Part},
    cache::Cache,
    cut::Cuts,
    merge::{Merger, Merges},
    split::{Rule, Splitter},
};
use super::{Ids, SpecialText};
use crate::{failure::Result, formats::Dtype, task::Task};

pub struct Model {
    /// Matched in the text as it is given.
    raw_added: AddedTokens,
    /// Matched after normalization.
    normalized_added: AddedTokens,
    nfc: bool,
    prefix_space: bool,
    rule: Rule,
    merges: Merges,
    pub cuts: Cuts,
}

pub struct Encoder<'a> {
    model: &'a Model,
    special_text: SpecialText,
    splitter: Splitter,
    cache: Cache,
    merger: Merger<'a>,
}

impl<'a> Encoder<'a> {
    pub fn new(model: &'a Model, special_text: SpecialText, dtype: Dtype, expected_bytes: u64) -> Self {
        Self {
            model,
            special_text,
            splitter: Splitter::new(model.rule),
            cache: Cache::new(dtype, expected_bytes),
            merger: Merger::new(&model.merges),
        }
    }

    /// Text that `continues` a document gets no prefix space.
    pub fn encode(&mut self, document: &str, mut continues: bool, ids: &mut Ids, task: &Task) -> Result<()> {
        let (model, special_text) = (self.model, self.special_text);
        model.raw_added.split(document, special_text, |part| {
            let text = match part {
                Part::Text(text) if model.nfc => nfc::normalized(text),
                Part::Text(text) => text.into(),
                Part::Token(_) => return self.encode_part(part, take(&mut continues), ids, task),
            };
            model
                .normalized_added
                .split(&text, special_text, |part| self.encode_part(part, take(&mut continues), ids, task))
        })
    }

    fn encode_part(&mut self, part: Part, continues: bool, ids: &mut Ids, task: &Task) -> Result<()> {
        match part {
            Part::Token(id) => ids.push(id),
            Part::Text("") => {}
            Part::Text(text) if self.model.prefix_space && !continues && !text.starts_with(' ') => {
                self.encode_text(&format!(" {text}"), ids, task)?;
            }
            Part::Text(text) => self.encode_text(text, ids, task)?,
        }
        Ok(())
    }

    fn encode_text(&mut self, mut text: &str, ids: &mut Ids, task: &Task) -> Result<()> {
        while !text.is_empty() {
            task.proceed()?;
            let spans = self.splitter.leading_spans(text)?;
            self.cache.encode(text.as_bytes(), spans, &mut self.merger, ids);
            text = &text[spans.last().map_or(text.len(), |span| span.end as usize)..];
        }
        Ok(())
    }
}
