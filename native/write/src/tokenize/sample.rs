//! Reads a little of each input, to estimate what the whole corpus holds.

use std::time::Instant;

use serde::Serialize;
use ts_rs::TS;

use base::{
    failure::Result,
    model::{Dtype, OnBadRecord},
    task::Task,
};
use corpus::{Batching, Content, Corpus, CorpusPosition, Input};
use manifest::LostText;
use storage::walk;
use tokenizer::{
    Encoder, Ids, LossCounter, Tokenizer,
    pieces::{CONTEXT, TokenWindow},
};

use super::{TokenizeOptions, encode, held_out};
use crate::pipeline::Separator;

const SHOWN_DOCUMENTS: usize = 5;
const SHOWN_TOKENS: usize = 160;
/// Documents are counted in this much text, which the sampled files share. Reading is far cheaper than encoding.
const READ_BYTES: u64 = 16 << 20;
const ENCODED_BYTES: u64 = 1 << 20;
const MIN_ENCODED_BYTES_PER_FILE: u64 = 32 << 10;
const MAX_FILES: usize = 48;
/// For a corpus so small that all of it can be encoded.
const MAX_SMALL_FILES: usize = 500;
/// A large file is read at this many places if its format allows, since it may be sorted by source.
const PLACES_PER_FILE: u64 = 8;
const BATCH_BYTES: usize = 128 << 10;

#[derive(Debug, Serialize, TS)]
pub struct PreviewDocument {
    pub file: String,
    pub tokens: TokenWindow,
    /// Whether the document goes on.
    pub cut: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub documents: f64,
    pub tokens: f64,
}

#[derive(Default)]
pub struct Sample {
    /// The estimate for each input.
    pub inputs: Vec<Counts>,
    /// The first documents of the sampled files, in turn.
    pub shown: Vec<PreviewDocument>,
    /// The tokens of each document that was read, its marks included.
    pub lengths: Vec<u64>,
    /// Of those that go to validation by their input or their text.
    pub val_tokens: u64,
    pub encoded_tokens: u64,
    pub unknown_tokens: u64,
    pub lost_text: LostText,
    pub bad_records: u64,
    /// Spent encoding.
    pub seconds: f64,
    /// Whether every document was read, and whether every one was encoded too.
    pub is_whole: bool,
    pub exact: bool,
    pub from_start_only: bool,
}

/// Every file if they are few. Otherwise files at even steps through the corpus's bytes, and the first of each folder
/// and format, so that no source goes unseen.
fn files_to_sample(corpus: &Corpus) -> Vec<usize> {
    let (inputs, total) = (&corpus.inputs, corpus.bytes());
    if inputs.len() <= if total <= ENCODED_BYTES { MAX_SMALL_FILES } else { MAX_FILES } {
        return (0..inputs.len()).collect();
    }
    let is_alike = |a: &Input, b: &Input| {
        (a.format, a.is_plain(), a.source.path.parent()) == (b.format, b.is_plain(), b.source.path.parent())
    };
    let firsts: Vec<_> = (0..inputs.len()).filter(|&it| it == 0 || !is_alike(&inputs[it - 1], &inputs[it])).collect();
    let (step, mut end) = (total.div_ceil(MAX_FILES as u64 / 2).max(1), 0);
    let at_steps = (0..inputs.len()).filter(|&index| {
        let start = end;
        end += inputs[index].source.bytes;
        (start + step / 2) / step < (end + step / 2) / step
    });
    let mut chosen: Vec<_> =
        firsts.iter().copied().step_by(firsts.len().div_ceil(MAX_FILES / 2)).chain(at_steps).collect();
    chosen.sort_unstable();
    chosen.dedup();
    chosen
}

pub struct Sampler<'a> {
    corpus: &'a Corpus<'a>,
    options: &'a TokenizeOptions,
    tokenizer: &'a Tokenizer,
    separator: Separator,
    encoder: Encoder<'a>,
    losses: Option<LossCounter<'a>>,
    task: &'a Task,
    /// Each with its number in its file.
    shown: Vec<(usize, PreviewDocument)>,
    sample: Sample,
}

