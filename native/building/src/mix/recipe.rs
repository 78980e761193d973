//! The sources of a mix, and all that their headers say about it.

use std::collections::HashMap;

use base::{
    failure::{Failure, FailureCode, Result},
    model::{Dtype, SpecialToken},
    task::Task,
    text::{Command, Opt, Text, text},
    wording::{counted, exact, quoted_list},
};
use dataset::{Dataset, LoadTokenizer, OpenOptions};
use storage::{access, walk};
use tokenizer::Tokenizer;
use write::{
    OutputFormat, convert,
    derived::{DerivedPlan, Recipe},
    tokenize::{self, DocumentMarks},
};

use super::MixOptions;
use crate::source;

const MAX_SOURCES: usize = 256;
/// Past about this many, repeating adds little (Muennighoff et al., 2023).
const MANY_EPOCHS: f64 = 4.0;
const MAX_EPOCHS: f64 = 1000.0;

pub struct Source {
    pub name: String,
    pub path: String,
    pub dataset: Dataset,
    pub train_tokens: u64,
}

impl Source {
    /// How many marks each of its documents has.
    pub fn marks_per_document(&self) -> u64 {
        let dataset = &self.dataset;
        let is_marked = dataset.separator().is_some() && (!dataset.indexed || dataset.has_boundary_tokens());
        if is_marked { 1 + u64::from(dataset.paired_token().is_some()) } else { 0 }
    }

    /// Puts its name before a message that does not say which source it is about.
    fn blame(&self, failure: Failure) -> Failure {
        match failure.code == FailureCode::Cancelled || failure.message.to_string().contains(&self.path) {
            true => failure,
            false => Failure::new(failure.code, text!("{}: {}", &self.path, failure.message), failure.hint),
        }
    }
}

fn bad_option<T>(message: impl Into<Text>, hint: impl Into<Text>) -> Result<T> {
    Err(Failure::new(FailureCode::BadOption, message, hint))
}

pub fn open_sources(options: &MixOptions, load: LoadTokenizer, task: &Task) -> Result<Vec<Source>> {
    if !(1..=MAX_SOURCES).contains(&options.sets.len()) {
        let message = format!("A mix cannot have {}.", counted(options.sets.len() as u64, "source"));
        return bad_option(message, format!("Give from 1 to {MAX_SOURCES} sets."));
    }
    let paths = options.sets.iter().map(|path| walk::absolute(path)).collect::<Result<Vec<_>>>()?;
    let open = |path: &std::path::PathBuf| {
        let (tokenizer, separator) = (options.tokenizer.clone(), options.separator.clone());
        let reading = OpenOptions {
            paths: vec![path.clone()],
            tokenizer,
            separator,
            threads: options.threads,
            ..OpenOptions::default()
        };
        let (dataset, name) = (Dataset::open(&reading, load, task)?, walk::file_name(path));
        let is_ambiguous = paths.iter().filter(|other| walk::file_name(other) == name).count() > 1;
        Ok(Source {
            name: if is_ambiguous { path.display().to_string() } else { name },
            path: path.display().to_string(),
            train_tokens: dataset.shards.iter().filter(|shard| !shard.is_val()).map(|shard| shard.tokens()).sum(),
            dataset,
        })
    };
    paths.iter().map(open).collect()
}

/// The shares, which add up to 1.
pub fn shares(options: &MixOptions, sources: &[Source]) -> Result<Vec<f64>> {
    if let Some(empty) = sources.iter().find(|source| source.train_tokens == 0) {
        let message = format!("{} has no train tokens.", empty.path);
        return Err(Failure::new(
            FailureCode::EmptyInput,
            message,
            text!("Leave it out, or check it with {}.", Command::Validate),
        ));
    }
    let by_size = || sources.iter().map(|source| source.train_tokens as f64).collect();
    let weights: Vec<f64> = options.weights.clone().unwrap_or_else(by_size);
    let sum: f64 = weights.iter().sum();
    if weights.len() != sources.len() {
        let [weights, sets] =
            [(weights.len(), "weight"), (sources.len(), "set")].map(|(count, noun)| counted(count as u64, noun));
        return bad_option(
            format!("The mix has {sets} and {weights}."),
            text!("Give {} one for each set, in order.", Opt::Weights),
        );
    }
    if !weights.iter().all(|&weight| weight > 0.0 && (weight / sum).is_normal()) {
        return bad_option("Every weight must be above 0.", "Leave out a set that is to have no share.");
    }
    Ok(weights.iter().map(|weight| weight / sum).collect())
}

