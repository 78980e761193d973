//! Tasks and their merge, against one job.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use proptest::prelude::*;

use base::{
    failure::{FailureCode, Result},
    model::{Code, OnBadRecord, Split},
    task::Task,
};
use manifest::{Manifest, sources::Sources};
use write::{
    OutputFormat, disk,
    tasks::{self, ArrayOptions, TaskOptions, TaskReport},
    tokenize::{BatchSizes, TokenizeOptions, TokenizeReport},
};

use crate::{
    cases::{GPT2, code, options, project_file, seeded},
    resume::{errors_in, job_in},
    shares::{corpus_file, text_split, write_corpus},
    tokenizing::{files_in, write_jsonl},
};

fn run_task(job: &TokenizeOptions, index: u32, tasks: u32) -> Result<TaskReport> {
    let options = TaskOptions { array: ArrayOptions { job: job.clone(), tasks }, index };
    tasks::tokenize_task(&options, &GPT2, BatchSizes { batch_bytes: 40, checkpoint_bytes: 600 }, &Task::default())
}

fn merge(out: &Path) -> Result<TokenizeReport> {
    tasks::merge(out, &|_| Ok(GPT2.clone()), &Task::default())
}

fn run_all(job: &TokenizeOptions, tasks: u32) -> Result<TokenizeReport> {
    (0..tasks).rev().try_for_each(|index| run_task(job, index, tasks).map(drop))?;
    merge(&job.out)
}

fn one_job(job: &TokenizeOptions) -> Result<TokenizeReport> {
    write::tokenize::tokenize(job, &GPT2, BatchSizes::default(), &Task::default())
}

/// The input file, line and stored ids of each document, in the order of the set.
fn documents_in(out: &Path) -> Vec<(String, u64, Vec<u8>)> {
    let (manifest, mut documents) = (Manifest::read(out).unwrap().unwrap(), Vec::new());
    let bytes_of = |tokens: u64| tokens as usize * manifest.dtype.width();
    for shard in &manifest.shards {
        let (file, sources) = (fs::read(out.join(&shard.file)).unwrap(), Sources::open(out, &manifest, shard).unwrap());
        assert_eq!(format!("{:08x}", crc32fast::hash(&file)), shard.crc32);
        let ids = &file[file.len() - bytes_of(shard.tokens)..];
        let start = |number| bytes_of(sources.origin(number).map_or(shard.tokens, |it| it.token_offset.into()));
        for number in 0..shard.documents {
            let (origin, ids) = (sources.origin(number).unwrap(), ids[start(number)..start(number + 1)].to_vec());
            documents.push((manifest.inputs[origin.input as usize].file.clone(), origin.line, ids));
        }
    }
    documents
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items
}

fn tree(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let files =
        |path: PathBuf| if path.is_dir() { tree(&path) } else { [(path.clone(), fs::read(path).unwrap())].into() };
    entries.flat_map(files).collect()
}

fn restore(folder: &Path, files: &BTreeMap<PathBuf, Vec<u8>>) {
    let _ = fs::remove_dir_all(folder);
    for (path, bytes) in files {
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, bytes)).unwrap();
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn every_document_is_there_once_with_its_source(
        files in prop::collection::vec(corpus_file(), 1..4),
        split in text_split(),
        format in prop::sample::select(OutputFormat::ALL.to_vec()),
        tasks in 1..9_u32,
        shard_tokens in 150..900_u64,
        val_every in 0..5_u64,
        shuffle in prop::option::weighted(0.3, any::<u64>()),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let input = folder.path().join("corpus");
        write_corpus(&input, &files);
        let (split_on, on_bad_record, threads) = ("--".into(), OnBadRecord::Skip, Some(2));
        let job = options(&input, &folder.path().join("one"));
        let one = TokenizeOptions { format, split, split_on, on_bad_record, shard_tokens, val_every, shuffle, threads, ..job };
        let many = TokenizeOptions { out: folder.path().join("many"), ..one.clone() };
        let (expected, merged) = match (one_job(&one), run_all(&many, tasks)) {
            (Ok(expected), Ok(merged)) => (expected, merged),
            (expected, merged) => {
                prop_assert_eq!([expected, merged].map(|it| it.err().map(|it| it.code)), [Some(FailureCode::EmptyInput); 2]);
                return Ok(());
            }
        };

        let totals = |it: &TokenizeReport| (it.documents, it.tokens, it.skipped, it.spelled_specials, format!("{:?}", it.bad));
        prop_assert_eq!(totals(&merged), totals(&expected));
        let [expected, actual] = [&one.out, &many.out].map(|out| documents_in(out));
        if (val_every == 0 && shuffle.is_none()) || tasks == 1 {
            prop_assert_eq!(&actual, &expected);
        }
        prop_assert_eq!(sorted(actual), sorted(expected));
        // Shards of a few short documents can be equal by chance.
        let usual = [errors_in(&one.out), vec![code("duplicate-shard")]].concat();
        prop_assert_eq!(errors_in(&many.out).into_iter().find(|code| !usual.contains(code)), None);

        let mut names = vec!["shardscope.json".to_owned(), "shardscope.sources".into()];
        names.extend((merged.bad_records > 0).then(|| "shardscope.skipped.jsonl".into()));
        for split in [Split::Val, Split::Train] {
            let shards: Vec<_> = merged.shards.iter().filter(|shard| shard.split == split).collect();
            let sole_name = format.sole_name(split).filter(|_| shards.len() == 1);
            names.extend(sole_name.map_or_else(|| (0..shards.len()).flat_map(|n| format.files("data", split, n)).collect(), |it| vec![it]));
            prop_assert!(split == Split::Train || shards.iter().rev().skip(1).all(|shard| shard.tokens >= shard_tokens));
        }
        prop_assert_eq!(files_in(&many.out).into_keys().collect::<Vec<_>>(), sorted(names));
    }
}

