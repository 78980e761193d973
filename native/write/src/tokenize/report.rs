//! The manifest and the report of a finished tokenizing job.

use std::{collections::BTreeMap, path::Path};

use serde::Serialize;
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode},
    model::{Dtype, InputFormat, SpecialText, SpecialToken, Split},
    task::Task,
    text::{Opt, Text, text},
    wording::{counted, percent},
};
use corpus::IgnoredFile;
use dataset::{Dataset, LoadTokenizer};
use formats::ShardFormat;
use manifest::{AppendRecord, LostText, Manifest, WrittenShard};
use tokenizer::{Tokenizer, TokenizerInfo};

use super::{
    forecast, held_out,
    plan::TokenizePlan,
    records::{self, BadRecord, RecordCounts},
};

/// In a trial with a few sentences, the shares of the splits mean nothing.
const MIN_LOPSIDED_TOKENS: u64 = 10_000;

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TokenizeReport {
    pub out: String,
    /// Always `documents` plus `skipped`.
    pub records: u64,
    pub documents: u64,
    /// Separators included.
    pub tokens: u64,
    /// Null, empty and bad records.
    pub skipped: u64,
    pub bad_records: u64,
    /// The first 1,000 of them. `shardscope.skipped.jsonl` in the folder lists all.
    pub bad: Vec<BadRecord>,
    /// Special tokens that documents spell out.
    pub spelled_specials: u64,
    pub unknown_tokens: u64,
    pub lost_text: LostText,
    pub input_bytes: u64,
    /// Whether an earlier run did a part of the work, which `seconds` then does not cover.
    pub resumed: bool,
    pub seconds: f64,
    pub format: ShardFormat,
    pub dtype: Dtype,
    pub tokenizer: TokenizerInfo,
    pub separator: SpecialToken,
    pub separator_trails: bool,
    /// The token at each document's other end, if it has both BOS and EOS.
    pub paired_token: Option<SpecialToken>,
    pub shards: Vec<WrittenShard>,
    /// What the latest append added. The other figures are of the whole set.
    pub appended: Option<AppendRecord>,
    pub ignored: Vec<IgnoredFile>,
    pub notes: Vec<Text>,
}

pub fn manifest(plan: TokenizePlan, counts: &RecordCounts, shards: Vec<WrittenShard>) -> Manifest {
    Manifest {
        format: plan.format.convention().format,
        dtype: plan.style().dtype,
        separator_trails: plan.separator().trails,
        tokenizer: Some(plan.tokenizer),
        separator: Some(plan.marks.separator),
        paired_token: plan.marks.paired_token,
        options: Some(plan.options),
        inputs: plan.inputs,
        documents: counts.documents,
        tokens: counts.tokens,
        skipped: counts.empty + counts.bad,
        bad_records: counts.bad,
        mended_records: counts.mended,
        spelled_specials: counts.spelled_specials,
        unknown_tokens: counts.unknown_tokens,
        lost_text: counts.lost_text.clone(),
        shards,
        ..Manifest::default()
    }
}

pub fn report(
    manifest: Manifest,
    out: &Path,
    plan: TokenizePlan,
    tokenizer: &Tokenizer,
    ignored: Vec<IgnoredFile>,
    task: &Task,
) -> TokenizeReport {
    let mut notes = warnings_before_start(&plan, tokenizer);
    notes.extend(notes_on(&manifest, &plan).into_iter().flatten());
    notes.extend((plan.format.convention().advice)(&manifest).map(Text::from));
    TokenizeReport {
        out: out.display().to_string(),
        records: manifest.documents + manifest.skipped,
        documents: manifest.documents,
        tokens: manifest.tokens,
        skipped: manifest.skipped,
        bad_records: manifest.bad_records,
        bad: records::first_listed(out),
        spelled_specials: manifest.spelled_specials,
        unknown_tokens: manifest.unknown_tokens,
        lost_text: manifest.lost_text,
        resumed: task.counters().tokens_before > 0,
        input_bytes: manifest.inputs.iter().map(|input| input.bytes).sum(),
        seconds: task.seconds(),
        format: manifest.format,
        dtype: manifest.dtype,
        tokenizer: tokenizer.info_at(manifest.separator_trails),
        separator: plan.marks.separator,
        separator_trails: manifest.separator_trails,
        paired_token: plan.marks.paired_token,
        shards: manifest.shards,
        appended: manifest.appends.last().copied(),
        ignored,
        notes,
    }
}

