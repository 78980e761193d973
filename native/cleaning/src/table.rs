//! Every document of a dataset with its flags, from one reading of the data.

use std::collections::BTreeMap;

use base::{
    failure::{Failure, FailureCode, Result},
    task::Task,
    text::{Opt, text},
};
use checks::{
    Garbling,
    benchmarks::{BenchmarkReport, Benchmarks},
    shingles::{BANDS, Shingler},
};
use dataset::{Dataset, SourceFinder, documents::Decoder};

use crate::{
    Flag, FlagOptions,
    copies::{self, Verdicts},
    documents::{self, Documents, NUMBER_BITS},
    flags::Flags,
    loops::is_loop,
    near_copies::{Bands, NearCopies, ReadText},
    order::Ranks,
    pattern::sensitive_patterns,
    sorter::Sorter,
};

const HASH_MEMORY_BYTES: usize = 64 << 20;
/// As in the check `garbled-text`.
const GARBLING_TOKENS: usize = 1024;
const SIMILARITIES: std::ops::RangeInclusive<f64> = 0.3..=1.0;

pub struct Table {
    pub(crate) documents: Documents,
    pub(crate) other: Option<(Dataset, Documents)>,
    verdicts: Verdicts,
    checked: Flags,
    /// How many documents have each flag that was checked.
    pub(crate) flagged: BTreeMap<Flag, u64>,
    pub(crate) benchmarks: Vec<BenchmarkReport>,
    pub(crate) ranks: Ranks,
    options: FlagOptions,
}

/// The document that another copies.
pub struct Original {
    pub document: u32,
    /// Whether its number counts in the other set.
    pub in_other: bool,
    pub similarity: f64,
}

/// What one batch of documents gives.
#[derive(Default)]
struct BatchResult {
    hashes: Vec<u128>,
    bands: Vec<(u32, [u64; BANDS])>,
    flags: Vec<(u32, Flag)>,
    items: Vec<(usize, u32)>,
    repeats: Vec<u32>,
}

/// With no flags named, all that can be checked.
fn to_check(dataset: &Dataset, wanted: Option<&[Flag]>, options: &FlagOptions) -> Result<Flags> {
    let has_benchmarks = !options.benchmarks.is_empty();
    let is_possible =
        |flag: &Flag| *flag != Flag::Contaminated && (!flag.needs_text() || dataset.tokenizer().is_some());
    let mut flags = wanted.map_or_else(|| Flag::ALL.into_iter().filter(is_possible).collect(), <[Flag]>::to_vec);
    if flags.contains(&Flag::Contaminated) && !has_benchmarks {
        let hint = text!("Give one with {}.", Opt::Benchmark);
        return Err(Failure::new(FailureCode::BadOption, "The flag contaminated needs a benchmark.", hint));
    }
    flags.extend(has_benchmarks.then_some(Flag::Contaminated));
    flags.extend(flags.contains(&Flag::NearDuplicate).then_some(Flag::Leak));
    flags.extend(flags.contains(&Flag::Leak).then_some(Flag::Duplicate));
    if let Some(flag) = flags.iter().find(|flag| flag.needs_text()) {
        Decoder::needed(dataset, &format!("for the flag {}", flag.name()))?;
    }
    if !SIMILARITIES.contains(&options.similarity) {
        let message = format!("A similarity of {} cannot be used.", options.similarity);
        return Err(Failure::new(FailureCode::BadOption, message, "Give one from 0.3 to 1."));
    }
    Ok(flags.into_iter().collect())
}

fn ensure_same_tokenizer(dataset: &Dataset, other: &Dataset) -> Result<()> {
    match dataset.tokenizer().zip(other.tokenizer()) {
        Some((own, theirs)) if !own.vocabulary.has_same_tokens(&theirs.vocabulary) => {
            let message = format!("The two sets have different tokenizers, {} and {}.", own.name, theirs.name);
            Err(Failure::new(FailureCode::BadTokenizer, message, "Copies are found by ids. Tokenize both alike."))
        }
        _ => Ok(()),
    }
}

impl Table {
    /// Whether it answers this request too.
    pub fn covers(&self, dataset: &Dataset, wanted: Option<&[Flag]>, options: &FlagOptions) -> bool {
        self.options == *options && to_check(dataset, wanted, options).is_ok_and(|it| it.among(self.checked) == it)
    }

    /// `other` is the set that `options.against` names.
    pub fn build(
        dataset: &Dataset,
        other: Option<Dataset>,
        wanted: Option<&[Flag]>,
        options: &FlagOptions,
        task: &Task,
    ) -> Result<Self> {
        let checked = to_check(dataset, wanted, options)?;
        other.iter().try_for_each(|other| ensure_same_tokenizer(dataset, other))?;
        let benchmarks = checked
            .has(Flag::Contaminated)
            .then(|| Benchmarks::read(&options.benchmarks, &options.text_field, task))
            .transpose()?;
        let documents = Documents::find(dataset, task)?;
        let other = other.map(|other| Documents::find(&other, task).map(|found| (other, found))).transpose()?;
        let first_own = other.as_ref().map_or(0, |(_, documents)| documents.count());
        if first_own + documents.count() > 1 << NUMBER_BITS {
            return Err(documents::too_many());
        }
        let verdicts = Verdicts::new(first_own, first_own + documents.first_train, first_own + documents.count());
        let mut table = Self {
            documents,
            other,
            verdicts,
            checked,
            flagged: BTreeMap::new(),
            benchmarks: vec![],
            ranks: Ranks::default(),
            options: options.clone(),
        };
        if checked != Flags::default() {
            let first_documents = table.flag(dataset, benchmarks.as_ref(), task)?;
            table.benchmarks = benchmarks.map_or(vec![], |it| it.into_reports(first_documents));
        }
        let with_flag = |flag| (0..table.count()).filter(|&document| table.flags(document).has(flag)).count() as u64;
        table.flagged = checked.iter().map(|flag| (flag, with_flag(flag))).collect();
        Ok(table)
    }