/// The train tokens that the mix aims at.
pub fn total(options: &MixOptions, sources: &[Source], shares: &[f64]) -> u64 {
    let most = sources.iter().zip(shares).map(|(source, share)| (source.train_tokens as f64 / share).round() as u64);
    options.tokens.or(most.min()).unwrap_or(0)
}

pub struct MixPlan<'a> {
    pub output: DerivedPlan,
    pub tokenizer: Option<&'a Tokenizer>,
    pub shares: Vec<f64>,
    pub output_bytes: u64,
    pub warnings: Vec<Text>,
}

impl<'a> MixPlan<'a> {
    pub fn new(options: &MixOptions, sources: &'a [Source], load: LoadTokenizer) -> Result<Self> {
        if options.tokens == Some(0) {
            return bad_option("A mix cannot have 0 tokens.", text!("Raise {}, or leave it out.", Opt::Tokens));
        }
        ensure_distinct(sources)?;
        let mut warnings = Vec::from_iter(ensure_one_tokenizer(options, sources)?);
        for source in sources {
            let doubt = source::ensure_usable(&source.dataset, &options.out, load).map_err(|it| source.blame(it))?;
            warnings.extend(doubt.map(|doubt| text!("{}: {}", &source.name, doubt)));
        }
        let (first, shares) = (&sources[0].dataset, shares(options, sources)?);
        let own_format = first.main_layout().and_then(|layout| OutputFormat::of(layout.format));
        let format = options.format.or(own_format).unwrap_or_default();
        // A tokenizer that is only guessed is not recorded.
        let named = sources.iter().map(|source| &source.dataset).find(|dataset| !dataset.interpretation.guessed);
        let output = DerivedPlan {
            name: options.name.clone(),
            format,
            dtype: dtype(sources, format),
            shard_tokens: options.shard_tokens,
            tokenizer: named.and_then(convert::tokenizer_record),
            tokenizer_name: convert::tokenizer_name(named.unwrap_or(first)),
            marks: marks(first, format),
            inputs: sources.iter().map(|source| source::identity(&source.dataset)).collect(),
            recipe: Some(Recipe { weights: options.weights.clone(), tokens: options.tokens, seed: options.seed }),
        };
        if output.marks.is_none() && !format.has_index() {
            first.known_separator()?;
        }
        let (tokenizer, total) = (named.unwrap_or(first).tokenizer(), total(options, sources, &shares));
        for (source, share) in sources.iter().zip(&shares) {
            warnings.extend(check_epochs(source, total as f64 * share / source.train_tokens as f64)?);
        }
        warnings.extend(output.warnings(tokenizer));
        warnings.extend(remarked(sources, &output));
        warnings.extend(without_validation(sources));
        let val_tokens: u64 = sources.iter().map(|source| source.dataset.tokens - source.train_tokens).sum();
        let output_bytes = (total + val_tokens) * output.dtype.width() as u64;
        output.check_output(&options.out)?;
        Ok(Self { output, tokenizer, shares, output_bytes, warnings })
    }

    pub fn ensure_room(&self, options: &MixOptions) -> Result<()> {
        let Some(free) = tokenize::free_bytes(&options.out).filter(|&free| free < self.output_bytes) else {
            return Ok(());
        };
        let [needed, free] = [self.output_bytes, free].map(|bytes| exact(bytes / 1_000_000));
        let message = format!("The mix needs about {needed} MB of disk, and {free} MB are free.");
        Err(Failure::new(
            FailureCode::OverLimit,
            message,
            text!("Lower {}, or choose another drive with {}.", Opt::Tokens, Opt::Out),
        ))
    }
}

fn ensure_distinct(sources: &[Source]) -> Result<()> {
    let mut owners = HashMap::new();
    for (index, source) in sources.iter().enumerate() {
        for path in source.dataset.shards.iter().filter_map(|shard| access::canonicalize(&shard.path).ok()) {
            if let Some(earlier) = owners.insert(path, index).filter(|&earlier| earlier != index) {
                let message = format!("{} and {} hold the same shards.", sources[earlier].path, source.path);
                return bad_option(message, "Give each set once. To repeat one, raise its weight and set a budget.");
            }
        }
    }
    Ok(())
}