/// The report of the job that made a dataset, as far as its manifest keeps it.
pub fn of_finished(dataset: &Dataset, load: LoadTokenizer) -> Option<TokenizeReport> {
    let [folder] = &dataset.folders[..] else { return None };
    let manifest = folder.manifest().filter(|it| folder.whole && it.cleaning.is_none() && it.retokenized.is_none())?;
    let tokenizer = dataset::recorded_in(folder, load)?;
    let plan = TokenizePlan::of_finished(manifest)?;
    let report = report(manifest.clone(), &folder.path, plan, &tokenizer, vec![], &Task::default());
    Some(TokenizeReport { seconds: 0.0, ..report })
}

/// What the plan alone shows.
pub fn warnings_before_start(plan: &TokenizePlan, tokenizer: &Tokenizer) -> Vec<Text> {
    let is_piped_text = plan.inputs.iter().any(|input| input.is_pipe() && input.format == Some(InputFormat::Text));
    let piped = (is_piped_text && plan.options.input_format.is_none()).then(|| {
        text!("Standard input is read as plain text. If it is a table, use {}.", Opt::InputFormat.set_to("csv"))
    });
    field_notes(plan)
        .chain(plan.marks.warnings(plan.format, tokenizer))
        .chain(held_out::warning(plan))
        .chain(piped)
        .chain(tokenizer.slowness().map(Text::from))
        .collect()
}

/// One for each field that is read in place of the requested one.
pub fn field_notes(plan: &TokenizePlan) -> impl Iterator<Item = Text> {
    let mut files = BTreeMap::new();
    plan.inputs.iter().flat_map(|input| &input.field).for_each(|field| *files.entry(field).or_default() += 1);
    files.into_iter().map(|(field, files)| {
        let (files, wanted) = (counted(files, "file"), &plan.options.text_field);
        format!("The text is taken from \"{field}\" in {files} with no field \"{wanted}\".").into()
    })
}

fn notes_on(manifest: &Manifest, plan: &TokenizePlan) -> [Option<Text>; 7] {
    let val: u64 = manifest.shards.iter().filter(|shard| shard.split == Split::Val).map(|shard| shard.tokens).sum();
    let split = match (manifest.documents, plan.options.val_every) {
        _ if val == manifest.tokens => Some("Every document went to validation, so there is no train shard.".into()),
        _ if val == 0 && plan.options.val_share.is_some() => {
            Some("No document fell in the validation share, so there is no validation shard.".into())
        }
        (1, 1..) => Some("The corpus is one document, so it went to train and there is no validation shard.".into()),
        (_, 3..) if val > MIN_LOPSIDED_TOKENS.max(manifest.tokens / 2) => Some(format!(
            "The split is lopsided: validation got {} of the tokens.",
            percent(val as f64 / manifest.tokens as f64)
        )),
        _ => None,
    };
    let empty_files = manifest.inputs.iter().filter(|input| input.bytes == 0);
    let empty = empty_files.clone().next().map(|first| {
        let count = counted(empty_files.count() as u64, "empty file");
        format!("The corpus has {count}, starting with {}. Check that it was copied whole.", first.file)
    });
    let some = |count: u64, noun| (count > 0).then(|| counted(count, noun));
    let fate = match plan.options.special_text {
        SpecialText::Plain => {
            text!("encoded as ordinary text; {} would give their ids", Opt::SpecialText.set_to("parse"))
        }
        SpecialText::Parse => "turned into their ids".into(),
    };
    let unknown_share = percent(manifest.unknown_tokens as f64 / manifest.tokens.max(1) as f64);
    let few_unknown = some(manifest.unknown_tokens, "unknown token")
        .map(|count| format!("The shards hold {count} ({unknown_share})."));
    [
        split.map(Text::from),
        empty.map(Text::from),
        some(manifest.bad_records, "bad record")
            .map(|count| text!("Skipped {}, listed in {}.", count, manifest::SKIPPED_FILE)),
        some(manifest.mended_records, "record")
            .map(|count| text!("Half a surrogate pair, which is no character, became U+FFFD in {}.", count)),
        some(manifest.spelled_specials, "special token").map(|count| text!("Documents spell out {}, {}.", count, fate)),
        forecast::lost_text(&manifest.lost_text, "the corpus").map(Text::from),
        forecast::many_unknown(manifest.unknown_tokens, manifest.tokens).or(few_unknown).map(Text::from),
    ]
}

pub fn no_text(message: String) -> Failure {
    Failure::new(FailureCode::EmptyInput, message, text!("Check the input files and {}.", Opt::TextField))
}
