//! What a job would do, from the start of its corpus. It reports a problem and still shows what it can.

use serde::Serialize;
use ts_rs::TS;

use super::{TokenizeOptions, folder};
use crate::{
    corpus::{Batching, Corpus, IgnoredFile, InputFormat},
    failure::{Failure, FailureCode, Result},
    formats::Dtype,
    task::Task,
    tokenizer::{
        Ids, SpecialToken, Tokenizer, TokenizerInfo,
        pieces::{CONTEXT, TokenWindow},
    },
    walk,
    wording::percent,
};

const SHOWN_DOCUMENTS: usize = 5;
const SHOWN_TOKENS: usize = 160;
/// The sample ends after this much text or this many batches, whichever comes first.
const SAMPLE_BYTES: u64 = 1 << 20;
const SAMPLE_BATCHES: usize = 500;
const BATCHING: Batching = Batching { bytes: 128 << 10, sample: true };
/// A longer document's tokens are estimated from this much of it.
const ENCODED_OF_A_DOCUMENT: usize = 512 << 10;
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
    pub dtype: Option<Dtype>,
    pub documents: Vec<PreviewDocument>,
    /// From a sample, unless `exact`.
    pub estimate: Option<Estimate>,
    pub warnings: Vec<String>,
    /// Whether `out` holds output that only `overwrite` would replace.
    pub output_exists: bool,
    /// What would stop the job.
    pub problem: Option<Failure>,
}

pub fn preview(options: &TokenizeOptions, tokenizer: Result<&Tokenizer>, task: &Task) -> Result<Preview> {
    let mut preview = Preview::default();
    preview.problem = preview.fill(options, tokenizer, task).err();
    task.proceed().map(|()| preview)
}

#[derive(Default)]
struct Sample {
    /// The tokens of each document, its separator included.
    lengths: Vec<u64>,
    input_bytes: u64,
    exact: bool,
}

impl Preview {
    fn fill(&mut self, options: &TokenizeOptions, tokenizer: Result<&Tokenizer>, task: &Task) -> Result<()> {
        self.tokenizer = tokenizer.as_ref().ok().map(|tokenizer| tokenizer.info());
        self.output_exists = !folder::earlier_output(&options.out, &options.name).is_empty();
        let corpus = options.corpus()?;
        (self.files, self.bytes, self.ignored) = (corpus.inputs.len() as u64, corpus.bytes(), corpus.ignored.clone());
        self.formats = corpus.inputs.iter().map(|input| input.format).collect();
        self.formats.sort();
        self.formats.dedup();
        self.fields = corpus.text_fields()?;

        let tokenizer = tokenizer?;
        self.dtype = Some(tokenizer.dtype());
        let separator = self.separator.insert(tokenizer.separator(options.separator.as_deref())?).id;
        let sample = self.sample(&corpus, options, tokenizer, separator, task)?;
        if sample.lengths.is_empty() && sample.exact {
            let hint = "Check the input files and --text-field.";
            return Err(Failure::new(FailureCode::EmptyInput, "The corpus holds no text.", hint));
        }
        if !sample.lengths.is_empty() {
            let scale = self.bytes as f64 / sample.input_bytes.max(1) as f64;
            let scaled = |count: u64| (count as f64 * scale).round() as u64;
            let tokens = scaled(sample.lengths.iter().sum());
            let output_bytes = tokens * tokenizer.dtype().width() as u64;
            let estimate =
                Estimate { documents: scaled(sample.lengths.len() as u64), tokens, output_bytes, exact: sample.exact };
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
        for batch in corpus.batches(BATCHING).take(SAMPLE_BATCHES) {
            let batch = batch?;
            let file = walk::file_name(&batch.input.source.path);
            sample.input_bytes += batch.input_bytes;
            batch.read(&mut |text| {
                if text.is_empty() {
                    return Ok(());
                }
                let end =
                    (ENCODED_OF_A_DOCUMENT..text.len()).find(|&end| text.is_char_boundary(end)).unwrap_or(text.len());
                ids.clear();
                ids.push(separator);
                encoder.encode(&text[..end], &mut ids, task)?;
                sample.lengths.push(ids.count() as u64 * text.len() as u64 / end as u64);
                sample.exact &= end == text.len();
                text_bytes += text.len() as u64;
                if self.documents.len() < SHOWN_DOCUMENTS {
                    let mut ids = ids.to_vec();
                    ids.truncate(SHOWN_TOKENS + CONTEXT);
                    let shown = 0..ids.len().min(SHOWN_TOKENS);
                    let tokens = TokenWindow::decode(&tokenizer.vocabulary, Some(separator), &ids, shown, 0);
                    self.documents.push(PreviewDocument { file: file.clone(), tokens, cut: ids.len() > SHOWN_TOKENS });
                }
                Ok(())
            })?;
            if text_bytes >= SAMPLE_BYTES && sample.input_bytes < self.bytes {
                sample.exact = false;
                break;
            }
        }
        sample.exact &= sample.input_bytes == self.bytes;
        Ok(sample)
    }
}

fn lopsided(sample: &Sample, estimate: &Estimate, val_every: u64) -> Option<String> {
    if val_every == 0 {
        return None;
    }
    let one_document_a_file = "Without a marker, a text file is one document.";
    if estimate.documents == 1 {
        return Some(format!(
            "The corpus is one document, so there will be no validation shard. {one_document_a_file}"
        ));
    }
    let share = if sample.lengths.len() as u64 == estimate.documents {
        sample.lengths.iter().step_by(val_every as usize).sum::<u64>() as f64 / estimate.tokens as f64
    } else {
        estimate.documents.div_ceil(val_every) as f64 / estimate.documents as f64
    };
    if share >= LOPSIDED_SHARE {
        let about = if estimate.exact { "" } else { "about " };
        Some(format!("The split is lopsided: validation would get {about}{} of the tokens.", percent(share)))
    } else {
        let cause = "The split is lopsided: validation would get only the first document.";
        (estimate.documents <= val_every).then(|| format!("{cause} Send documents to it more often."))
    }
}
