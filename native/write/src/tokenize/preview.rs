//! Previews a job from the start of its corpus. On a problem, it reports that and still shows what it can.

use std::time::Instant;

use serde::Serialize;
use ts_rs::TS;

use base::{
    failure::{Failure, Result},
    model::{Dtype, InputFormat, OnBadRecord, SpecialToken, Split},
    parallel,
    task::Task,
    text::{Opt, Text, text},
    wording::{counted, percent},
};
use corpus::{Batching, Content, Corpus, CorpusPosition, IgnoredFile};
use storage::walk;
use tokenizer::{
    Ids, Tokenizer, TokenizerInfo,
    pieces::{CONTEXT, TokenWindow},
};

use super::{TokenizeOptions, Unfinished, encode, forecast, report, unfinished::unfinished};
use crate::{output::folder, tasks};

const SHOWN_DOCUMENTS: usize = 5;
const SHOWN_TOKENS: usize = 160;
/// The sample ends after this much text or this many batches, whichever comes first.
const SAMPLE_BYTES: u64 = 1 << 20;
const SAMPLE_BATCHES: usize = 500;
const BATCH_BYTES: usize = 128 << 10;
/// Only this much of a document is encoded. The token count of a longer one is extrapolated.
const MAX_ENCODED_BYTES_PER_DOCUMENT: usize = 512 << 10;
/// Validation is usually a percent or so of the tokens.
const LOPSIDED_SHARE: f64 = 0.25;

#[derive(Debug, Serialize, TS)]
pub struct PreviewDocument {
    pub file: String,
    pub tokens: TokenWindow,
    /// Whether the document goes on.
    pub cut: bool,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Estimate {
    pub documents: u64,
    pub tokens: u64,
    /// Of the ids, without the shards' headers.
    pub output_bytes: u64,
    /// At the speed of the sample, which a job usually beats once its caches are warm.
    pub seconds: f64,
    /// The share of the sample's tokens that are the tokenizer's unknown token.
    pub unknown_share: f64,
    pub exact: bool,
}

#[derive(Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    pub files: u64,
    pub bytes: u64,
    pub formats: Vec<InputFormat>,
    pub ignored: Vec<IgnoredFile>,
    /// Text fields of the first record or schema.
    pub fields: Vec<String>,
    pub tokenizer: Option<TokenizerInfo>,
    pub separator: Option<SpecialToken>,
    pub separator_trails: bool,
    pub dtype: Option<Dtype>,
    /// The first train shard, and what some formats call it instead if it is the only one.
    pub first_file: String,
    pub sole_file: Option<String>,
    pub documents: Vec<PreviewDocument>,
    /// From a sample, unless `exact`.
    pub estimate: Option<Estimate>,
    pub warnings: Vec<Text>,
    /// Whether `out` holds output that only `overwrite` would replace.
    pub output_exists: bool,
    /// On the drive of `out`.
    pub free_bytes: Option<u64>,
    /// A job in `out` that can be resumed.
    pub unfinished: Option<Unfinished>,
    /// What would stop the job.
    pub problem: Option<Failure>,
}

pub fn preview(options: &TokenizeOptions, tokenizer: Result<&Tokenizer>, task: &Task) -> Result<Preview> {
    let mut preview = Preview::default();
    preview.problem = preview.fill(options, tokenizer, task).err();
    task.check_cancelled().map(|()| preview)
}

#[derive(Default)]
struct Sample {
    /// The tokens of each document, its separator included.
    lengths: Vec<u64>,
    input_bytes: u64,
    encoded_tokens: u64,
    unknown_tokens: u64,
    bad_records: u64,
    seconds: f64,
    exact: bool,
}

impl Preview {
    fn fill(&mut self, options: &TokenizeOptions, tokenizer: Result<&Tokenizer>, task: &Task) -> Result<()> {
        let trails = options.format.convention().separator_trails;
        self.tokenizer = tokenizer.as_ref().ok().map(|tokenizer| tokenizer.info_at(trails));
        self.separator_trails = trails;
        self.first_file = options.format.shard_name(&options.name, Split::Train, 0);
        self.sole_file = options.format.sole_name(Split::Train);
        self.output_exists = !folder::earlier_output(&options.out, options.format, &options.name).is_empty();
        self.free_bytes = forecast::free_bytes(&options.out);
        self.unfinished = unfinished(&options.out).ok().flatten();
        self.output_exists |= self.unfinished.is_some() || tasks::has_tasks(&options.out);
        let corpus = options.corpus(task)?;
        (self.files, self.bytes, self.ignored) = (corpus.inputs.len() as u64, corpus.bytes(), corpus.ignored.clone());
        self.formats = corpus.inputs.iter().map(|input| input.format).collect();
        self.formats.sort();
        self.formats.dedup();
        self.fields = corpus.text_fields();
        self.warnings = corpus.field_notes()?.into_iter().map(Text::from).collect();

        let tokenizer = tokenizer?;
        tokenizer.ensure_can_encode()?;
        let dtype = *self.dtype.insert(options.format.dtype_for(tokenizer.vocabulary.size().into()));
        let separator = self.separator.insert(tokenizer.separator_at(trails, options.separator.as_deref())?).id;
        let sample = self.sample(&corpus, options, tokenizer, separator, task)?;
        if sample.lengths.is_empty() && sample.exact {
            return Err(report::no_text("The corpus holds no text.".into()));
        }
        if !sample.lengths.is_empty() {
            let scale = self.bytes as f64 / sample.input_bytes.max(1) as f64;
            let scaled = |count: u64| (count as f64 * scale).round() as u64;
            let tokens = scaled(sample.lengths.iter().sum());
            let output_bytes = tokens * dtype.width() as u64;
            let threads = parallel::thread_count(options.threads) as f64;
            let estimate = Estimate {
                documents: scaled(sample.lengths.len() as u64),
                tokens,
                output_bytes,
                seconds: sample.seconds * tokens as f64 / sample.encoded_tokens as f64 / threads,
                unknown_share: sample.unknown_tokens as f64 / sample.encoded_tokens as f64,
                exact: sample.exact,
            };
            let skips = (sample.bad_records > 0).then(|| counted(sample.bad_records, "bad record"));
            let warnings = [
                skips.map(|count| format!("The sample holds {count}, which will be skipped.")),
                forecast::too_little_disk(options, output_bytes),
                forecast::many_unknown(sample.unknown_tokens, sample.encoded_tokens),
            ];
            self.warnings.extend(warnings.into_iter().flatten().map(Text::from));
            self.warnings.extend(lopsided(&sample, &estimate, options.val_every));
            self.estimate = Some(estimate);
        }
        options.check_output()
    }