/// What was read from one place in a file.
#[derive(Default)]
struct Stretch {
    counts: Counts,
    file_bytes: u64,
    text_bytes: u64,
    encoded_bytes: u64,
    encoded_tokens: u64,
}

impl<'a> Sampler<'a> {
    pub fn new(
        corpus: &'a Corpus,
        options: &'a TokenizeOptions,
        tokenizer: &'a Tokenizer,
        separator: Separator,
        task: &'a Task,
    ) -> Self {
        let (encoder, losses) =
            (tokenizer.encoder(options.special_text, Dtype::Uint32, ENCODED_BYTES), LossCounter::new(tokenizer));
        Self { corpus, options, tokenizer, separator, encoder, losses, task, shown: vec![], sample: Sample::default() }
    }

    /// The sample holds what was read before any failure.
    pub fn run(mut self) -> (Sample, Result<()>) {
        let outcome = self.sample_files();
        self.shown.sort_by_key(|&(number, _)| number);
        (
            Sample {
                shown: self.shown.into_iter().map(|(_, shown)| shown).take(SHOWN_DOCUMENTS).collect(),
                ..self.sample
            },
            outcome,
        )
    }

    fn sample_files(&mut self) -> Result<()> {
        let (inputs, chosen) = (&self.corpus.inputs, files_to_sample(self.corpus));
        let chosen_bytes: u64 = chosen.iter().map(|&index| inputs[index].source.bytes).sum();
        (self.sample.is_whole, self.sample.exact) = (chosen.len() == inputs.len(), true);
        let mut densities = Vec::new();
        for &index in &chosen {
            let share = inputs[index].source.bytes as f64 / chosen_bytes.max(1) as f64;
            let encoded_bytes = ((ENCODED_BYTES as f64 * share).ceil() as u64).max(MIN_ENCODED_BYTES_PER_FILE);
            let read_bytes = (READ_BYTES / chosen.len() as u64).max(encoded_bytes);
            densities.push(self.sample_file(index, read_bytes, encoded_bytes)?);
        }
        self.sample.exact &= self.sample.is_whole;
        // A file that was not sampled goes by the nearest one before it that has any text.
        let estimate = |(index, input): (usize, &Input)| {
            let before = chosen.partition_point(|&sampled| sampled <= index);
            let mut nearest = (0..before).rev().chain(before..chosen.len());
            let found = nearest.find(|&it| chosen[it] == index || densities[it].documents > 0.0);
            let (density, bytes) = (found.map_or_else(Counts::default, |it| densities[it]), input.source.bytes as f64);
            Counts { documents: density.documents * bytes, tokens: density.tokens * bytes }
        };
        self.sample.inputs = inputs.iter().enumerate().map(estimate).collect();
        Ok(())
    }

    /// Returns the counts for each byte of the file.
    fn sample_file(&mut self, index: usize, read_bytes: u64, encoded_bytes: u64) -> Result<Counts> {
        let (size, mut places) =
            (self.corpus.inputs[index].source.bytes, vec![(CorpusPosition { input: index, offset: 0, line: 0 }, 0)]);
        for place in (1..PLACES_PER_FILE).filter(|_| size > read_bytes) {
            places.extend(self.corpus.position_near(index, size / PLACES_PER_FILE * place)?);
        }
        places.dedup_by_key(|(position, _)| position.offset);
        let (count, mut density) = (places.len() as u64, Counts::default());
        for (position, byte) in places {
            let Stretch { counts, file_bytes, .. } = self.read(position, read_bytes / count, encoded_bytes / count)?;
            self.sample.from_start_only |= count == 1 && file_bytes < size;
            let bytes = (file_bytes.saturating_sub(byte).max(1) * count) as f64;
            density.documents += counts.documents / bytes;
            density.tokens += counts.tokens / bytes;
        }
        Ok(density)
    }

