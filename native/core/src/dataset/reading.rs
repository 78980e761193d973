//! How a dataset's ids are to be read: with which tokenizer, which separator, and on what evidence.

use std::{collections::HashSet, path::Path, sync::Arc};

use super::{Dataset, LoadTokenizer, OpenOptions};
use crate::{
    failure::{Failure, FailureCode, Result},
    pack::manifest,
    tokenizer::{BUILT_IN, SpecialText, Tokenizer},
    wording::{counted, percent},
};

const SAMPLES: u64 = 8;
const SAMPLE_TOKENS: u64 = 512;
/// On web text 99.9% of id pairs come back under the right tokenizer, and 89% at most under a wrong one.
pub const LEAST_AGREEMENT: f64 = 0.95;

#[derive(Default)]
pub struct Interpretation {
    pub tokenizer: Option<Arc<Tokenizer>>,
    /// Whether the tokenizer only fits the data, with nobody saying that it made it. A guess raises no error.
    pub guessed: bool,
    pub tokenizer_evidence: String,
    pub separator: Option<u32>,
    /// Whether a separator ends its document, as opposed to starting it.
    pub separator_trails: bool,
    pub separator_evidence: String,
}

pub fn interpret(dataset: &Dataset, options: &OpenOptions, load: LoadTokenizer) -> Result<Interpretation> {
    let mut reading = Interpretation::default();
    (reading.tokenizer, reading.tokenizer_evidence) = match &options.tokenizer {
        Some(source) => (Some(load(source)?), "You chose it.".into()),
        None => match declared_tokenizer(dataset, load) {
            Some((tokenizer, evidence)) => (Some(tokenizer), evidence.into()),
            None => {
                reading.guessed = true;
                guess_tokenizer(dataset, load)?
            }
        },
    };

    let recorded = dataset.folders.iter().find_map(|folder| Some(folder.manifest()?.separator.id));
    let (separator, source) = match (options.separator.as_deref(), reading.tokenizer.as_deref()) {
        (Some(asked), Some(tokenizer)) => (Some(tokenizer.separator(Some(asked))?.id), "You chose it."),
        (Some(asked), None) => (Some(asked.parse().map_err(|_| needs_an_id(asked))?), "You chose it."),
        _ if recorded.is_some() => (recorded, "The manifest records it."),
        (None, Some(tokenizer)) => (tokenizer.separator(None).ok().map(|it| it.id), "It is the tokenizer's usual one."),
        (None, None) => (None, ""),
    };
    reading.separator = separator;
    let is_separator = |at: u64| Ok(dataset.ids(at..at + 1)?.first().copied() == separator);
    reading.separator_evidence = if separator.is_none() {
        "None is known. Name one with --separator.".into()
    } else if is_separator(0)? {
        format!("{source} The data starts with it, so it leads each document.")
    } else if is_separator(dataset.tokens.saturating_sub(1))? {
        reading.separator_trails = true;
        format!("{source} The data ends with it, so it trails each document.")
    } else {
        format!("{source} It is taken to lead each document, as in llm.c.")
    };
    Ok(reading)
}

fn needs_an_id(asked: &str) -> Failure {
    let message = format!("With no tokenizer known, \"{asked}\" cannot be turned into an id.");
    Failure::new(FailureCode::UnknownSeparator, message, "Give --separator a number, or name the --tokenizer.")
}

fn declared_tokenizer(dataset: &Dataset, load: LoadTokenizer) -> Option<(Arc<Tokenizer>, &'static str)> {
    let load_file = |path: &Path| load(path.to_str()?).ok();
    let recorded = dataset.folders.iter().find_map(|folder| {
        let record = &folder.manifest()?.tokenizer;
        if record.built_in {
            return load(BUILT_IN.iter().find(|&&name| name == record.name)?).ok();
        }
        let copy = load_file(&folder.path.join(manifest::TOKENIZER_FILE))?;
        (manifest::hex(crc32fast::hash(&copy.json)) == record.crc32).then_some(copy)
    });
    let beside = || dataset.folders.iter().find_map(|folder| load_file(&folder.path.join("tokenizer.json")));
    let recorded = recorded.map(|tokenizer| (tokenizer, "The manifest records it."));
    recorded.or_else(|| Some((beside()?, "Its tokenizer.json lies beside the shards.")))
}

fn guess_tokenizer(dataset: &Dataset, load: LoadTokenizer) -> Result<(Option<Arc<Tokenizer>>, String)> {
    let step = (dataset.tokens / SAMPLES).max(SAMPLE_TOKENS);
    let starts = (0..dataset.tokens).step_by(step as usize).take(SAMPLES as usize);
    let samples = starts.map(|at| dataset.ids(at..at + SAMPLE_TOKENS)).collect::<Result<Vec<_>>>()?;
    let mut tried = Vec::new();
    for name in BUILT_IN {
        let tokenizer = load(name)?;
        let agreement = Agreement::measure(&tokenizer, &samples);
        let found =
            format!("{} of {} came back", percent(agreement.share()), counted(agreement.pairs, "sampled id pair"));
        if agreement.pairs > 0 && agreement.share() >= LEAST_AGREEMENT {
            return Ok((Some(tokenizer), format!("A guess: decoded and encoded again, {found}.")));
        }
        tried.push(format!("under {name}, {found}"));
    }
    Ok((None, format!("None was named, and none built in fits: decoded and encoded again {}.", tried.join("; "))))
}

/// How many adjacent ids come back when samples are decoded and encoded again, which identifies a tokenizer.
pub struct Agreement {
    /// Distinct pairs, so that a run of one id weighs no more than a word.
    pub pairs: u64,
    pub returned: u64,
}

impl Agreement {
    pub fn measure(tokenizer: &Tokenizer, samples: &[Vec<u32>]) -> Self {
        let vocabulary = &tokenizer.vocabulary;
        let (mut stored, mut encoded) = (HashSet::new(), HashSet::new());
        for sample in samples {
            let ordinary = sample.split(|&id| vocabulary.is_special(id));
            stored.extend(ordinary.clone().flat_map(|run| run.windows(2).map(|pair| (pair[0], pair[1]))));
            for run in ordinary.flat_map(|run| run.split(|&id| !vocabulary.has(id))).filter(|run| run.len() > 1) {
                let bytes: Vec<u8> = run.iter().filter_map(|&id| vocabulary.bytes_of(id)).flatten().copied().collect();
                let again = tokenizer.encode(&String::from_utf8_lossy(&bytes), SpecialText::Plain).unwrap_or_default();
                encoded.extend(again.windows(2).map(|pair| (pair[0], pair[1])));
            }
        }
        Self { pairs: stored.len() as u64, returned: stored.intersection(&encoded).count() as u64 }
    }

    pub fn share(&self) -> f64 {
        self.returned as f64 / self.pairs.max(1) as f64
    }
}
