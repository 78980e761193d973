//! Which documents go to validation whatever their place, and which inputs look as if they should.

use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use base::{
    text::{Opt, Text, text},
    wording::{counted, quoted_list},
};
use corpus::Input;

use super::TokenizePlan;

const HELD_OUT_WORDS: [&str; 8] = ["val", "valid", "validation", "test", "dev", "eval", "heldout", "holdout"];
const MAX_NAMED: usize = 5;

/// People compare runs across years by this choice, so it can never change.
pub fn is_val(input: &Input, text: &[u8], share: Option<f64>) -> bool {
    input.is_val || share.is_some_and(|share| ((xxh3_64(text) >> 11) as f64) < share * (1_u64 << 53) as f64)
}

fn is_held_out(name: &str) -> bool {
    let name = name.to_lowercase();
    let words = || name.split(|character: char| !character.is_alphabetic());
    words().any(|word| HELD_OUT_WORDS.contains(&word)) && !words().any(|word| word == "train")
}

/// The inputs that are named like a validation or test split and would go into train, each with its short name.
fn unmarked(TokenizePlan { inputs, options, .. }: &TokenizePlan) -> Vec<(&str, String)> {
    let files = || inputs.iter().filter(|input| !input.is_pipe());
    let holds_all = |folder: &&Path| files().all(|input| Path::new(&input.file).starts_with(folder));
    // The folders that all inputs share say nothing of any one.
    let shared = files().next().and_then(|first| Path::new(&first.file).ancestors().skip(1).find(holds_all));
    let goes_to_train = options.val_every != 1 && options.val_share != Some(1.0);
    let named = files().filter(|input| goes_to_train && !input.validation).filter_map(|input| {
        let inside = Path::new(&input.file).strip_prefix(shared?).ok()?;
        let is_named = inside.iter().any(|name| is_held_out(&name.to_string_lossy()));
        is_named.then(|| (&input.file[..], inside.display().to_string()))
    });
    named.collect()
}

/// The inputs to offer as validation. A test split is one only if nothing else is.
pub fn candidates(plan: &TokenizePlan) -> Vec<String> {
    let (tests, others): (Vec<_>, Vec<_>) =
        unmarked(plan).into_iter().partition(|(_, name)| name.to_lowercase().contains("test"));
    let has_other = !others.is_empty() || plan.inputs.iter().any(|input| input.validation);
    if has_other { others } else { tests }.into_iter().map(|(file, _)| file.into()).collect()
}

pub fn warning(plan: &TokenizePlan) -> Option<Text> {
    let names: Vec<_> = unmarked(plan).into_iter().map(|(_, name)| name).collect();
    (!names.is_empty()).then(|| {
        let listed =
            quoted_list(&names[..names.len().min(MAX_NAMED)]) + if names.len() > MAX_NAMED { ", …" } else { "" };
        text!(
            "The documents of {} named like a validation or test split go into train: {}. Leave them out, or make them \
             the validation with {}.",
            counted(names.len() as u64, "input"),
            listed,
            Opt::ValInput
        )
    })
}
