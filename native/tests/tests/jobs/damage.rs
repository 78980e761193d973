//! Whatever changed in an unfinished job's folder, resuming gives the unbroken output or refuses.

use std::{collections::BTreeMap, fs, path::Path};

use base::{
    failure::{FailureCode, Result},
    model::OnBadRecord,
};
use formats::archive::Preset;
use write::{
    OutputFormat,
    convert::{ConvertFormat, ConvertOptions},
    disk,
    tokenize::TokenizeOptions,
};

use crate::{
    conversions,
    resume::{job_in, run},
    tokenizing::{files_in, write_jsonl},
};

type Files = BTreeMap<String, Vec<u8>>;

/// Whether the job was refused. If it was not, its output must be `unbroken`.
fn is_refused(out: &Path, files: &Files, unbroken: &Files, resume: impl Fn() -> Result<()>, change: &str) -> bool {
    fs::remove_dir_all(out).unwrap();
    fs::create_dir(out).unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(out.join(name), bytes).unwrap());
    let outcome = resume();
    match &outcome {
        Ok(()) => assert!(files_in(out) == *unbroken, "{change} gave other output"),
        Err(failure) => assert_eq!(failure.code, FailureCode::CannotResume, "{change}: {failure}"),
    }
    outcome.is_err()
}

fn with_flipped(files: &Files, name: &str, at: usize) -> Files {
    let mut changed = files.clone();
    changed.get_mut(name).unwrap()[at] ^= 1;
    changed
}

/// The job, its unbroken output, and what it leaves when it stops at the bad record.
fn stopped(folder: &Path, format: OutputFormat, shuffle: Option<u64>) -> (TokenizeOptions, Files, Files) {
    let job = TokenizeOptions { format, shuffle, resume: true, ..job_in(folder) };
    write_jsonl(
        &job.inputs[0].join("a.jsonl"),
        &(0..13).map(|n| format!("Record {n} of the first file.")).collect::<Vec<_>>(),
    );
    run(&job).unwrap();
    let unbroken = files_in(&job.out);
    fs::remove_dir_all(&job.out).unwrap();
    run(&TokenizeOptions { on_bad_record: OnBadRecord::Stop, ..job.clone() }).unwrap_err();
    let left = files_in(&job.out);
    (job, unbroken, left)
}

#[test]
fn no_changed_digit_of_the_journal_gives_other_output() {
    let folder = tempfile::tempdir().unwrap();
    let (job, unbroken, left) = stopped(folder.path(), OutputFormat::Llmc, None);
    let journal = &left[manifest::UNFINISHED_MARKER];
    let digits: Vec<_> = (0..journal.len()).filter(|&at| journal[at].is_ascii_digit()).collect();
    // Every digit of the last entry, which alone says how far the job is, and a third of the others.
    let last = journal[..journal.len() - 1].iter().rposition(|&byte| byte == b'\n').unwrap();
    let digits: Vec<_> = digits.into_iter().filter(|&at| at > last || at % 3 == 0).collect();
    let refusals = digits.iter().filter(|&&at| {
        let changed = with_flipped(&left, manifest::UNFINISHED_MARKER, at);
        is_refused(&job.out, &changed, &unbroken, || run(&job).map(drop), &format!("byte {at}"))
    });
    assert!(refusals.count() > 0);
}

#[test]
fn no_changed_byte_of_any_other_file_is_kept() {
    for (format, shuffle) in [(OutputFormat::Megatron, None), (OutputFormat::Llmc, Some(3))] {
        let folder = tempfile::tempdir().unwrap();
        let (job, unbroken, left) = stopped(folder.path(), format, shuffle);
        let files = left.iter().filter(|(name, bytes)| *name != manifest::UNFINISHED_MARKER && !bytes.is_empty());
        // A file's last byte may lie past the last checkpoint, and is then written again.
        let refused = files.filter(|(name, bytes)| {
            let changes = [0, bytes.len() - 1].map(|at| with_flipped(&left, name, at));
            changes
                .map(|changed| is_refused(&job.out, &changed, &unbroken, || run(&job).map(drop), name))
                .contains(&true)
        });
        assert!(refused.count() >= 3, "{format:?}");
    }
}

#[test]
fn a_finished_folder_is_not_reported_as_done_if_a_shard_changed() {
    let folder = tempfile::tempdir().unwrap();
    let (job, unbroken, _) = stopped(folder.path(), OutputFormat::Raw, None);
    let changed = with_flipped(&unbroken, "data_train_000001.bin", 0);
    assert!(is_refused(&job.out, &changed, &unbroken, || run(&job).map(drop), "a shard"));
    let again = TokenizeOptions { overwrite: true, ..job.clone() };
    assert!(!is_refused(&job.out, &changed, &unbroken, || run(&again).map(drop), "a shard"));
}

#[test]
fn a_conversion_keeps_only_intact_shards_and_archives() {
    let folder = tempfile::tempdir().unwrap();
    let source = job_in(folder.path());
    run(&source).unwrap();
    let formats = [
        (ConvertFormat::Shards(OutputFormat::Npy), false),
        (ConvertFormat::Stream, false),
        (ConvertFormat::Stream, true),
    ];
    for (format, compress) in formats {
        let out = folder.path().join(format!("{format:?}-{compress}"));
        let job = ConvertOptions {
            format,
            compress,
            preset: Preset::Default,
            ..conversions::to(OutputFormat::Raw, out.clone())
        };
        let (_, changes) = disk::with_faults(0..0, || conversions::run(&source.out, &job).unwrap());
        let unbroken = files_in(&out);
        fs::remove_dir_all(&out).unwrap();
        disk::with_faults(changes / 2..u64::MAX, || conversions::run(&source.out, &job)).0.unwrap_err();
        let (left, offered) = (files_in(&out), write::convert::unfinished(&out).unwrap().unwrap());
        let resume = || conversions::run(&offered.source.paths[0], &offered.options).map(drop);
        assert!(!is_refused(&out, &left, &unbroken, resume, "nothing"));
        let (name, bytes) = left.iter().find(|(name, _)| name.starts_with("data")).unwrap();
        assert!(is_refused(&out, &with_flipped(&left, name, bytes.len() - 6), &unbroken, resume, name));
    }
}
