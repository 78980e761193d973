//! Previews a job from a sample of its corpus. On a problem, it reports that and still shows what it can.

use serde::Serialize;
use ts_rs::TS;

use base::{
    failure::{Failure, Result},
    model::{Dtype, InputFormat, SpecialToken, Split},
    parallel,
    task::Task,
    text::{Opt, Text, text},
    wording::{counted, percent},
};
use corpus::{IgnoredFile, Input};
use storage::walk;
use tokenizer::{Tokenizer, TokenizerInfo};

use super::{
    DocumentMarks, TokenizeOptions, TokenizePlan, Unfinished,
    append::FinishedSet,
    forecast, held_out, report,
    sample::{PreviewDocument, Sample, Sampler},
    unfinished::unfinished,
};
use crate::{output::folder, tasks};

const MAX_LISTED_INPUTS: usize = 1000;
/// Validation is usually a percent or so of the tokens.
const LOPSIDED_SHARE: f64 = 0.25;

#[derive(Debug, Serialize, TS)]
pub struct InputPreview {
    pub file: String,
    pub format: InputFormat,
    pub bytes: u64,
    /// Whether `open_text` can read it: it is uncompressed UTF-8.
    pub browsable: bool,
    /// Whether it goes to validation whole.
    pub validation: bool,
    /// Estimates.
    pub documents: Option<u64>,
    pub tokens: Option<u64>,
}

impl InputPreview {
    fn of(input: &Input) -> Self {
        let (source, format) = (&input.source, input.format);
        let browsable = input.is_plain() && !matches!(format, InputFormat::Parquet | InputFormat::Arrow);
        Self {
            file: source.path.display().to_string(),
            format,
            bytes: source.bytes,
            browsable,
            validation: input.is_val,
            documents: None,
            tokens: None,
        }
    }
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
    /// Whether a large file could be sampled only at its start, so that a sorted one would mislead.
    pub from_start_only: bool,
}

#[derive(Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    pub files: u64,
    pub bytes: u64,
    pub formats: Vec<InputFormat>,
    /// The first 1,000 files.
    pub inputs: Vec<InputPreview>,
    pub ignored: Vec<IgnoredFile>,
    /// Text fields of the first record or schema.
    pub fields: Vec<String>,
    pub tokenizer: Option<TokenizerInfo>,
    pub separator: Option<SpecialToken>,
    pub separator_trails: bool,
    /// The token at each document's other end, if it gets both BOS and EOS.
    pub paired_token: Option<SpecialToken>,
    pub dtype: Option<Dtype>,
    /// The first train shard, and what some formats call it instead if it is the only one.
    pub first_file: String,
    pub sole_file: Option<String>,
    pub documents: Vec<PreviewDocument>,
    /// From a sample, unless `exact`.
    pub estimate: Option<Estimate>,
    pub warnings: Vec<Text>,
    /// The inputs that are named like a validation split, and go into train.
    pub held_out: Vec<String>,
    /// If `out` holds a set that can be appended to, its options.
    pub appendable: Option<TokenizeOptions>,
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