    fn read(&mut self, start: CorpusPosition, read_bytes: u64, encoded_bytes: u64) -> Result<Stretch> {
        let batching =
            Batching { bytes: BATCH_BYTES, sample: true, takes_bytes: self.tokenizer.takes_bytes(), safe_cut: None };
        let (corpus, mut position, mut stretch) = (self.corpus, start, Stretch::default());
        for (batch, batches) in corpus.batches(batching, start).zip(1..) {
            let batch = batch?;
            let input = batch.input;
            stretch.file_bytes += batch.input_bytes;
            let advance = batch.read(&mut |line, content| {
                self.task.check_cancelled()?;
                match content {
                    Content::Bad(_) if self.options.on_bad_record == OnBadRecord::Skip => self.sample.bad_records += 1,
                    Content::Bad(problem) if start.offset == 0 => {
                        return Err(problem.at(input, position.line + line + 1));
                    }
                    // Its line is known only to a job, which reads from the start.
                    Content::Bad(_) => {}
                    _ if content.bytes().is_empty() => {}
                    _ => {
                        let shown_as = (start.offset == 0).then_some(input);
                        let tokens = self.add_document(content.bytes(), shown_as, encoded_bytes, &mut stretch)?;
                        if held_out::is_val(input, content.bytes(), self.options.val_share) {
                            self.sample.val_tokens += tokens;
                        }
                    }
                }
                Ok(())
            })?;
            position.advance(advance);
            if position.input != start.input || stretch.text_bytes.max(batches * BATCH_BYTES as u64) > read_bytes {
                break;
            }
        }
        self.sample.is_whole &= start.offset == 0 && position.input != start.input;
        Ok(stretch)
    }

    /// Encodes it while the stretch is under `encoded_bytes`, and after that goes by its size. Returns its tokens.
    fn add_document(
        &mut self,
        text: &[u8],
        shown_as: Option<&Input>,
        encoded_bytes: u64,
        stretch: &mut Stretch,
    ) -> Result<u64> {
        let number = stretch.counts.documents as usize;
        let shown_as = shown_as.filter(|_| {
            number < SHOWN_DOCUMENTS && self.shown.iter().filter(|it| it.0 <= number).count() < SHOWN_DOCUMENTS
        });
        let allowed = encoded_bytes.saturating_sub(stretch.encoded_bytes).max(if shown_as.is_some() {
            32 * SHOWN_TOKENS as u64
        } else {
            0
        });
        let end = (allowed as usize..text.len()).find(|&end| text[end] & 0xC0 != 0x80).unwrap_or(text.len());
        let (mut ids, started) = (Ids::new(Dtype::Uint32), Instant::now());
        if end > 0 {
            self.encoder.encode_bytes(&text[..end], &mut ids, self.task)?;
            self.losses.iter_mut().for_each(|losses| losses.count(&text[..end], &mut self.sample.lost_text));
            self.sample.seconds += started.elapsed().as_secs_f64();
        }
        let (encoded, unknown) =
            (ids.count() as u64, self.tokenizer.unknown_id().filter(|&id| id != self.separator.id));
        (stretch.encoded_bytes, stretch.encoded_tokens) =
            (stretch.encoded_bytes + end as u64, stretch.encoded_tokens + encoded);
        let rest = (text.len() - end) as f64 * stretch.encoded_tokens as f64 / stretch.encoded_bytes.max(1) as f64;
        let tokens = (encoded + self.separator.tokens_per_document()) as f64 + rest;
        stretch.counts = Counts { documents: stretch.counts.documents + 1.0, tokens: stretch.counts.tokens + tokens };
        stretch.text_bytes += text.len() as u64;
        self.sample.lengths.push(tokens as u64);
        self.sample.encoded_tokens += encoded;
        self.sample.unknown_tokens += unknown.map_or(0, |id| encode::count(&ids, id));
        self.sample.exact &= end == text.len();
        if let Some(input) = shown_as {
            let [before, after] = [false, true].map(|after| self.separator.id_at(after));
            let ids: Vec<_> = before.into_iter().chain(ids.iter()).chain(after).take(SHOWN_TOKENS + CONTEXT).collect();
            let (shown, vocabulary) = (0..ids.len().min(SHOWN_TOKENS), &self.tokenizer.vocabulary);
            let tokens = TokenWindow::decode(vocabulary, Some(self.separator.id), &ids, shown, 0);
            let file = walk::file_name(&input.source.path);
            self.shown.push((number, PreviewDocument { file, tokens, cut: ids.len() > SHOWN_TOKENS }));
        }
        Ok(tokens as u64)
    }
}
