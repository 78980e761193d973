//! How a dataset's ids are to be read: with which tokenizer, which separator, and on what evidence.

use std::{path::Path, sync::Arc};

use base::{
    failure::{Failure, FailureCode, Result},
    text::{Opt, Text, text},
    wording::exact,
};
use storage::access;
use tokenizer::{BUILT_IN, Tokenizer};

use crate::{Dataset, LoadTokenizer, OpenOptions, agreement::Agreement};

const SAMPLES: u64 = 8;
const SAMPLE_TOKENS: u64 = 512;
const MIN_AGREEMENT: f64 = 0.95;
/// At this agreement the search stops, and the remaining tokenizers are not loaded.
const CONCLUSIVE_AGREEMENT: f64 = 0.99;
/// With fewer pairs than this, low agreement does not rule a tokenizer out.
const MIN_PAIRS: u64 = 20;
/// How many tokens at the start of the data are searched for the separator.
const PREFIX_TOKENS: u64 = 1 << 15;
/// Separators have the first or the last few ids of a vocabulary.
const FIRST_IDS: u32 = 4;

#[derive(Default)]
pub struct Interpretation {
    pub tokenizer: Option<Arc<Tokenizer>>,
    /// Whether the tokenizer was inferred from the data, not named by the user or the metadata. Checks report no error
    /// on the strength of a guess.
    pub guessed: bool,
    pub tokenizer_evidence: Text,
    pub separator: Option<u32>,
    /// Whether a separator ends its document, as opposed to starting it.
    pub separator_trails: bool,
    pub separator_evidence: Text,
}

pub fn interpret(dataset: &Dataset, options: &OpenOptions, load: LoadTokenizer) -> Result<Interpretation> {
    let mut found = Interpretation::default();
    (found.tokenizer, found.tokenizer_evidence) = match &options.tokenizer {
        Some(source) => (Some(load(source)?), "You chose it.".into()),
        None => match declared_tokenizer(dataset, load) {
            Some((tokenizer, evidence)) => (Some(tokenizer), evidence.into()),
            None => {
                found.guessed = true;
                match (guess_tokenizer(dataset, load)?, tokenizer_name(dataset)) {
                    ((None, _), Some(name)) => {
                        (None, text!("The metadata names {}. Choose that with {}.", name, Opt::Tokenizer))
                    }
                    ((guess, evidence), Some(name)) => (guess, format!("{evidence} The metadata names {name}.").into()),
                    ((guess, evidence), None) => (guess, evidence.into()),
                }
            }
        },
    };

    let recorded = dataset.folders.iter().find_map(|folder| Some(folder.manifest()?.separator.as_ref()?.id));
    let ends = [0, dataset.tokens.saturating_sub(1)].map(|at| Ok(dataset.sample(at..at + 1)?.first().copied()));
    let [first, last] = [ends[0].clone()?, ends[1].clone()?];
    let at_bounds = separator_at_bounds(dataset, found.tokenizer.as_deref())?;
    let (separator, source) = match (options.separator.as_deref(), found.tokenizer.as_deref()) {
        (Some(asked), Some(tokenizer)) => (Some(tokenizer.separator(Some(asked))?.id), "You chose it."),
        (Some(asked), None) => (Some(asked.parse().map_err(|_| needs_an_id(asked))?), "You chose it."),
        _ if recorded.is_some() => (recorded, "The manifest records it."),
        _ if at_bounds.is_some() => (at_bounds, "The indexed documents start or end with it."),
        (None, None) if dataset.indexed => (None, ""),
        (None, Some(tokenizer)) => special_separator(dataset, tokenizer)?,
        (None, None) => (
            guess_separator(dataset, [first, last])?,
            "A guess: this id recurs, and is among the lowest or highest ids.",
        ),
    };
    let manifest_says_trailing =
        dataset.folders.iter().any(|folder| folder.manifest().is_some_and(|it| it.separator_trails))
            && recorded.is_none_or(|recorded| separator == Some(recorded));
    (found.separator, found.separator_trails) =
        (separator, separator.is_some() && (manifest_says_trailing || (first != separator && last == separator)));
    found.separator_evidence = match separator {
        None if dataset.indexed => "No separator is known, and the index already marks the documents.".into(),
        None => text!("No separator is known. Name one with {}.", Opt::Separator),
        _ if manifest_says_trailing => format!("{source} It was written after each document.").into(),
        _ if first == separator => format!("{source} The data starts with it, so it leads each document.").into(),
        _ if last == separator => format!("{source} The data ends with it, so it trails each document.").into(),
        _ if dataset.indexed => format!("{source} The data neither starts nor ends with it.").into(),
        _ => format!("{source} It is assumed to start each document, as in llm.c.").into(),
    };
    Ok(found)
}

