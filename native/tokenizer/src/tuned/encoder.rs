//! One thread's encoder for a [`TunedModel`].

use std::mem::take;

use bitcannon::Span;

use base::{
    failure::Result,
    model::{Dtype, SpecialText},
    task::Task,
};

use super::{
    TunedModel,
    added::Part,
    batch::WindowEncoder,
    merges::{Alphabet, Splitting},
    nfc::{self, OffsetMap},
    regex_splitter::RegexSplitter,
    split::{Edges, Splitter},
};
use crate::{Ids, Vocabulary};

/// Bounds the scratch memory, which is some 40 times the text that is split or merged at once.
const MAX_WINDOW_BYTES: usize = 16 << 10;

enum TextSplitter<'a> {
    InWindows(Splitter<'a>),
    ByRegex(&'a RegexSplitter),
}

pub struct TunedEncoder<'a> {
    model: &'a TunedModel,
    special_text: SpecialText,
    splitter: TextSplitter<'a>,
    batch: WindowEncoder<'a>,
    pub max_window: usize,
}

impl<'a> TunedEncoder<'a> {
    pub fn new(model: &'a TunedModel, special_text: SpecialText, dtype: Dtype, expected_bytes: u64) -> Self {
        let in_windows = |edges| TextSplitter::InWindows(Splitter::new(edges));
        let splitter = match &model.merges.alphabet {
            Alphabet::Characters(characters) => in_windows(Edges::Characters(characters)),
            Alphabet::Bytes { splitting, .. } => match splitting {
                Splitting::Known(rule) => in_windows(Edges::Rule(*rule)),
                Splitting::ByRegex { splitter, .. } => TextSplitter::ByRegex(splitter),
            },
        };
        Self {
            model,
            special_text,
            splitter,
            batch: WindowEncoder::new(&model.merges, dtype, expected_bytes),
            max_window: MAX_WINDOW_BYTES,
        }
    }

    /// Text that `continues` a document gets no prefix space.
    pub fn encode(&mut self, document: &str, continues: bool, ids: &mut Ids, task: &Task) -> Result<()> {
        let (model, mut is_first) = (self.model, true);
        model.parts(document, self.special_text, |part, _, _| {
            self.encode_part(part, model.adds_space(part, take(&mut is_first), continues), ids, task)
        })
    }

    /// As [`Self::encode`], giving `emit` each id and its offset in `document`.
    pub fn locate(
        &mut self,
        document: &str,
        continues: bool,
        vocabulary: &Vocabulary,
        task: &Task,
        mut emit: impl FnMut(u32, usize),
    ) -> Result<()> {
        let (model, mut ids, mut origins, mut is_first) = (self.model, Ids::new(Dtype::Uint32), None, true);
        let is_rewritten = model.nfc && nfc::normalized(document) != document;
        model.parts(document, self.special_text, |part, (start, original), offset| {
            if offset == 0 {
                origins = is_rewritten.then(|| OffsetMap::new(original));
            }
            let mut adds_space = model.adds_space(part, take(&mut is_first), continues);
            ids.clear();
            self.encode_part(part, adds_space, &mut ids, task)?;
            let (text, mut consumed) = (if let Part::Text(text) = part { text.as_bytes() } else { &[] }, 0);
            let kept_from = |at: usize| at + text.iter().skip(at).take_while(|&&byte| model.merges.drops(byte)).count();
            for id in ids.iter() {
                consumed = kept_from(consumed);
                emit(id, start + origins.as_mut().map_or(offset + consumed, |origins| origins.of(offset + consumed)));
                for &byte in vocabulary.bytes_of(id).unwrap_or_default().iter().skip(take(&mut adds_space).into()) {
                    consumed = kept_from(consumed);
                    let space = text.get(consumed..).filter(|_| byte == b' ').and_then(|rest| model.space_length(rest));
                    consumed += space.unwrap_or(1);
                }
            }
            Ok(())
        })
    }

    fn encode_part(&mut self, part: Part, adds_space: bool, ids: &mut Ids, task: &Task) -> Result<()> {
        match part {
            Part::Token(id) => ids.push(id),
            Part::Text(text) if adds_space => self.encode_text(&[" ", text].concat(), ids, task)?,
            Part::Text(text) => self.encode_text(text, ids, task)?,
        }
        Ok(())
    }

    fn encode_text(&mut self, mut text: &str, ids: &mut Ids, task: &Task) -> Result<()> {
        let splitter = match &mut self.splitter {
            TextSplitter::InWindows(splitter) => splitter,
            &mut TextSplitter::ByRegex(splitter) => return self.encode_by_regex(splitter, text, ids, task),
        };
        while !text.is_empty() {
            task.check_cancelled()?;
            let spans = splitter.leading_spans(text, self.max_window);
            let done = if let Some(last) = spans.last() {
                self.batch.encode(text, spans, ids);
                last.end as usize
            } else {
                let length = splitter.first_length(text);
                self.model.merges.merge_long(&text[..length], self.max_window, &mut self.batch.merger, ids, task)?;
                length
            };
            text = &text[done..];
        }
        Ok(())
    }

    fn encode_by_regex(&mut self, splitter: &RegexSplitter, text: &str, ids: &mut Ids, task: &Task) -> Result<()> {
        // The spans count from the start of their window.
        let (mut window, mut spans) = (0, Vec::new());
        splitter.split(text, &mut |piece| {
            if piece.end - window > self.max_window {
                task.check_cancelled()?;
                self.batch.encode(&text[window..], &spans, ids);
                spans.clear();
                window = piece.start;
            }
            if piece.len() > self.max_window {
                window = piece.end;
                return self.model.merges.merge_long(&text[piece], self.max_window, &mut self.batch.merger, ids, task);
            }
            spans.push(Span::new((piece.start - window) as u32, (piece.end - window) as u32));
            Ok(())
        })?;
        self.batch.encode(&text[window..], &spans, ids);
        Ok(())
    }
}
