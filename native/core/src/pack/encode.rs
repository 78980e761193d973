//! A worker's part of a job: one batch of records to ids.

use super::{OnBadRecord, TokenizeOptions, ledger::Tally, sources::Origin, writer::Part};
use crate::{
    corpus::{Advance, Batch, Content, Position, Problem},
    failure::{FailureCode, Result},
    formats::Dtype,
    task::Task,
    tokenizer::{Encoder, Ids, Tokenizer},
};

struct Piece {
    /// In the bytes of the batch's ids.
    bytes: std::ops::Range<usize>,
    /// Its line in the batch, if it begins a document.
    line: Option<u64>,
    ends: bool,
}

pub struct Encoded {
    pub ids: Ids,
    pieces: Vec<Piece>,
    /// Each with its line in the batch.
    pub bad: Vec<(u64, Problem)>,
    pub tally: Tally,
    pub input_bytes: u64,
    pub advance: Advance,
}

impl Encoded {
    /// `position` is where the batch starts.
    pub fn parts(&self, position: Position) -> impl Iterator<Item = Part<'_>> {
        let origin =
            move |line| Origin { input: position.input as u32, token_offset: 0, line: position.line + line + 1 };
        (self.pieces.iter()).map(move |piece| Part {
            bytes: &self.ids.as_bytes()[piece.bytes.clone()],
            origin: piece.line.map(origin),
            ends: piece.ends,
        })
    }
}

pub struct Worker<'a> {
    tokenizer: &'a Tokenizer,
    encoder: Encoder<'a>,
    separator: u32,
    stops_at_bad: bool,
    task: &'a Task,
}

impl<'a> Worker<'a> {
    pub fn new(
        tokenizer: &'a Tokenizer,
        options: &TokenizeOptions,
        separator: u32,
        corpus_bytes: u64,
        task: &'a Task,
    ) -> Self {
        let encoder = tokenizer.encoder(options.special_text, tokenizer.dtype(), corpus_bytes);
        Self { tokenizer, encoder, separator, stops_at_bad: options.on_bad_record == OnBadRecord::Stop, task }
    }

    /// `ids` is empty, and of the tokenizer's element type.
    pub fn encode(&mut self, batch: Batch, mut ids: Ids) -> Result<Encoded> {
        let (mut pieces, mut bad, mut tally, input_bytes) =
            (Vec::new(), Vec::new(), Tally::default(), batch.input_bytes);
        let advance = batch.read(&mut |line, content| {
            self.task.proceed()?;
            let (start, (begins, ends)) = (ids.as_bytes().len(), content.edges());
            match content {
                _ if self.stops_at_bad && !bad.is_empty() => {}
                Content::Bad(problem) => bad.push((line, problem)),
                Content::Text("") | Content::Mended("") => tally.empty += 1,
                content => match self.encode_content(&content, &mut ids) {
                    Ok(spelled_specials) => {
                        tally.add(&Tally {
                            documents: begins.into(),
                            mended: matches!(content, Content::Mended(_)).into(),
                            spelled_specials,
                            ..Tally::default()
                        });
                        pieces.push(Piece { bytes: start..ids.as_bytes().len(), line: begins.then_some(line), ends });
                    }
                    // A fragment cannot be skipped: some of its document may be written already.
                    Err(failure) if failure.code == FailureCode::Cancelled || !(begins && ends) => return Err(failure),
                    Err(failure) => {
                        ids.truncate_bytes(start);
                        bad.push((line, Problem { code: failure.code, cause: failure.message, hint: failure.hint }));
                    }
                },
            }
            Ok(())
        })?;
        (tally.tokens, tally.bad) = (ids.count() as u64, bad.len() as u64);
        tally.unknown_tokens = self
            .tokenizer
            .reachable_unknown_id()
            .filter(|&id| id != self.separator)
            .map_or(0, |id| count(&ids, self.tokenizer.dtype(), id));
        Ok(Encoded { ids, pieces, bad, tally, input_bytes, advance })
    }

    /// Returns how many special tokens the text spells out.
    fn encode_content(&mut self, content: &Content, ids: &mut Ids) -> Result<u64> {
        if content.edges().0 {
            ids.push(self.separator);
        }
        match *content {
            Content::Text(text) | Content::Mended(text) => self.encoder.encode(text, ids, self.task)?,
            Content::Bytes { bytes, begins: true, .. } => self.encoder.encode_bytes(bytes, ids, self.task)?,
            Content::Bytes { bytes, .. } => self.encoder.encode_continuation(bytes, ids, self.task)?,
            Content::Bad(_) => {}
        }
        Ok(self.tokenizer.count_spelled_specials(content.bytes()))
    }
}

pub fn count(ids: &Ids, dtype: Dtype, id: u32) -> u64 {
    let wanted = &id.to_le_bytes()[..dtype.width()];
    ids.as_bytes().chunks_exact(dtype.width()).filter(|stored| *stored == wanted).count() as u64
}