impl Preview {
    fn fill(&mut self, options: &TokenizeOptions, tokenizer: Result<&Tokenizer>, task: &Task) -> Result<()> {
        self.separator_trails = options.marks().separator_trails();
        self.tokenizer = tokenizer.as_ref().ok().map(|tokenizer| tokenizer.info_at(self.separator_trails));
        self.first_file = options.format.shard_name(&options.name, Split::Train, 0);
        self.sole_file = options.format.sole_name(Split::Train);
        if let Ok(out) = walk::absolute(&options.out) {
            self.free_bytes = forecast::free_bytes(&out);
            self.unfinished = unfinished(&out).ok().flatten();
            self.output_exists = !folder::earlier_output(&out, options.format, &options.name).is_empty()
                || self.unfinished.is_some()
                || tasks::has_tasks(&out);
            self.output_exists &= !options.append;
            self.appendable = FinishedSet::read(&out).ok().map(|set| set.options());
        }
        options.ensure_no_pipe("be estimated")?;
        let corpus = options.corpus(task)?;
        (self.files, self.bytes, self.ignored) = (corpus.inputs.len() as u64, corpus.bytes(), corpus.ignored.clone());
        self.inputs = corpus.inputs.iter().take(MAX_LISTED_INPUTS).map(InputPreview::of).collect();
        self.formats = corpus.inputs.iter().map(|input| input.format).collect();
        self.formats.sort();
        self.formats.dedup();
        self.fields = corpus.text_fields();
        corpus.ensure_fields()?;

        let tokenizer = tokenizer?;
        let dtype = *self.dtype.insert(options.format.dtype_for(tokenizer.vocabulary.size().into()));
        let set = options.append.then(|| FinishedSet::read(&walk::absolute(&options.out)?)).transpose()?;
        let plan = match &set {
            Some(set) => set.plan_to_add(options, &corpus, tokenizer)?,
            None => TokenizePlan::new(options, &corpus, tokenizer, DocumentMarks::choose(options.marks(), tokenizer)?),
        };
        self.separator_trails = plan.separator().trails;
        self.held_out = held_out::candidates(&plan);
        (self.separator, self.paired_token) = (Some(plan.marks.separator.clone()), plan.marks.paired_token.clone());
        self.warnings.extend(report::warnings_before_start(&plan, tokenizer));
        let (mut sample, outcome) = Sampler::new(&corpus, options, tokenizer, plan.separator(), task).run();
        self.documents = std::mem::take(&mut sample.shown);
        outcome?;
        if !sample.lengths.is_empty() {
            self.estimate_from(&sample, options, &plan, dtype);
        } else if sample.is_whole {
            return Err(report::no_text("The corpus holds no text.".into()));
        }
        options.check_output()?;
        set.map_or_else(|| options.ensure_free_folder(&corpus), |set| set.ensure_new(&plan.inputs, task))
    }

    fn estimate_from(&mut self, sample: &Sample, options: &TokenizeOptions, plan: &TokenizePlan, dtype: Dtype) {
        for (input, counts) in self.inputs.iter_mut().zip(&sample.inputs) {
            (input.documents, input.tokens) =
                (Some(counts.documents.round() as u64), Some(counts.tokens.round() as u64));
        }
        let tokens = sample.inputs.iter().map(|counts| counts.tokens).sum::<f64>().round() as u64;
        let (output_bytes, encoded) = (tokens * dtype.width() as u64, sample.encoded_tokens.max(1) as f64);
        let estimate = Estimate {
            documents: sample.inputs.iter().map(|counts| counts.documents).sum::<f64>().round() as u64,
            tokens,
            output_bytes,
            seconds: sample.seconds * tokens as f64 / encoded / parallel::thread_count(options.threads) as f64,
            unknown_share: sample.unknown_tokens as f64 / encoded,
            exact: sample.exact,
            from_start_only: sample.from_start_only,
        };
        let skips = (sample.bad_records > 0).then(|| counted(sample.bad_records, "bad record"));
        let warnings = [
            skips.map(|count| format!("The sample holds {count}, which will be skipped.")),
            forecast::too_little_disk(options, output_bytes),
            forecast::many_unknown(sample.unknown_tokens, sample.encoded_tokens),
            forecast::lost_text(&sample.lost_text, if sample.exact { "the corpus" } else { "the sample" }),
        ];
        self.warnings.extend(warnings.into_iter().flatten().map(Text::from));
        let is_plain_text = self.formats.contains(&InputFormat::Text);
        self.warnings.extend(lopsided(sample, &estimate, plan, is_plain_text).filter(|_| !options.append));
        self.estimate = Some(estimate);
    }
}

fn lopsided(sample: &Sample, estimate: &Estimate, plan: &TokenizePlan, is_plain_text: bool) -> Option<Text> {
    let (val_every, val_share) = (plan.options.val_every, plan.options.val_share);
    if val_every == 0 && val_share.is_none() {
        return None;
    }
    if estimate.documents == 1 && sample.val_tokens == 0 {
        let cause = "The corpus is one document, so there will be no validation shard.";
        let advice = text!(" Without a marker, a text file is one document: {} can cut it at blank lines.", Opt::Split);
        return Some(text!("{}{}", cause, if is_plain_text { advice } else { Text::default() }));
    }
    if let Some(share) = val_share {
        let is_unlikely = sample.is_whole || share * (estimate.documents as f64) < 1.0;
        let verb = if sample.is_whole { "would" } else { "may" };
        let warning = text!("Validation {} get no document from so small a corpus. Raise {}.", verb, Opt::ValShare);
        return (sample.val_tokens == 0 && is_unlikely).then_some(warning);
    }
    let share = if sample.is_whole {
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
