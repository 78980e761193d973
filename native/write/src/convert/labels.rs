//! A conversion keeps the ids, and records one tokenizer and one separator for them all. Those must be the data's own.

use base::{
    failure::{Failure, FailureCode, Result},
    text::{Opt, Text, text},
};
use dataset::{Dataset, LoadTokenizer, Mislabelling};
use manifest::Manifest;

/// Returns a warning if the tokenizer that the user chose may be wrong.
pub fn ensure_true(dataset: &Dataset, load: LoadTokenizer) -> Result<Option<Text>> {
    let chosen = dataset.tokenizer().map_or("", |tokenizer| &tokenizer.name);
    let warning = match dataset.mislabelling(load)? {
        Some(Mislabelling::Mixed(parts)) => {
            let message = format!("{parts} One id means different text in each, so they cannot be one set.");
            let hint = "Convert each by itself, or tokenize them all with one tokenizer.";
            return Err(Failure::new(FailureCode::BadTokenizer, message, hint));
        }
        Some(Mislabelling::MadeWith(own)) => {
            let message =
                format!("These ids are {own}'s. Converting keeps them, so it cannot label them as {chosen}'s.");
            let hint = text!(
                "Go back to the data's own tokenizer with {}. For other ids, tokenize the corpus again: --retokenize, \
                 which will do that from shards, is not available yet.",
                Opt::Tokenizer
            );
            return Err(Failure::new(FailureCode::BadTokenizer, message, hint));
        }
        Some(Mislabelling::Doubtful(agreement)) => {
            Some(format!("The set is labelled as {chosen}'s, which may be wrong: {agreement}.").into())
        }
        None => None,
    };
    ensure_same_marks(dataset).map(|()| warning)
}

fn ensure_same_marks(dataset: &Dataset) -> Result<()> {
    let marks = |manifest: &Manifest| {
        let (separator, paired) =
            (&manifest.separator.as_ref()?.text, manifest.paired_token.as_ref().map_or("", |it| &it.text));
        let [before, after] = if manifest.separator_trails { [paired, separator] } else { [separator, paired] };
        Some(format!("{before}…{after}"))
    };
    let mut marked =
        dataset.folders.iter().filter_map(|folder| Some((folder.path.display(), marks(folder.manifest()?)?)));
    let Some((first, usual)) = marked.next() else { return Ok(()) };
    marked.find(|(_, own)| *own != usual).map_or(Ok(()), |(other, own)| {
        let message =
            format!("{first} marks its documents as {usual}, and {other} as {own}, so they cannot be one set.");
        Err(Failure::new(FailureCode::UnsupportedInput, message, "Convert each by itself, or tokenize them alike."))
    })
}