/// The id that ends or starts nearly all of the first indexed documents, unless it is an ordinary token.
fn separator_at_bounds(dataset: &Dataset, tokenizer: Option<&Tokenizer>) -> Result<Option<u32>> {
    const DOCUMENTS: u64 = 32;
    let Some(shard) = dataset.shards.iter().find(|shard| dataset.indexed && shard.tokens() > 0) else {
        return Ok(None);
    };
    // An index that cannot be read must not stop the set from opening. The scan says what is wrong with it.
    let Ok(Some(bounds)) = shard.bounds() else { return Ok(None) };
    let Ok(ends) = bounds.ends(0..bounds.documents.min(DOCUMENTS)) else { return Ok(None) };
    let mut edges = [vec![0], ends].concat();
    edges.dedup();
    let highest = dataset.sample(0..PREFIX_TOKENS)?.into_iter().max().unwrap_or(0);
    let can_separate = |id: u32| match tokenizer {
        Some(tokenizer) => tokenizer.vocabulary.is_special(id),
        None => edges.len() > 3 && (id < FIRST_IDS || id >= highest - highest / 100),
    };
    let ends = edges[1..].iter().map(|end| end.saturating_sub(1)).collect();
    for offsets in [ends, edges[..edges.len() - 1].to_vec()] {
        let ids = offsets.iter().map(|at| dataset.sample(shard.start + at..shard.start + at + 1));
        let ids = ids.collect::<Result<Vec<_>>>()?.concat();
        let is_usual = |id: u32| ids.iter().filter(|&&other| other == id).count() * 10 >= ids.len() * 9;
        if let Some(&id) = ids.iter().find(|&&id| is_usual(id) && can_separate(id)) {
            return Ok(Some(id));
        }
    }
    Ok(None)
}

fn needs_an_id(asked: &str) -> Failure {
    let message = format!("With no tokenizer known, \"{asked}\" cannot be turned into an id.");
    Failure::new(
        FailureCode::UnknownSeparator,
        message,
        text!("Give {} a number, or name the tokenizer with {}.", Opt::Separator, Opt::Tokenizer),
    )
}

/// The tokenizer's default separator, unless the data lacks it and holds another special token.
fn special_separator<'a>(dataset: &Dataset, tokenizer: &'a Tokenizer) -> Result<(Option<u32>, &'a str)> {
    let usual =
        (tokenizer.separator(None).ok().map(|token| token.id), tokenizer.separator_evidence().unwrap_or_default());
    let is_filler = |text: &str| ["unk", "pad", "mask"].iter().any(|word| text.to_lowercase().contains(word));
    let others: Vec<_> =
        tokenizer.vocabulary.specials().iter().filter(|it| Some(it.id) != usual.0 && !is_filler(&it.text)).collect();
    let prefix = if others.is_empty() { vec![] } else { dataset.sample(0..PREFIX_TOKENS)? };
    let other = prefix.iter().copied().find(|&id| others.iter().any(|other| other.id == id));
    Ok(match other {
        Some(id) if usual.0.is_none_or(|usual| !prefix.contains(&usual)) => {
            (Some(id), "It is the special token that the data holds.")
        }
        _ => usual,
    })
}

fn guess_separator(dataset: &Dataset, ends: [Option<u32>; 2]) -> Result<Option<u32>> {
    let prefix = dataset.sample(0..PREFIX_TOKENS)?;
    let highest = prefix.iter().copied().max().unwrap_or(0);
    // Common enough to recur, and far rarer than a space or a line break.
    let is_likely = |&id: &u32| {
        let count = prefix.iter().filter(|&&other| other == id).count();
        (id < FIRST_IDS || id >= highest - highest / 100) && count >= 3 && count * 64 <= prefix.len()
    };
    Ok(ends.into_iter().flatten().find(is_likely))
}

fn tokenizer_name(dataset: &Dataset) -> Option<&str> {
    dataset.shards.iter().find_map(|shard| shard.contents.tokenizer_name.as_deref())
}

