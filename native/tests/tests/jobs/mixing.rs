//! Mixes against what a mix promises, and the jobs that derive a set broken at every change to the disk.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use proptest::prelude::*;

use base::{
    failure::{FailureCode, Result},
    task::Task,
};
use building::{MixOptions, MixReport};
use tokenizer::Tokenizer;
use write::{
    OutputFormat,
    convert::ConvertOptions,
    disk,
    tokenize::{BatchSizes, TokenizeOptions, tokenize},
};

use crate::{
    appending::{Read, read_set},
    cases::{GPT2, encode, open, options, project_file, seeded},
    conversions::to,
    resume::errors_in,
    tokenizing::{files_in, write_jsonl},
};

fn load(_: &str) -> Result<Arc<Tokenizer>> {
    Ok(GPT2.clone())
}

fn mix(options: &MixOptions) -> Result<MixReport> {
    building::mix(options, &load, &Task::default())
}

/// Its documents have so many words, and every fifth is in validation.
fn write_source(folder: &Path, number: usize, lengths: &[usize], format: OutputFormat) -> PathBuf {
    let [input, out] = ["jsonl", "set"].map(|ending| folder.join(format!("{number}.{ending}")));
    let text = |(line, &words)| format!("Source {number} line {line}{}", " word".repeat(words));
    write_jsonl(&input, &Vec::from_iter(lengths.iter().enumerate().map(text)));
    let job = TokenizeOptions { format, val_every: 5, shard_tokens: 150, ..options(&input, &out) };
    tokenize(&job, &GPT2, BatchSizes::default(), &Task::default()).unwrap();
    out
}

fn recipe(sets: Vec<PathBuf>, out: PathBuf) -> MixOptions {
    MixOptions {
        sets,
        weights: None,
        tokens: None,
        seed: 0,
        out,
        name: "data".into(),
        format: None,
        shard_tokens: 400,
        tokenizer: None,
        separator: None,
        overwrite: false,
        resume: false,
        threads: Some(3),
    }
}

fn formats() -> impl Strategy<Value = OutputFormat> {
    prop::sample::select(OutputFormat::ALL)
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn shares_hold_everywhere_and_a_source_is_used_up_before_it_repeats(
        sources in prop::collection::vec((prop::collection::vec(0..30_usize, 2..40), 1..10_u32, formats()), 1..4),
        tokens in prop::option::of(1..3000_u64),
        seed: u64,
        format in formats(),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let sets: Vec<_> = sources.iter().enumerate().map(|(number, it)| write_source(folder.path(), number, &it.0, it.2)).collect();
        let weights: Vec<f64> = sources.iter().map(|it| it.1.into()).collect();
        let job = MixOptions { weights: Some(weights.clone()), tokens, seed, format: Some(format), ..recipe(sets.clone(), folder.path().join("mix")) };
        let report = mix(&job).unwrap();

        let by_split = |set: &PathBuf| read_set(set).into_iter().partition::<Vec<_>, _>(|it| it.is_val);
        let ((val, train), given): (_, Vec<_>) = (by_split(&job.out), sets.iter().map(by_split).collect());
        prop_assert_eq!(val, Vec::from_iter(given.iter().flat_map(|it| it.0.clone())));
        let length = |document: &Read| encode(&document.text).len() as u64 + 1;
        let longest = given.iter().flat_map(|it| &it.1).map(length).max().unwrap() as f64;
        let (mut taken, mut uses) = (vec![0; sets.len()], BTreeMap::new());
        for document in &train {
            let source = given.iter().position(|it| it.1.contains(document)).unwrap();
            let used = *uses.entry(document).and_modify(|count| *count += 1).or_insert(1);
            prop_assert!(given[source].1.iter().all(|other| uses.get(other).unwrap_or(&0) + 1 >= used));
            taken[source] += length(document);
            for (own, weight) in taken.iter().zip(&weights) {
                let due = taken.iter().sum::<u64>() as f64 * weight / weights.iter().sum::<f64>();
                prop_assert!((*own as f64 - due).abs() <= 1.5 * longest);
            }
        }
        let total: u64 = taken.iter().sum();
        match tokens {
            Some(budget) => prop_assert!(total >= budget && total - length(train.last().unwrap()) < budget),
            None => prop_assert!(uses.len() == train.len() && given.iter().any(|it| it.1.iter().all(|own| uses.contains_key(own)))),
        }
        prop_assert_eq!(Vec::from_iter(report.record.sources.iter().map(|it| it.tokens)), taken);
        prop_assert_eq!((report.record.repeats as usize, report.record.stretches.concat().iter().sum()), (train.len() - uses.len(), total));
        let planned = building::dry_run(&job, &load, &Task::default()).unwrap();
        prop_assert_eq!(serde_json::json!(planned.record), serde_json::json!(report.record));
        let again = MixOptions { out: folder.path().join("again"), threads: Some(1), ..job.clone() };
        mix(&again).unwrap();
        prop_assert_eq!(files_in(&again.out), files_in(&job.out));
    }

    #[test]
    fn with_no_weights_it_is_a_shuffle_of_everything(sources in prop::collection::vec(prop::collection::vec(0..30_usize, 2..30), 1..4), seed: u64) {
        let folder = tempfile::tempdir().unwrap();
        let sets: Vec<_> = sources.iter().enumerate().map(|(number, it)| write_source(folder.path(), number, it, OutputFormat::Llmc)).collect();
        let job = MixOptions { seed, ..recipe(sets.clone(), folder.path().join("mix")) };
        let documents = mix(&job).unwrap().documents;
        let all = BTreeSet::from_iter(sets.iter().flat_map(|set| read_set(set)));
        prop_assert_eq!((documents as usize, BTreeSet::from_iter(read_set(&job.out))), (all.len(), all));
    }
}

