//! Byte-level BPE, tuned. A document goes through the same stages as in `tokenizers`: added tokens,
//! normalization, splitting into pre-tokens, merging. Nearly all pre-tokens skip the last stage through a cache.

mod added;
mod cache;
mod cut;
mod disputed;
mod merges;
mod nfc;
mod ranks;
mod recognize;
mod split;

use std::mem::take;

pub use ranks::from_ranks;
pub use recognize::recognize;
pub use split::Rule;

use self::{
    added::{AddedTokens, Part},
    cache::Cache,
    cut::Cuts,
    merges::Merges,
    nfc::Origins,
    split::Splitter,
};
use super::{Ids, SpecialText, Vocabulary, merge::Merger};
use crate::{failure::Result, formats::Dtype, task::Task};

/// Bounds the scratch memory, which is some 40 times the text that is split or merged at once.
const LONGEST_WINDOW: usize = 16 << 10;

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

impl Model {
    /// Gives `each` the added tokens of a document and the normalized text between them. It also gets the offset of
    /// the stretch of the document that the part was made from, that stretch, and the part's offset in its normal form.
    fn parts<'t>(
        &self,
        document: &'t str,
        special_text: SpecialText,
        mut each: impl FnMut(Part, (usize, &'t str), usize) -> Result<()>,
    ) -> Result<()> {
        self.raw_added.split(document, special_text, |part, start| {
            let Part::Text(text) = part else { return each(part, (start, ""), 0) };
            let given = &document[start..start + text.len()];
            let text = if self.nfc { nfc::normalized(text) } else { text.into() };
            self.normalized_added.split(&text, special_text, |part, offset| each(part, (start, given), offset))
        })
    }

    fn adds_space(&self, text: &str, continues: bool) -> bool {
        self.prefix_space && !continues && !text.starts_with(' ')
    }
}

pub struct Encoder<'a> {
    model: &'a Model,
    special_text: SpecialText,
    splitter: Splitter,
    cache: Cache,
    merger: Merger<'a, Merges>,
    pub longest_window: usize,
}

impl<'a> Encoder<'a> {
    pub fn new(model: &'a Model, special_text: SpecialText, dtype: Dtype, expected_bytes: u64) -> Self {
        Self {
            model,
            special_text,
            splitter: Splitter::new(model.rule),
            cache: Cache::new(dtype, expected_bytes),
            merger: Merger::new(&model.merges),
            longest_window: LONGEST_WINDOW,
        }
    }

    /// Text that `continues` a document gets no prefix space.
    pub fn encode(&mut self, document: &str, mut continues: bool, ids: &mut Ids, task: &Task) -> Result<()> {
        self.model
            .parts(document, self.special_text, |part, _, _| self.encode_part(part, take(&mut continues), ids, task))
    }

    /// As [`Self::encode`], giving `emit` each id and its offset in `document`.
    pub fn locate(
        &mut self,
        document: &str,
        mut continues: bool,
        vocabulary: &Vocabulary,
        task: &Task,
        mut emit: impl FnMut(u32, usize),
    ) -> Result<()> {
        let (model, mut ids, mut origins) = (self.model, Ids::new(Dtype::Uint32), None);
        let is_rewritten = model.nfc && nfc::normalized(document) != document;
        model.parts(document, self.special_text, |part, (start, given), offset| {
            if offset == 0 {
                origins = is_rewritten.then(|| Origins::new(given));
            }
            let added = usize::from(matches!(part, Part::Text(text) if model.adds_space(text, continues)));
            ids.clear();
            self.encode_part(part, take(&mut continues), &mut ids, task)?;
            let mut spelled = 0_usize;
            for id in ids.iter() {
                let at = offset + spelled.saturating_sub(added);
                emit(id, start + origins.as_mut().map_or(at, |origins| origins.of(at)));
                spelled += vocabulary.bytes_of(id).map_or(0, <[u8]>::len);
            }
            Ok(())
        })
    }

    fn encode_part(&mut self, part: Part, continues: bool, ids: &mut Ids, task: &Task) -> Result<()> {
        match part {
            Part::Token(id) => ids.push(id),
            Part::Text("") => {}
            Part::Text(text) if self.model.adds_space(text, continues) => {
                self.encode_text(&format!(" {text}"), ids, task)?;
            }
            Part::Text(text) => self.encode_text(text, ids, task)?,
        }
        Ok(())
    }

    fn encode_text(&mut self, mut text: &str, ids: &mut Ids, task: &Task) -> Result<()> {
        while !text.is_empty() {
            task.proceed()?;
            let spans = self.splitter.leading_spans(text, self.longest_window);
            let done = if let Some(last) = spans.last() {
                self.cache.encode(text.as_bytes(), spans, &mut self.merger, ids);
                last.end as usize
            } else {
                let length = self.model.rule.first_length(text);
                self.merger.merge_long(&text.as_bytes()[..length], self.longest_window, ids, task)?;
                length
            };
            text = &text[done..];
        }
        Ok(())
    }
}
