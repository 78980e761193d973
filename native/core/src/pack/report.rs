//! What a finished job leaves in its manifest, and what it tells whoever ran it.

use std::path::Path;

use serde::Serialize;
use ts_rs::TS;

use super::{
    forecast,
    ledger::{self, BadRecord, Tally},
    manifest::{self, Manifest, WrittenShard},
    plan::Plan,
};
use crate::{
    corpus::IgnoredFile,
    formats::{Dtype, ShardFormat},
    task::Task,
    tokenizer::{SpecialText, SpecialToken, Tokenizer, TokenizerInfo},
    wording::{counted, percent},
};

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
    pub input_bytes: u64,
    pub seconds: f64,
    pub format: ShardFormat,
    pub dtype: Dtype,
    pub tokenizer: TokenizerInfo,
    pub separator: SpecialToken,
    pub shards: Vec<WrittenShard>,
    pub ignored: Vec<IgnoredFile>,
    pub notes: Vec<String>,
}

pub fn manifest(plan: Plan, tally: &Tally, shards: Vec<WrittenShard>) -> Manifest {
    Manifest {
        format_version: manifest::VERSION,
        written_by: manifest::WRITTEN_BY.into(),
        format: plan.format.convention().format,
        dtype: plan.style().dtype,
        separator_trails: plan.format.convention().separator_trails,
        tokenizer: Some(plan.tokenizer),
        separator: Some(plan.separator),
        options: Some(plan.options),
        inputs: plan.inputs,
        documents: tally.documents,
        tokens: tally.tokens,
        skipped: tally.empty + tally.bad,
        bad_records: tally.bad,
        mended_records: tally.mended,
        spelled_specials: tally.spelled_specials,
        unknown_tokens: tally.unknown_tokens,
        shards,
    }
}

pub fn report(
    manifest: Manifest,
    out: &Path,
    plan: Plan,
    tokenizer: &Tokenizer,
    ignored: Vec<IgnoredFile>,
    mut notes: Vec<String>,
    task: &Task,
) -> TokenizeReport {
    notes.extend(notes_on(&manifest, &plan).into_iter().flatten());
    notes.extend((plan.format.convention().advice)(&manifest));
    TokenizeReport {
        out: out.display().to_string(),
        records: manifest.documents + manifest.skipped,
        documents: manifest.documents,
        tokens: manifest.tokens,
        skipped: manifest.skipped,
        bad_records: manifest.bad_records,
        bad: ledger::first_listed(out),
        spelled_specials: manifest.spelled_specials,
        unknown_tokens: manifest.unknown_tokens,
        input_bytes: plan.inputs.iter().map(|input| input.bytes).sum(),
        seconds: task.seconds(),
        format: manifest.format,
        dtype: manifest.dtype,
        tokenizer: tokenizer.info_at(manifest.separator_trails),
        separator: plan.separator,
        shards: manifest.shards,
        ignored,
        notes,
    }
}

fn notes_on(manifest: &Manifest, plan: &Plan) -> [Option<String>; 6] {
    let split = match (manifest.documents, plan.options.val_every) {
        (1, 1..) => Some("The corpus is one document, so it went to train and there is no validation shard."),
        (_, 1) => Some("Every document went to validation, so there is no train shard."),
        _ => None,
    };
    let empty_files = plan.inputs.iter().filter(|input| input.bytes == 0);
    let empty = empty_files.clone().next().map(|first| {
        let count = counted(empty_files.count() as u64, "empty file");
        format!("The corpus has {count}, starting with {}. Check that it was copied whole.", first.file)
    });
    let some = |count: u64, noun| (count > 0).then(|| counted(count, noun));
    let fate = match plan.options.special_text {
        SpecialText::Plain => "encoded as ordinary text; --special-text parse would give their ids",
        SpecialText::Parse => "turned into their ids",
    };
    let unknown_share = percent(manifest.unknown_tokens as f64 / manifest.tokens.max(1) as f64);
    [
        split.map(String::from),
        empty,
        some(manifest.bad_records, "bad record").map(|count| format!("Skipped {count}, listed in {}.", ledger::FILE)),
        some(manifest.mended_records, "record")
            .map(|count| format!("Half a surrogate pair, which is no character, became U+FFFD in {count}.")),
        some(manifest.spelled_specials, "special token").map(|count| format!("Documents spell out {count}, {fate}.")),
        forecast::many_unknown(manifest.unknown_tokens, manifest.tokens).or(some(
            manifest.unknown_tokens,
            "unknown token",
        )
        .map(|count| format!("The shards hold {count} ({unknown_share})."))),
    ]
}