fn break_at_every_change(out: &Path, run: impl Fn(bool) -> Result<()>) {
    let (_, changes) = disk::with_faults(0..0, || run(false).unwrap());
    let unbroken = files_in(out);
    for failing in (0..changes).map(|n| if n % 3 == 0 { n..n + 1 } else { n..u64::MAX }) {
        fs::remove_dir_all(out).unwrap();
        let outcome = disk::with_faults(failing.clone(), || run(false)).0;
        if !out.join(manifest::FILE).exists() {
            assert_eq!(outcome.unwrap_err().code, FailureCode::Unwritable, "{failing:?}");
            let is_shard = |name: &String| !name.starts_with('.') && !manifest::is_own_file(name);
            let left = if out.exists() { files_in(out) } else { BTreeMap::new() };
            assert!(left.iter().all(|(name, bytes)| !is_shard(name) || unbroken[name] == *bytes), "{failing:?}");
            assert!(!left.keys().any(is_shard) || !errors_in(out).is_empty(), "{failing:?}");
            run(true).unwrap();
        }
        let left = files_in(out);
        assert!(unbroken.iter().all(|(name, bytes)| left[name] == *bytes), "{failing:?}");
    }
}

#[test]
fn a_mix_resumes_to_the_same_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let sets = Vec::from_iter(
        (0..2).map(|number| write_source(folder.path(), number, &[3, 9, 1, 4, 7, 2], OutputFormat::Llmc)),
    );
    let job = MixOptions {
        tokens: Some(120),
        shard_tokens: 50,
        format: Some(OutputFormat::Megatron),
        ..recipe(sets, folder.path().join("mix"))
    };
    break_at_every_change(&job.out, |resume| mix(&MixOptions { resume, ..job.clone() }).map(drop));
}

#[test]
fn retokenizing_resumes_to_the_shards_that_tokenizing_writes() {
    let folder = tempfile::tempdir().unwrap();
    let source = open(&write_source(folder.path(), 0, &[3, 9, 1, 4, 7, 2], OutputFormat::Llmc), 2);
    let polish =
        Tokenizer::load(project_file("e2e/fixtures/polish_bpe_32k.json").to_str().unwrap(), folder.path()).unwrap();
    let job = ConvertOptions { shard_tokens: Some(25), ..to(OutputFormat::Raw, folder.path().join("out")) };
    let run = |resume| {
        building::retokenize(&source, &ConvertOptions { resume, ..job.clone() }, &polish, &load, &Task::default())
    };
    break_at_every_change(&job.out, |resume| run(resume).map(drop));

    let direct = options(&folder.path().join("0.jsonl"), &folder.path().join("direct"));
    let direct = TokenizeOptions { format: OutputFormat::Raw, val_every: 5, shard_tokens: 25, ..direct };
    let report = tokenize(&direct, &polish, BatchSizes::default(), &Task::default()).unwrap();
    let (made, expected) = (files_in(&job.out), files_in(&direct.out));
    assert!(report.shards.len() > 2 && report.shards.iter().all(|shard| made[&shard.file] == expected[&shard.file]));
}
