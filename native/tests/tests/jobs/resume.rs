//! A job is broken at every one of its changes to the disk, and then resumed.

use std::{fs, path::Path};

use base::{
    failure::{FailureCode, Result},
    model::{Code, OnBadRecord, Severity},
    task::Task,
};
use checks::ValidateOptions;
use write::{
    OutputFormat, disk,
    tokenize::{BatchSizes, TokenizeOptions, TokenizeReport},
};

use crate::{
    cases::{GPT2, open, options},
    tokenizing::{files_in, write_jsonl},
};

pub fn run(options: &TokenizeOptions) -> Result<TokenizeReport> {
    write::tokenize::tokenize(options, &GPT2, BatchSizes { batch_bytes: 40, checkpoint_bytes: 60 }, &Task::default())
}

pub fn job_in(folder: &Path) -> TokenizeOptions {
    let input = folder.join("corpus");
    fs::create_dir(&input).unwrap();
    write_jsonl(&input.join("a.jsonl"), &(0..6).map(|n| format!("Record {n} of the first file.")).collect::<Vec<_>>());
    fs::write(input.join("b.jsonl"), "{\"text\": \"Before.\"}\n{broken\n{\"text\": null}\n").unwrap();
    fs::write(input.join("c.txt"), format!("{}<|endoftext|>The last.", "A long document. ".repeat(15))).unwrap();
    let on_bad_record = OnBadRecord::Skip;
    TokenizeOptions {
        shard_tokens: 20,
        val_every: 4,
        on_bad_record,
        threads: Some(2),
        ..options(&input, &folder.join("out"))
    }
}

pub fn errors_in(out: &Path) -> Vec<Code> {
    let validation = checks::validate(&open(out, 1), &ValidateOptions::default(), &|_| {}, &Task::default()).unwrap();
    validation
        .findings
        .iter()
        .filter(|finding| finding.severity == Severity::Error)
        .map(|finding| finding.code)
        .collect()
}

fn break_at_every_change(format: OutputFormat, shuffle: Option<u64>, replaces: bool) {
    let folder = tempfile::tempdir().unwrap();
    let job = TokenizeOptions { format, shuffle, overwrite: replaces, ..job_in(folder.path()) };
    run(&TokenizeOptions { shard_tokens: 9, shuffle: None, ..job.clone() }).unwrap();
    let earlier = if replaces { files_in(&job.out) } else { Default::default() };
    let prepare = || {
        let _ = fs::remove_dir_all(&job.out);
        fs::create_dir(&job.out).unwrap();
        earlier.iter().for_each(|(name, bytes)| fs::write(job.out.join(name), bytes).unwrap());
    };
    prepare();
    let (_, changes) = disk::with_faults(0..0, || run(&job).unwrap());
    let unbroken = files_in(&job.out);

    let is_shard = |name: &String| !name.starts_with('.') && !manifest::is_own_file(name);
    // The formats share the writer, so the others take turns at the two kinds of failure.
    let is_tried = |n: u64, kind: u64| format == OutputFormat::Llmc || (n + format as u64) % 2 == kind;
    let failures = |n| [(0, n..n + 1), (1, n..u64::MAX)].into_iter().filter(move |(kind, _)| is_tried(n, *kind));
    for (_, failing) in (0..changes).flat_map(failures) {
        prepare();
        let outcome = disk::with_faults(failing.clone(), || run(&job)).0;
        let left = files_in(&job.out);
        for (name, bytes) in left.iter().filter(|(name, _)| is_shard(name)) {
            assert!(
                [&unbroken, &earlier].iter().any(|whole| whole.get(name) == Some(bytes)),
                "{failing:?}: {name} is partial"
            );
        }
        if left.contains_key("shardscope.json") {
            assert_eq!(errors_in(&job.out), [], "{failing:?}");
        } else {
            assert_eq!(outcome.unwrap_err().code, FailureCode::Unwritable, "{failing:?}");
            let has_shards = left.keys().any(is_shard);
            assert!(!has_shards || errors_in(&job.out).contains(&Code::UNFINISHED), "{failing:?}");
        }

        let written = |name: &String| fs::metadata(job.out.join(name)).unwrap().modified().unwrap();
        let done: Vec<_> =
            left.keys().filter(|name| is_shard(name) && !replaces).map(|name| (name, written(name))).collect();
        let report = run(&TokenizeOptions { resume: true, threads: Some(1), ..job.clone() }).unwrap();
        assert_eq!(files_in(&job.out), unbroken, "{failing:?}");
        assert_eq!((report.records, report.documents, report.bad_records, report.bad[0].line), (11, 9, 1, 2));
        assert!(done.iter().all(|(name, time)| written(name) == *time), "{failing:?}: a shard was redone");
    }
}

#[test]
fn a_job_resumes_to_the_same_bytes() {
    break_at_every_change(OutputFormat::Llmc, None, false);
}

#[test]
fn a_shuffle_that_replaces_earlier_output_resumes_to_the_same_bytes() {
    break_at_every_change(OutputFormat::Llmc, Some(7), true);
}

#[test]
fn a_job_of_any_format_with_one_file_resumes_to_the_same_bytes() {
    for format in [OutputFormat::Raw, OutputFormat::Npy, OutputFormat::Safetensors] {
        break_at_every_change(format, None, false);
    }
}

#[test]
fn a_job_of_a_format_with_sidecars_resumes_to_the_same_bytes() {
    break_at_every_change(OutputFormat::Megatron, Some(7), true);
    break_at_every_change(OutputFormat::Datatrove, None, false);
}

#[test]
fn a_torn_checkpoint_is_disregarded() {
    let folder = tempfile::tempdir().unwrap();
    let job = job_in(folder.path());
    run(&job).unwrap();
    let unbroken = files_in(&job.out);
    fs::remove_dir_all(&job.out).unwrap();
    run(&TokenizeOptions { on_bad_record: OnBadRecord::Stop, ..job.clone() }).unwrap_err();
    let marker = job.out.join(manifest::UNFINISHED_MARKER);
    fs::write(&marker, fs::read_to_string(&marker).unwrap() + "{\"checkpoint\":{\"posi").unwrap();
    let offered = write::tokenize::unfinished(&job.out).unwrap().unwrap().options;
    run(&TokenizeOptions { on_bad_record: OnBadRecord::Skip, ..offered }).unwrap();
    assert_eq!(files_in(&job.out), unbroken);
}

#[test]
fn another_job_is_refused_with_the_difference_and_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let job = TokenizeOptions { on_bad_record: OnBadRecord::Stop, ..job_in(folder.path()) };
    run(&job).unwrap_err();
    let left = files_in(&job.out);
    assert!(run(&job).unwrap_err().hint.to_string().contains("<resume>"));

    fs::write(job.inputs[0].join("c.txt"), "Shorter.").unwrap();
    fs::write(job.inputs[0].join("d.txt"), "New.").unwrap();
    let failure =
        run(&TokenizeOptions { resume: true, val_every: 5, format: OutputFormat::Npy, ..job.clone() }).unwrap_err();
    assert_eq!(failure.code, FailureCode::CannotResume);
    assert!(failure.message.to_string().contains("<format> was llmc and is now npy"), "{}", failure.message);
    for difference in ["<val-every> was 4 and is now 5", "c.txt had 277 bytes and now has 8", "d.txt is new"] {
        assert!(failure.message.to_string().contains(difference), "{}", failure.message);
    }
    assert_eq!(files_in(&job.out), left);
}