    fn sample(
        &mut self,
        corpus: &Corpus,
        options: &TokenizeOptions,
        tokenizer: &Tokenizer,
        separator: u32,
        task: &Task,
    ) -> Result<Sample> {
        let mut encoder = tokenizer.encoder(options.special_text, Dtype::Uint32, SAMPLE_BYTES);
        let mut ids = Ids::new(Dtype::Uint32);
        let (mut sample, mut text_bytes) = (Sample { exact: true, ..Sample::default() }, 0);
        let batching =
            Batching { bytes: BATCH_BYTES, sample: true, takes_bytes: tokenizer.takes_bytes(), safe_cut: None };
        let (mut position, started) = (CorpusPosition::default(), Instant::now());
        for batch in corpus.batches(batching, position).take(SAMPLE_BATCHES) {
            let batch = batch?;
            let input = batch.input;
            sample.input_bytes += batch.input_bytes;
            let advance = batch.read(&mut |line, content| {
                let text = match content {
                    Content::Bad(problem) if options.on_bad_record == OnBadRecord::Stop => {
                        return Err(problem.at(input, position.line + line + 1));
                    }
                    Content::Bad(_) => {
                        sample.bad_records += 1;
                        return Ok(());
                    }
                    _ if content.bytes().is_empty() => return Ok(()),
                    _ => content.bytes(),
                };
                let starts_character = |&end: &usize| text[end] & 0xC0 != 0x80;
                let end = (MAX_ENCODED_BYTES_PER_DOCUMENT..text.len()).find(starts_character).unwrap_or(text.len());
                ids.clear();
                (!self.separator_trails).then(|| ids.push(separator));
                encoder.encode_bytes(&text[..end], &mut ids, task)?;
                self.separator_trails.then(|| ids.push(separator));
                sample.lengths.push(ids.count() as u64 * text.len() as u64 / end as u64);
                sample.encoded_tokens += ids.count() as u64;
                let unknown = tokenizer.unknown_id().filter(|&id| id != separator);
                sample.unknown_tokens += unknown.map_or(0, |id| encode::count(&ids, id));
                sample.exact &= end == text.len();
                text_bytes += text.len() as u64;
                if self.documents.len() < SHOWN_DOCUMENTS {
                    let mut ids = ids.to_vec();
                    ids.truncate(SHOWN_TOKENS + CONTEXT);
                    let shown = 0..ids.len().min(SHOWN_TOKENS);
                    let tokens = TokenWindow::decode(&tokenizer.vocabulary, Some(separator), &ids, shown, 0);
                    let file = walk::file_name(&input.source.path);
                    self.documents.push(PreviewDocument { file, tokens, cut: ids.len() > SHOWN_TOKENS });
                }
                Ok(())
            })?;
            position.advance(advance);
            if text_bytes >= SAMPLE_BYTES && sample.input_bytes < self.bytes {
                sample.exact = false;
                break;
            }
        }
        sample.exact &= position.input == corpus.inputs.len();
        sample.seconds = started.elapsed().as_secs_f64();
        Ok(sample)
    }
}

fn lopsided(sample: &Sample, estimate: &Estimate, val_every: u64) -> Option<Text> {
    if val_every == 0 {
        return None;
    }
    if estimate.documents == 1 {
        let cause = "The corpus is one document, so there will be no validation shard.";
        return Some(text!(
            "{} Without a marker, a text file is one document: {} can cut it at blank lines.",
            cause,
            Opt::Split
        ));
    }
    let share = if sample.lengths.len() as u64 == estimate.documents {
        sample.lengths.iter().step_by(val_every as usize).sum::<u64>() as f64 / estimate.tokens as f64
    } else {
        estimate.documents.div_ceil(val_every) as f64 / estimate.documents as f64
    };
    if share >= LOPSIDED_SHARE {
        let about = if estimate.exact { "" } else { "about " };
        Some(format!("The split is lopsided: validation would get {about}{} of the tokens.", percent(share)).into())
    } else {
        let cause = "The split is lopsided: validation would get only the first document.";
        (estimate.documents <= val_every).then(|| format!("{cause} Send documents to validation more often.").into())
    }
}
