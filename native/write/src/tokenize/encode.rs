//! Encodes one batch of records on a worker thread, to ids that lie as a shard holds them, with their checksum.

use std::ops::Range;

use base::{
    failure::{FailureCode, Result},
    model::{OnBadRecord, Split},
    task::Task,
};
use corpus::{Advance, BadRecordCause, Batch, Content, CorpusPosition};
use manifest::sources::Origin;
use tokenizer::{Encoder, Ids, LossCounter, Tokenizer};

use super::{TokenizeOptions, held_out, records::RecordCounts};
use crate::{
    DocumentStart,
    output::Prefix,
    pipeline::{DocumentChunk, Separator},
};

struct EncodedRecord {
    /// Its byte range in the batch's ids, without separators.
    bytes: Range<usize>,
    /// The batch's ids up to its end, separators included.
    through: Prefix,
    /// Its line in the batch, if it begins a document.
    line: Option<u64>,
    is_val: bool,
    ends: bool,
}

pub struct Encoded {
    pub ids: Ids,
    records: Vec<EncodedRecord>,
    /// Each with its line in the batch.
    pub bad: Vec<(u64, BadRecordCause)>,
    pub counts: RecordCounts,
    pub input_bytes: u64,
    pub advance: Advance,
}

impl Encoded {
    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        let causes: usize = self.bad.iter().map(|bad| size_of_val(bad) + bad.1.cause.len()).sum();
        self.ids.capacity_bytes() + size_of_val(&self.records[..]) + causes + size_of::<Self>()
    }

    /// `position` is where the batch starts.
    pub fn chunks(&self, position: CorpusPosition) -> impl Iterator<Item = (DocumentChunk<'_>, Prefix)> {
        let start = move |line, is_val: bool| {
            let origin = Origin { input: position.input as u32, token_offset: 0, line: position.line + line + 1 };
            DocumentStart { origin: Some(origin), split: is_val.then_some(Split::Val), ..DocumentStart::default() }
        };
        self.records.iter().map(move |record| {
            (
                DocumentChunk {
                    ids: &self.ids.as_bytes()[record.bytes.clone()],
                    dtype: self.ids.dtype(),
                    start: record.line.map(|line| start(line, record.is_val)),
                    ends: record.ends,
                    separated: true,
                },
                record.through,
            )
        })
    }
}

pub struct BatchEncoder<'a> {
    tokenizer: &'a Tokenizer,
    encoder: Encoder<'a>,
    losses: Option<LossCounter<'a>>,
    separator: Separator,
    stops_at_bad: bool,
    val_share: Option<f64>,
    task: &'a Task,
}

impl<'a> BatchEncoder<'a> {
    pub fn new(
        tokenizer: &'a Tokenizer,
        options: &TokenizeOptions,
        separator: Separator,
        corpus_bytes: u64,
        task: &'a Task,
    ) -> Self {
        let encoder = tokenizer.encoder(options.special_text, tokenizer.dtype(), corpus_bytes);
        Self {
            tokenizer,
            encoder,
            losses: LossCounter::new(tokenizer),
            separator,
            stops_at_bad: options.on_bad_record == OnBadRecord::Stop,
            val_share: options.val_share,
            task,
        }
    }

    /// `ids` is empty, and of the tokenizer's element type.
    pub fn encode(&mut self, batch: Batch, mut ids: Ids) -> Result<Encoded> {
        let (mut records, mut bad, mut counts, input_bytes) =
            (Vec::new(), Vec::new(), RecordCounts::default(), batch.input_bytes);
        let (input, separator, mut through) = (batch.input, self.separator, Prefix::default());
        let advance = batch.read(&mut |line, content| {
            self.task.check_cancelled()?;
            let (start, (begins, ends)) = (ids.as_bytes().len(), content.edges());
            match content {
                _ if self.stops_at_bad && !bad.is_empty() => {}
                Content::Bad(problem) => bad.push((line, problem)),
                Content::Text("") | Content::Mended("") => counts.empty += 1,
                content => match self.encode_content(&content, &mut ids) {
                    Ok((bytes, spelled_specials)) => {
                        through = through.extended_to(ids.as_bytes());
                        counts.documents += u64::from(begins);
                        counts.mended += u64::from(matches!(content, Content::Mended(_)));
                        counts.spelled_specials += spelled_specials;
                        self.losses.iter_mut().for_each(|it| it.count(content.bytes(), &mut counts.lost_text));
                        records.push(EncodedRecord {
                            bytes,
                            through,
                            line: begins.then_some(line),
                            is_val: begins && held_out::is_val(input, content.document(), self.val_share),
                            ends,
                        });
                    }
                    // A fragment cannot be skipped: some of its document may be written already.
                    Err(failure) if failure.code == FailureCode::Cancelled || !(begins && ends) => return Err(failure),
                    Err(failure) => {
                        ids.truncate_bytes(start);
                        bad.push((
                            line,
                            BadRecordCause {
                                code: failure.code,
                                cause: failure.message.to_string(),
                                hint: failure.hint,
                            },
                        ));
                    }
                },
            }
            Ok(())
        })?;
        (counts.tokens, counts.bad) = (ids.count() as u64, bad.len() as u64);
        let is_text = |&id: &u32| id != separator.id && Some(id) != separator.paired;
        counts.unknown_tokens = self.tokenizer.reachable_unknown_id().filter(is_text).map_or(0, |id| count(&ids, id));
        Ok(Encoded { ids, records, bad, counts, input_bytes, advance })
    }

    /// Returns the byte range of the ids between the separators, and how many special tokens the text spells out.
    fn encode_content(&mut self, content: &Content, ids: &mut Ids) -> Result<(Range<usize>, u64)> {
        let (begins, ends) = content.edges();
        self.separator.id_at(false).filter(|_| begins).into_iter().for_each(|id| ids.push(id));
        let start = ids.as_bytes().len();
        match *content {
            Content::Text(text) | Content::Mended(text) => self.encoder.encode(text, ids, self.task)?,
            Content::Bytes { bytes, begins: true, .. } => self.encoder.encode_bytes(bytes, ids, self.task)?,
            Content::Bytes { bytes, .. } => self.encoder.encode_continuation(bytes, ids, self.task)?,
            Content::Bad(_) => {}
        }
        let bytes = start..ids.as_bytes().len();
        self.separator.id_at(true).filter(|_| ends).into_iter().for_each(|id| ids.push(id));
        Ok((bytes, self.tokenizer.count_special_texts(content.bytes())))
    }
}

pub fn count(ids: &Ids, id: u32) -> u64 {
    let dtype = ids.dtype();
    let wanted = &id.to_le_bytes()[..dtype.width()];
    ids.as_bytes().chunks_exact(dtype.width()).filter(|stored| *stored == wanted).count() as u64
}
