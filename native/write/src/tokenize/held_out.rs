//! Warns of inputs that are named like a validation or test split, since a job deals their documents out like any others.

use std::path::Path;

use base::{
    text::{Opt, Text, text},
    wording::{counted, quoted_list},
};

use super::TokenizePlan;

const HELD_OUT_WORDS: [&str; 8] = ["val", "valid", "validation", "test", "dev", "eval", "heldout", "holdout"];
const MAX_NAMED: usize = 5;

fn is_held_out(name: &str) -> bool {
    let name = name.to_lowercase();
    let words = || name.split(|character: char| !character.is_alphabetic());
    words().any(|word| HELD_OUT_WORDS.contains(&word)) && !words().any(|word| word == "train")
}

pub fn warning(TokenizePlan { inputs, options, .. }: &TokenizePlan) -> Option<Text> {
    let paths = || inputs.iter().map(|input| Path::new(&input.file));
    // The folders that all inputs share say nothing of any one.
    let shared = paths().next()?.ancestors().skip(1).find(|above| paths().all(|path| path.starts_with(above)))?;
    let inside = paths().filter_map(|path| path.strip_prefix(shared).ok());
    let held_out = inside.filter(|path| path.iter().any(|name| is_held_out(&name.to_string_lossy())));
    let names: Vec<_> = held_out.map(|path| path.display().to_string()).collect();
    (!names.is_empty() && options.val_every != 1).then(|| {
        let listed =
            quoted_list(&names[..names.len().min(MAX_NAMED)]) + if names.len() > MAX_NAMED { ", …" } else { "" };
        text!(
            "The documents of {} named like a validation or test split go into train: {}. To keep them apart, leave \
             them out, and tokenize them by themselves with {}.",
            counted(names.len() as u64, "input"),
            listed,
            Opt::ValEvery.set_to(1)
        )
    })
}
