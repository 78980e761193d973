//! The documents that match a regular expression, or that come from one source.

use std::{path::Path, sync::LazyLock};

use regex::bytes::{Regex, RegexBuilder};

use base::{
    failure::{Failure, FailureCode, Result},
    task::Task,
    wording::quoted_list,
};
use dataset::{
    Dataset, SourceFinder,
    documents::{Decoder, compile_pattern},
};
use manifest::InputRecord;
use storage::walk;

use crate::Table;

/// An e-mail address, a private key, or a token of AWS, GitHub, GitLab, Slack, Hugging Face, OpenAI, Anthropic,
/// Stripe or Google. Each is compiled alone, so that it is found by its literal part.
static SENSITIVE: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [
        r"[A-Za-z0-9._%+-]+@[A-Za-z][A-Za-z0-9-]*(\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,24}\b",
        r"-----BEGIN [A-Z ]*PRIVATE KEY",
        r"(?x) \b ( (AKIA|ASIA)[0-9A-Z]{16}\b | gh[pousr]_[A-Za-z0-9]{36} | github_pat_\w{40} | glpat-[\w-]{20}
            | xox[abprs]-\d[\w-]{16} | hf_[A-Za-z0-9]{34}\b | sk-(proj|ant)-[\w-]{32} | sk-[A-Za-z0-9]{48}
            | sk_live_[A-Za-z0-9]{24} | AIza[\w-]{35} )",
    ]
    .map(|pattern| RegexBuilder::new(pattern).unicode(false).build().expect("the patterns are fixed"))
});

/// Each thread needs its own, or they would wait for one another's search caches.
pub fn sensitive_patterns() -> [Regex; 3] {
    SENSITIVE.clone()
}

/// Some of a set's documents.
pub struct Matches {
    /// The expression or the source that chose them.
    pub pattern: String,
    bits: Vec<u64>,
}

impl Matches {
    /// For refusing an expression before any long work.
    pub fn check(dataset: &Dataset, pattern: &str) -> Result<()> {
        compile_pattern(pattern, false).and_then(|_| decoder(dataset)).map(drop)
    }

    pub fn find(dataset: &Dataset, table: &Table, pattern: &str, task: &Task) -> Result<Self> {
        let (regex, decoder) = (compile_pattern(pattern, false)?, decoder(dataset)?);
        let mut bits = vec![0; table.count().div_ceil(64) as usize];
        let work = |batch: &[(u32, &[u32])]| -> Vec<u32> {
            batch.iter().filter(|(_, ids)| regex.is_match(&decoder.bytes(ids))).map(|&(number, _)| number).collect()
        };
        table.documents.read_all(dataset, task, work, |found| {
            found.into_iter().for_each(|number| bits[number as usize / 64] |= 1 << (number % 64));
            Ok(())
        })?;
        Ok(Self { pattern: pattern.into(), bits })
    }

    /// `name` is a source of a mix, or else the end of an input's path.
    pub fn of_source(dataset: &Dataset, table: &Table, name: &str, task: &Task) -> Result<Self> {
        let mix = dataset.manifest().and_then(|manifest| manifest.mix.as_ref());
        let mixed = || mix.iter().flat_map(|mix| mix.with_inputs());
        let path = walk::absolute(name.as_ref())?;
        let inputs = mixed().find(|(it, _)| it.name == name || Path::new(&it.path) == path).map(|(_, inputs)| inputs);
        let is_named = |input: &InputRecord| Path::new(&input.file).ends_with(name) || Path::new(&input.file) == path;
        let mut all = dataset.folders.iter().filter_map(|folder| folder.manifest()).flat_map(|it| &it.inputs);
        if inputs.is_none() && !all.any(is_named) {
            let hint = match Vec::from_iter(mixed().map(|(source, _)| source.name.clone())) {
                names if names.is_empty() => "Give the name of an input file, as shardscope.json lists it.".into(),
                names => format!("Give one of {}, or the name of an input file.", quoted_list(&names)),
            };
            return Err(Failure::new(FailureCode::NotFound, format!("The set has no source \"{name}\"."), hint));
        }
        let (mut finder, mut bits) = (SourceFinder::new(dataset), vec![0; table.count().div_ceil(64) as usize]);
        for number in 0..table.count() {
            task.check_cancelled()?;
            let at = table.documents.anchor(number, dataset);
            let (input, origin) = finder.origin_at(at).map_err(|cause| finder.unknown(at, &cause))?;
            let is_own = inputs.as_ref().map_or_else(|| is_named(input), |it| it.contains(&origin.input_index()));
            bits[number as usize / 64] |= u64::from(is_own) << (number % 64);
        }
        Ok(Self { pattern: name.into(), bits })
    }

    pub fn has(&self, document: u32) -> bool {
        self.bits[document as usize / 64] & 1 << (document % 64) != 0
    }
}

fn decoder(dataset: &Dataset) -> Result<Decoder<'_>> {
    Decoder::needed(dataset, "to match an expression against the text")
}