    /// Returns the first document that holds each item of the benchmarks.
    fn flag(&self, dataset: &Dataset, benchmarks: Option<&Benchmarks>, task: &Task) -> Result<BTreeMap<usize, u32>> {
        let Self { verdicts, checked, .. } = self;
        let has_splits = (1..self.count()).contains(&self.documents.first_train);
        let needs_bands = checked.has(Flag::NearDuplicate) || (checked.has(Flag::Leak) && has_splits);
        let (shingler, decoder) = (Shingler::new(dataset.tokenizer(), self.options.similarity), Decoder::of(dataset));
        let (mut hashes, mut bands, mut first_documents) =
            (Sorter::new(HASH_MEMORY_BYTES), Bands::new(), BTreeMap::new());

        let other = self.other.iter().map(|(other, documents)| (other, documents, 0, false));
        for (set, documents, first, is_own) in other.chain([(dataset, &self.documents, verdicts.first_own, true)]) {
            let work = |batch: &[(u32, &[u32])]| {
                let mut result = BatchResult::default();
                let filled = || batch.iter().filter(|(_, ids)| !ids.is_empty());
                if checked.has(Flag::Duplicate) {
                    result.hashes.extend(filled().map(|&(number, ids)| copies::record(first + number, ids)));
                }
                if needs_bands {
                    result
                        .bands
                        .extend(filled().filter_map(|&(number, ids)| Some((first + number, shingler.bands(ids)?))));
                }
                if is_own && set.has_repeats() {
                    let (mut sources, numbers) = (SourceFinder::new(set), batch.iter().map(|&(number, _)| number));
                    result.repeats.extend(numbers.filter(|&number| sources.is_repeat(documents.span(number).start)));
                }
                if is_own {
                    self.judge_alone(batch, &shingler, decoder.as_ref(), benchmarks, &mut result);
                }
                result
            };
            documents.read_all(set, task, work, |result| {
                result.flags.into_iter().for_each(|(number, flag)| verdicts.add_flags(first + number, [flag]));
                result.repeats.into_iter().for_each(|number| verdicts.mark_repeat(first + number));
                for (item, document) in result.items {
                    first_documents.entry(item).or_insert(document);
                }
                hashes.extend(result.hashes).and_then(|()| bands.extend(&result.bands))
            })?;
        }

        copies::flag_exact(hashes, verdicts, task)?;
        if needs_bands {
            let new_reader = || -> ReadText {
                let mut own = self.documents.reader(dataset);
                let mut other = self.other.as_ref().map(|(other, documents)| documents.reader(other));
                Box::new(move |number| match (number.checked_sub(verdicts.first_own), &mut other) {
                    (None, Some(other)) => other.read(number),
                    (in_own, _) => own.read(in_own.unwrap_or(number)),
                })
            };
            let (threshold, leaks_only) = (self.options.similarity, !checked.has(Flag::NearDuplicate));
            NearCopies { dataset, verdicts, shingler: &shingler, threshold, leaks_only, new_reader: &new_reader, task }
                .flag(bands)?;
        }
        Ok(first_documents)
    }

    /// The flags that depend on no other document.
    fn judge_alone(
        &self,
        batch: &[(u32, &[u32])],
        shingler: &Shingler,
        decoder: Option<&Decoder>,
        benchmarks: Option<&Benchmarks>,
        result: &mut BatchResult,
    ) {
        let patterns = self.checked.has(Flag::Sensitive).then(sensitive_patterns);
        for &(number, ids) in batch {
            let mut flag = |flag, applies: bool| result.flags.extend(applies.then_some((number, flag)));
            flag(Flag::Loop, self.checked.has(Flag::Loop) && is_loop(ids, |id| shingler.is_whitespace(id)));
            let Some(decoder) = decoder else { continue };
            if self.checked.has(Flag::Garbled) {
                let start = decoder.bytes(&ids[..ids.len().min(GARBLING_TOKENS)]);
                flag(Flag::Garbled, Garbling::of_bytes(&start).is_some());
            }
            if patterns.is_some() || benchmarks.is_some() {
                let text = decoder.bytes(ids);
                let items = benchmarks.map_or(vec![], |benchmarks| benchmarks.items_in(&text));
                flag(Flag::Sensitive, patterns.iter().flatten().any(|pattern| pattern.is_match(&text)));
                flag(Flag::Contaminated, !items.is_empty());
                result.items.extend(items.into_iter().map(|item| (item, number)));
            }
        }
    }

    pub fn count(&self) -> u32 {
        self.documents.count()
    }

    pub(crate) fn flags(&self, document: u32) -> Flags {
        self.verdicts.flags(self.verdicts.first_own + document).among(self.checked)
    }

    pub(crate) fn original(&self, document: u32) -> Option<Original> {
        let first_own = self.verdicts.first_own;
        let is_copy = self.flags(document).iter().any(|flag| flag <= Flag::NearDuplicate);
        let (number, percent) = self.verdicts.original(first_own + document).filter(|_| is_copy)?;
        let (document, in_other) = (number.checked_sub(first_own).unwrap_or(number), number < first_own);
        Some(Original { document, in_other, similarity: f64::from(percent) / 100.0 })
    }
}
