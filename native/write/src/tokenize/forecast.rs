//! Warnings to give early, before most of a job's time is spent.

use std::path::Path;

use base::wording::{counted, exact, percent};
use manifest::LostText;
use storage::{access, walk};

use super::TokenizeOptions;

const HIGH_UNKNOWN_SHARE: f64 = 0.01;

/// Free space on the folder's drive. The folder need not exist yet.
pub fn free_bytes(out: &Path) -> Option<u64> {
    walk::absolute(out).ok()?.ancestors().find_map(|folder| access::available_space(folder).ok())
}

/// `output_bytes` is what is still to be written.
pub fn too_little_disk(options: &TokenizeOptions, output_bytes: u64) -> Option<String> {
    let (copies, reason) =
        if options.shuffle.is_some() { (2, " (a shuffle writes everything twice)") } else { (1, "") };
    let (needed, free) = (copies * output_bytes, free_bytes(&options.out)?);
    let [needed_mb, free_mb] = [needed, free].map(|bytes| exact(bytes / 1_000_000));
    (needed > free).then(|| format!("The job needs about {needed_mb} MB of disk{reason}, and {free_mb} MB are free."))
}

pub fn many_unknown(unknown_tokens: u64, tokens: u64) -> Option<String> {
    let share = unknown_tokens as f64 / tokens.max(1) as f64;
    (share > HIGH_UNKNOWN_SHARE).then(|| {
        format!("The unknown token is {} of the tokens: this tokenizer does not cover the text.", percent(share))
    })
}

/// `place` is what was counted, such as "the sample".
pub fn lost_text(LostText { line_breaks, characters, examples }: &LostText, place: &str) -> Option<String> {
    let name = |&character: &char| match character {
        '\t' => "tab".into(),
        _ if character.is_alphanumeric() || character.is_ascii_graphic() => format!("'{character}'"),
        _ => format!("U+{:04X}", u32::from(character)),
    };
    let examples: Vec<_> = examples.iter().map(name).collect();
    let losses = [
        (*characters > 0).then(|| format!("{}, such as {}", counted(*characters, "character"), examples.join(" "))),
        (*line_breaks > 0).then(|| counted(*line_breaks, "line break")),
    ];
    let losses = losses.into_iter().flatten().collect::<Vec<_>>().join(", and ");
    (!losses.is_empty()).then(|| {
        format!(
            "Text is lost: from {place}, the tokenizer drops {losses}. One with a token for every byte would keep all."
        )
    })
}
