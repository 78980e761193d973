//! A conversion keeps the ids, and records one tokenizer and one separator for them all. Those must be the data's own.

use base::{
    failure::{Failure, FailureCode, Result},
    text::{Opt, Text, text},
};
use dataset::{Dataset, LoadTokenizer, Mislabelling};
use manifest::Manifest;

/// Returns a warning if the tokenizer that the user chose may be wrong.
pub fn ensure_true(dataset: &Dataset, is_archive: bool, load: LoadTokenizer) -> Result<Option<Text>> {
    let chosen = dataset.tokenizer().map_or("", |tokenizer| &tokenizer.name);
    let warning = match dataset.mislabelling(is_archive, load)? {
        Some(Mislabelling::Mixed(parts)) => {
            let message = format!("{parts} One id means different text in each, so they cannot be one set.");
            let hint = "Convert each by itself, or tokenize them all with one tokenizer.";
            return Err(Failure::new(FailureCode::BadTokenizer, message, hint));
        }
        Some(Mislabelling::MadeWith(own)) => {
            let message = format!("These ids are {own}'s. They cannot be read or labelled as {chosen}'s.");
            let hint = text!(
                "Go back to the data's own tokenizer with {}. For another's ids, name that one with {}.",
                Opt::Tokenizer,
                Opt::Retokenize
            );
            return Err(Failure::new(FailureCode::BadTokenizer, message, hint));
        }
        Some(Mislabelling::Doubtful(agreement)) => {
            Some(format!("The set is labelled as {chosen}'s, which may be wrong: {agreement}.").into())
        }
        None => None,
    };
    let by_content = || if is_archive { Ok(None) } else { dataset.parts_marked_differently() };
    if let Some(parts) = manifests_that_differ(dataset).map_or_else(by_content, |parts| Ok(Some(parts)))? {
        let message = format!("{parts} As one set, their documents would run together.");
        return Err(Failure::new(
            FailureCode::UnsupportedInput,
            message,
            "Convert each by itself, or tokenize them alike.",
        ));
    }
    Ok(warning)
}

fn manifests_that_differ(dataset: &Dataset) -> Option<String> {
    let marks = |manifest: &Manifest| {
        let (separator, paired) =
            (&manifest.separator.as_ref()?.text, manifest.paired_token.as_ref().map_or("", |it| &it.text));
        let [before, after] = if manifest.separator_trails { [paired, separator] } else { [separator, paired] };
        Some(format!("{before}…{after}"))
    };
    let mut marked =
        dataset.folders.iter().filter_map(|folder| Some((folder.path.display(), marks(folder.manifest()?)?)));
    let (first, usual) = marked.next()?;
    let (other, own) = marked.find(|(_, own)| *own != usual)?;
    Some(format!("{first} marks its documents as {usual}, and {other} as {own}."))
}