#[test]
fn a_task_that_breaks_at_any_change_goes_on_to_the_same_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let job = TokenizeOptions { format: OutputFormat::Megatron, ..job_in(folder.path()) };
    let (_, changes) = disk::with_faults(0..0, || run_task(&job, 0, 2).unwrap());
    run_all(&job, 2).unwrap();
    let unbroken = files_in(&job.out);
    for first in 0..changes {
        fs::remove_dir_all(&job.out).unwrap();
        // The second run breaks too, often while it takes the first one's work over.
        for failing in [first..u64::MAX, first % 23..first % 23 + 1] {
            let outcome = disk::with_faults(failing, || run_task(&job, 0, 2)).0;
            assert!(outcome.err().is_none_or(|failure| failure.code == FailureCode::Unwritable), "{first}");
        }
        run_all(&job, 2).unwrap();
        assert_eq!(files_in(&job.out), unbroken, "{first}");
    }
}

#[test]
fn a_merge_that_breaks_at_any_change_is_finished_by_the_next() {
    let folder = tempfile::tempdir().unwrap();
    let job = TokenizeOptions { overwrite: true, ..job_in(folder.path()) };
    one_job(&TokenizeOptions { shard_tokens: 1, ..job.clone() }).unwrap();
    (0..3).for_each(|index| drop(run_task(&job, index, 3).unwrap()));
    assert_eq!(errors_in(&job.out), [], "the earlier output lasts until the merge");
    let before = tree(&job.out);
    let (_, changes) = disk::with_faults(0..0, || merge(&job.out).unwrap());
    let unbroken = files_in(&job.out);
    for failing in (0..changes).flat_map(|n| [n..n + 1, n..u64::MAX]) {
        restore(&job.out, &before);
        let _ = disk::with_faults(failing.clone(), || merge(&job.out));
        let (errors, has_manifest) = (errors_in(&job.out), job.out.join("shardscope.json").exists());
        assert!(if has_manifest { errors.is_empty() } else { errors.contains(&Code::UNFINISHED) }, "{failing:?}");
        assert!(run_task(&job, 1, 3).unwrap().already_done, "{failing:?}");
        merge(&job.out).unwrap();
        assert_eq!(files_in(&job.out), unbroken, "{failing:?}");
    }
}

#[test]
fn a_very_small_last_shard_of_a_task_joins_the_one_before() {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("a.jsonl");
    // Two tokens a document, so each task has two shards of 100 tokens and 2 left over.
    write_jsonl(&input, &(100..302).map(|number| number.to_string()).collect::<Vec<_>>());
    let job = TokenizeOptions { shard_tokens: 100, val_every: 0, ..options(&input, &folder.path().join("out")) };
    let tokens: Vec<_> = run_all(&job, 2).unwrap().shards.iter().map(|shard| shard.tokens).collect();
    assert_eq!(tokens, [100, 102, 100, 102]);
    assert!(documents_in(&job.out).iter().map(|document| document.1).eq(1..=202));
    assert_eq!(errors_in(&job.out), []);
}

#[test]
fn a_shard_that_was_damaged_after_its_task_stops_the_merge_before_anything_moves() {
    let folder = tempfile::tempdir().unwrap();
    let job = job_in(folder.path());
    for (file, cut) in [("data_train_000000.bin", 2), ("data_val_000000.bin", 0)] {
        let _ = fs::remove_dir_all(&job.out);
        let done = PathBuf::from([0, 1].map(|index| run_task(&job, index, 2).unwrap())[1].report.out.clone());
        let mut bytes = fs::read(done.join(file)).unwrap();
        bytes[1024] ^= 1;
        fs::write(done.join(file), &bytes[..bytes.len() - cut]).unwrap();
        let failure = merge(&job.out).unwrap_err();
        assert!(
            failure.message.to_string().contains(file) && failure.message.to_string().contains("task 1"),
            "{}",
            failure.message
        );
        assert!(failure.hint.to_string().contains(done.to_str().unwrap()));
        fs::remove_dir_all(done).unwrap();
        run_all(&job, 2).unwrap();
        assert_eq!(errors_in(&job.out), []);
    }
}

#[test]
fn tasks_of_version_1_still_merge() {
    let (fixture, folder) = (project_file("e2e/fixtures/tasks-v1"), tempfile::tempdir().unwrap());
    let moved =
        |(path, bytes): (PathBuf, _)| (folder.path().join(path.strip_prefix(fixture.join("unmerged")).unwrap()), bytes);
    restore(folder.path(), &tree(&fixture.join("unmerged")).into_iter().map(moved).collect());
    merge(folder.path()).unwrap();
    let documents = documents_in(&fixture.join("merged"));
    assert_eq!(documents_in(folder.path()), documents);
    assert_eq!(documents.iter().map(|document| document.1).collect::<Vec<_>>(), [1, 4, 2, 3, 5, 6]);
}