fn ensure_one_tokenizer(options: &MixOptions, sources: &[Source]) -> Result<Option<Text>> {
    let refuse = |message: String, hint: Text| Err(Failure::new(FailureCode::BadTokenizer, message, hint));
    let mut known = sources.iter().filter_map(|source| Some((source, source.dataset.tokenizer()?)));
    let usual = known.next();
    if let Some((first, usual)) = usual
        && let Some((other, own)) = known.find(|(_, own)| !own.vocabulary.has_same_tokens(&usual.vocabulary))
    {
        let message = format!(
            "{} has the tokenizer {}, and {} has {}. One id means different text in each.",
            first.name, usual.name, other.name, own.name
        );
        return refuse(
            message,
            text!("Give one of them the other's tokenizer first: {} with {}.", Command::Convert, Opt::Retokenize),
        );
    }
    match sources.iter().find(|source| source.dataset.tokenizer().is_none()).filter(|_| sources.len() > 1) {
        None => Ok(None),
        Some(_) if usual.is_none() && options.separator.is_some() => {
            Ok(Some("No source's tokenizer is known, so nothing confirms that they have the same one.".into()))
        }
        Some(unknown) => {
            let message =
                format!("The tokenizer of {} is unknown, so nothing confirms that it is the others'.", unknown.name);
            refuse(
                message,
                text!("Name it with {}. If no source has one, name their {} instead.", Opt::Tokenizer, Opt::Separator),
            )
        }
    }
}

/// As the format's own tools choose it for the vocabulary, or with no tokenizer as wide as the widest source.
fn dtype(sources: &[Source], format: OutputFormat) -> Dtype {
    let is_wide = sources.iter().filter_map(|source| source.dataset.main_layout()).any(|it| it.dtype.width() > 2);
    let size = sources[0].dataset.tokenizer().map(|tokenizer| tokenizer.vocabulary.size().into());
    format.dtype_for(size.unwrap_or(if is_wide { u64::MAX } else { 0 }))
}

/// The first source's. In another format, its separator moves to that format's side.
fn marks(first: &Dataset, format: OutputFormat) -> Option<DocumentMarks> {
    let token =
        |id| SpecialToken { id, text: first.tokenizer().and_then(|it| it.vocabulary.label(id)).unwrap_or_default() };
    let (separator, paired_token) = (token(first.separator()?), first.paired_token().map(token));
    let is_on_other_side = first.interpretation.separator_trails != format.convention().separator_trails;
    Some(match paired_token {
        Some(paired) if is_on_other_side => {
            DocumentMarks { separator: paired, on_other_side: false, paired_token: Some(separator) }
        }
        _ => {
            let was_chosen = first.manifest().is_some_and(|manifest| manifest.format == format.convention().format);
            DocumentMarks { separator, on_other_side: is_on_other_side && was_chosen, paired_token }
        }
    })
}

fn remarked(sources: &[Source], output: &DerivedPlan) -> Option<Text> {
    let marks = output.marks.as_ref()?;
    let ids = |mut ids: [Option<u32>; 2]| {
        ids.sort_unstable();
        ids
    };
    let written = ids([Some(marks.separator.id), marks.paired_token.as_ref().map(|token| token.id)]);
    let other = sources.iter().find(|it| {
        it.marks_per_document() == 0 || ids([it.dataset.separator(), it.dataset.paired_token()]) != written
    })?;
    let paired = marks.paired_token.as_ref().map_or(String::new(), |token| format!(" and {}", token.text));
    Some(
        format!("Every document gets {}{paired}, which is not how {} marks its own.", marks.separator.text, other.name)
            .into(),
    )
}

fn without_validation(sources: &[Source]) -> Option<Text> {
    let lacking = sources.iter().filter(|source| source.train_tokens == source.dataset.tokens);
    let names: Vec<_> = lacking.map(|source| source.name.clone()).collect();
    (1..sources.len())
        .contains(&names.len())
        .then(|| format!("Validation has nothing of {}, unlike the other sources.", quoted_list(&names)).into())
}

fn check_epochs(source: &Source, epochs: f64) -> Result<Option<Text>> {
    if epochs > MAX_EPOCHS {
        let message = format!("{} would be read {epochs:.0} times, and the limit is {MAX_EPOCHS}.", source.name);
        return Err(Failure::new(
            FailureCode::OverLimit,
            message,
            text!("Lower its weight, or change {}.", Opt::Tokens),
        ));
    }
    Ok((epochs > MANY_EPOCHS).then(|| {
        text!(
            "{} is read {} times. Past four epochs, repeats add little. To repeat less, lower its weight or change {}.",
            &source.name,
            format!("{epochs:.2}"),
            Opt::Tokens
        )
    }))
}