fn declared_tokenizer(dataset: &Dataset, load: LoadTokenizer) -> Option<(Arc<Tokenizer>, &'static str)> {
    let load_file = |path: &Path| load(path.to_str()?).ok();
    let recorded = dataset.folders.iter().find_map(|folder| {
        let record = folder.manifest()?.tokenizer.as_ref()?;
        if record.built_in {
            return load(BUILT_IN.iter().find(|&&name| name == record.name)?).ok();
        }
        let copy = load_file(&folder.path.join(manifest::TOKENIZER_FILE))?;
        (manifest::hex(crc32fast::hash(&copy.json)) == record.crc32).then_some(copy)
    });
    let beside = || dataset.folders.iter().find_map(|folder| load_file(&tokenizer::beside_shards(&folder.path)?));
    let recorded = recorded.map(|tokenizer| (tokenizer, "The manifest records it."));
    // A name in the data never starts a download.
    let named = || match tokenizer_name(dataset)? {
        "gpt2" | "openai-community/gpt2" => load("gpt2").ok(),
        path => load_file(Some(Path::new(path)).filter(|path| path.is_absolute() && access::is_file(path))?),
    };
    let recorded = recorded.or_else(|| Some((named()?, "The metadata names it.")));
    recorded
        .or_else(|| Some((prefer_built_in_encoder(beside()?, load), "Its file is in the same folder as the shards.")))
}

/// llm.c's decode-only table is usually GPT-2's. An equal built-in tokenizer can also encode, which some checks need.
fn prefer_built_in_encoder(table: Arc<Tokenizer>, load: LoadTokenizer) -> Arc<Tokenizer> {
    let mut built_in =
        BUILT_IN.iter().filter(|_| table.ensure_can_encode().is_err()).filter_map(|name| load(name).ok());
    built_in.find(|other| other.vocabulary.has_same_tokens(&table.vocabulary)).unwrap_or(table)
}

/// The number of samples that clearly fit, if that is most of them. This finds the tokenizer even when one shard was
/// made with another, so that the checks can report that shard.
fn count_fitting_samples(tokenizer: &Tokenizer, samples: &[Vec<u32>]) -> Option<usize> {
    let fits = |sample: &&Vec<u32>| {
        sample.iter().all(|&id| tokenizer.vocabulary.has(id)) && {
            let agreement = Agreement::measure(tokenizer, std::slice::from_ref(sample));
            agreement.pairs >= MIN_PAIRS && agreement.share() >= CONCLUSIVE_AGREEMENT
        }
    };
    Some(samples.iter().filter(fits).count()).filter(|count| count * 2 > samples.len())
}

fn guess_tokenizer(dataset: &Dataset, load: LoadTokenizer) -> Result<(Option<Arc<Tokenizer>>, String)> {
    let step = (dataset.tokens / SAMPLES).max(SAMPLE_TOKENS);
    let starts = (0..dataset.tokens).step_by(step as usize).take(SAMPLES as usize);
    let samples = starts.map(|at| dataset.sample(at..at + SAMPLE_TOKENS)).collect::<Result<Vec<_>>>()?;
    let sampled = samples.iter().flatten();

    let mut ranked: Vec<(Arc<Tokenizer>, Agreement)> = Vec::new();
    let mut partial_fit = None;
    for tokenizer in tokenizer::known_sources().filter_map(|source| load(&source).ok()) {
        partial_fit =
            partial_fit.or_else(|| count_fitting_samples(&tokenizer, &samples).map(|count| (tokenizer.clone(), count)));
        let unknown = sampled.clone().filter(|&&id| !tokenizer.vocabulary.has(id)).count();
        // A few unknown ids are damage to report. More mean another vocabulary.
        if unknown * 50 <= sampled.clone().count().max(100) {
            let agreement = Agreement::measure(&tokenizer, &samples);
            ranked.push((tokenizer, agreement));
            if agreement.share() >= CONCLUSIVE_AGREEMENT || agreement.pairs < MIN_PAIRS {
                break;
            }
        }
    }
    ranked.sort_by(|a, b| b.1.share().total_cmp(&a.1.share()));
    let best = ranked.into_iter().next();
    if let Some((tokenizer, count)) =
        partial_fit.filter(|_| best.as_ref().is_none_or(|it| it.1.share() < MIN_AGREEMENT))
    {
        let evidence = format!("A guess: re-encoding leaves {count} of {} samples nearly unchanged.", samples.len());
        return Ok((Some(tokenizer), evidence));
    }
    Ok(match best {
        Some((best, agreement)) if agreement.share() >= MIN_AGREEMENT => (Some(best), format!("A guess: {agreement}.")),
        Some((_, agreement)) if agreement.pairs < MIN_PAIRS => {
            (None, "The data is too short or too repetitive to identify it.".into())
        }
        Some((best, agreement)) => (None, format!("With the closest known one, {}, {agreement}.", best.name)),
        None => {
            let highest = exact(sampled.copied().max().unwrap_or(0).into());
            (None, format!("The ids go up to {highest}, and no known tokenizer has them all."))
        }
    })
}
