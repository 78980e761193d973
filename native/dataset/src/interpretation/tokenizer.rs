//! Which tokenizer made the data: one that its files name, or else one that re-encodes samples of it unchanged.

use std::{path::Path, sync::Arc};

use base::{
    failure::Result,
    text::{Opt, Text, text},
    wording::exact,
};
use storage::access;
use tokenizer::{BUILT_IN, Tokenizer};

use crate::{Dataset, Folder, LoadTokenizer, MAX_PLAUSIBLE_IDS, agreement::Agreement};

const SAMPLES: u64 = 8;
const SAMPLE_TOKENS: u64 = 512;
pub const MIN_AGREEMENT: f64 = 0.95;
/// At this agreement the search stops, and the remaining tokenizers are not loaded.
pub const CONCLUSIVE_AGREEMENT: f64 = 0.99;
/// With fewer pairs than this, low agreement does not rule a tokenizer out.
pub const MIN_PAIRS: u64 = 20;
/// A set of many folders has its tokenizer in the first ones, if anywhere.
const MAX_FOLDERS_SEARCHED: usize = 4;

/// A tokenizer for data that names none, and the evidence.
pub fn guess(dataset: &Dataset, load: LoadTokenizer) -> Result<(Option<Arc<Tokenizer>>, Text)> {
    Ok(match (guess_tokenizer(dataset, load)?, tokenizer_name(dataset)) {
        ((None, _), Some(name)) => (None, text!("The metadata names {}. Choose that with {}.", name, Opt::Tokenizer)),
        ((guess, evidence), Some(name)) => (guess, format!("{evidence} The metadata names {name}.").into()),
        ((guess, evidence), None) => (guess, evidence.into()),
    })
}

/// The tokenizer that a folder's manifest records, if it is built in or its copy is intact.
pub fn recorded_in(folder: &Folder, load: LoadTokenizer) -> Option<Arc<Tokenizer>> {
    let record = folder.manifest()?.tokenizer.as_ref()?;
    if record.built_in {
        return load(BUILT_IN.iter().find(|&&name| name == record.name)?).ok();
    }
    let copy = load(folder.path.join(manifest::TOKENIZER_FILE).to_str()?).ok()?;
    (manifest::hex(crc32fast::hash(&copy.json)) == record.crc32).then_some(copy)
}

fn tokenizer_name(dataset: &Dataset) -> Option<&str> {
    dataset.shards.iter().find_map(|shard| shard.contents.tokenizer_name.as_deref())
}

pub fn declared(dataset: &Dataset, load: LoadTokenizer) -> Option<(Arc<Tokenizer>, &'static str)> {
    let load_file = |path: &Path| load(path.to_str()?).ok();
    let recorded = dataset.folders.iter().find_map(|folder| recorded_in(folder, load));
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
    let samples = dataset.samples(SAMPLES, SAMPLE_TOKENS)?;
    let sampled = samples.iter().flatten();

    let mut ranked: Vec<(Arc<Tokenizer>, Agreement)> = Vec::new();
    let mut partial_fit = None;
    let near = dataset.folders.iter().take(MAX_FOLDERS_SEARCHED).flat_map(|folder| tokenizer::files_near(&folder.path));
    let sources = near.filter_map(|file| file.into_os_string().into_string().ok()).chain(tokenizer::known_sources());
    for tokenizer in sources.filter_map(|source| load(&source).ok()) {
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
        Some(_) => (None, "No tokenizer on this machine re-encodes its samples unchanged.".into()),
        None => {
            let highest = exact(sampled.copied().filter(|&id| id < MAX_PLAUSIBLE_IDS).max().unwrap_or(0).into());
            (None, format!("The ids go up to {highest}, and no tokenizer on this machine has them all."))
        }
    })
}
